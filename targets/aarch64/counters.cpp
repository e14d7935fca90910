// Counting on AArch64. A probe borrows x16 and x17 by way of the stack, which has no red zone, and
// finds the thread's block through thread-local storage.
#include "tenon/targets/emit/counters.h"

#include "tenon/targets/aarch64/expand.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"

namespace tenon::aarch64 {
namespace {

using Flow = Behaviour::Flow;

constexpr int32_t kPairBytes = 16;
/// The two that are borrowed. expandAddition() may overwrite the second.
constexpr Register kAddress = x(17);
constexpr Register kValue = kScratch;

Flow flowOf(const Operation& op) {
  const bool exits = op.has(machine_trait::kExit);
  switch (op.opcode) {
    case kB: return exits ? Flow::TailCall : Flow::Jump;
    case kBr: return exits ? Flow::TailCall : Flow::IndirectJump;
    case kBl:
    case kBlr: return Flow::Call;
    case kRet: return Flow::Return;
    default: return op.opcode >= kBCond && op.opcode <= kTbnz ? Flow::Branch : Flow::Next;
  }
}

bool isExclusiveStore(const Operation& op) { return op.opcode == kStxr || op.opcode == kStlxr; }

/// Whether a store just before `code[index]` could make an exclusive store fail.
bool isInExclusiveLoop(std::span<const Operation> code, size_t index) {
  constexpr size_t kLongestLoop = 5;
  for (size_t i = index; index - i < kLongestLoop; --i) {
    if (code[i].opcode == kLdxr || code[i].opcode == kLdaxr) return true;
    if (i == 0 || (i + 1 < index && isExclusiveStore(code[i]))) break;
  }
  return false;
}

bool continuesDescriptorCall(const Operation& op) {
  const bool isPart = op.opcode == kLdr || op.opcode == kAddImm;
  return op.opcode == kBlrTls || (isPart && op.reference && op.modifier == kDescriptor);
}

bool lowersStack(std::span<const Operation> code, size_t index) {
  const Operation& op = code[index];
  if (op.hasMemory()) return op.base == kStackPointer && op.modifier == kPreIndex;
  if (op.registers[0] != kStackPointer) return false;
  if (op.opcode == kAddImm) return op.registers[1] == kScratch;
  // The loop of an alloca overshoots, and then sets the stack pointer from the scratch register.
  const bool mayOvershoot = index + 1 < code.size() && code[index + 1].opcode == kCmpExt;
  return (op.opcode == kSubImm || op.opcode == kSubExt) && !mayOvershoot;
}

Operation access(MachineOpcode opcode, std::array<Register, 4> registers, Register base,
                 int32_t offset = 0, Addressing addressing = kDirect) {
  return {.opcode = opcode,
          .width = static_cast<uint8_t>(registers[0].isFloat() ? 16 : 8),
          .registers = registers,
          .modifier = addressing,
          .traits = machine_trait::kMemory,
          .base = base,
          .offset = offset};
}

void push(Register first, Register second, CodeList& out) {
  const int32_t bytes = first.isFloat() ? 2 * kPairBytes : kPairBytes;
  out.add(access(kStp, {first, second}, kStackPointer, -bytes, kPreIndex));
}

void pop(Register first, Register second, CodeList& out) {
  const int32_t bytes = first.isFloat() ? 2 * kPairBytes : kPairBytes;
  out.add(access(kLdp, {first, second}, kStackPointer, bytes, kPostIndex));
}

template <class Write>
void borrowing(Register first, Register second, CodeList& out, Write write) {
  push(first, second, out);
  write();
  pop(first, second, out);
}

/// Into kAddress.
void loadThreadLocal(SymbolId variable, CodeList& out) {
  out.add({.opcode = kMrsTls, .registers = {kAddress}});
  for (const Addressing part : {kLocalExecHigh, kLocalExecLow}) {
    out.add({.opcode = kAddImm,
             .width = 8,
             .registers = {kAddress, kAddress},
             .modifier = part,
             .reference = variable});
  }
  out.add(access(kLdr, {kAddress}, kAddress));
}

/// `compute` leaves the counter's new value in kValue. It finds the counter at kAddress.
template <class Compute>
void update(CounterOffset counter, ProbeCode& probes, Compute compute) {
  CodeList& out = probes.code;
  borrowing(kValue, kAddress, out, [&] {
    loadThreadLocal(probes.block, out);
    expandAddition(kAddress, kAddress, counter.bytes, out);
    compute(out);
    out.add(access(kStr, {kValue}, kAddress));
  });
}

/// Comes where kValue and kAddress are borrowed.
void addCall(SymbolId stub, CodeList& out) {
  borrowing(kFramePointer, kLink, out, [&] { out.add({.opcode = kBl, .reference = stub}); });
}

class Aarch64Counters final : public Counters {
 public:
  Behaviour describe(std::span<const Operation> code, size_t index) const override {
    const Operation& op = code[index];
    const Row& row = rowOf(op.opcode);
    Behaviour behaviour{.flow = flowOf(op), .lowersStack = lowersStack(code, index)};
    if (isInExclusiveLoop(code, index) || continuesDescriptorCall(op)) {
      behaviour.seam = Behaviour::Seam::Closed;
    }
    // An exclusive store is counted as if it never failed.
    if (index > 0 && isExclusiveStore(code[index - 1])) behaviour.flow = Flow::Next;
    if (behaviour.flow == Flow::Branch && op.has(machine_trait::kFar)) {
      behaviour.isConditional = true;
      behaviour.instructionsIfTaken = 1;
    }
    if (row.format == Format::Access || row.format == Format::AccessPair) {
      behaviour.values = row.registerCount;
      behaviour.loads = row.resultCount != 0;
    }
    if (behaviour.values == 2) {
      behaviour.registers = RegisterSet::of({op.registers[0], op.registers[1]});
    }
    return behaviour;
  }

  void increment(CounterOffset counter, bool /*keepsFlags*/, ProbeCode& probes) const override {
    update(counter, probes, [](CodeList& out) {
      out.add(access(kLdr, {kValue}, kAddress));
      expandAddition(kValue, kValue, 1, out);
    });
  }

  void set(CounterOffset counter, bool value, ProbeCode& probes) const override {
    update(counter, probes, [&](CodeList& out) { expandConstant(kValue, value ? 1 : 0, out); });
  }

  void skipUnless(const Operation& conditional, LabelId label, CodeList& out) const override {
    Operation& skip = out.add(inverted(conditional));
    skip.traits = machine_trait::kBranch;
    skip.reference = label;
  }

  void add(CounterOffset counter, CounterOffset addend, ProbeCode& probes) const override {
    update(counter, probes, [&](CodeList& out) {
      borrowing(x(0), x(1), out, [&] {
        expandAddition(x(0), kAddress, addend.bytes - counter.bytes, out);
        out.add(access(kLdr, {x(0)}, x(0)));
        out.add(access(kLdr, {kValue}, kAddress));
        out.add({kAdd, 8, {kValue, kValue, x(0)}});
      });
    });
  }

  void callStub(SymbolId stub, ProbeCode& out) const override {
    borrowing(kValue, kAddress, out.code, [&] { addCall(stub, out.code); });
  }

  void checkStack(SymbolId stub, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    const LabelId done = out.newLabel();
    borrowing(kValue, kAddress, out, [&] {
      // The sign of the difference between their halves compares them, and changes no flag.
      loadThreadLocal(probes.stackLimit, out);
      expandAddition(kValue, kStackPointer, kPairBytes, out);
      out.add({.opcode = kLsrImm, .width = 8, .registers = {kValue, kValue}, .immediate = 1});
      out.add({.opcode = kSub,
               .width = 8,
               .registers = {kValue, kValue, kAddress},
               .modifier = kShiftRight,
               .immediate = 1});
      out.add(
          {.opcode = kTbz, .width = 8, .registers = {kValue}, .modifier = 63, .reference = done});
      addCall(stub, out);
      out.bind(done);
    });
  }

  void writeStub(SymbolId handler, CodeList& out) const override {
    constexpr unsigned kGeneralCount = 16;  // With x18; the caller has x16 and x17.
    for (unsigned n = 0; n < kGeneralCount; n += 2) push(x(n), x(n + 1), out);
    expandAddition(x(0), kStackPointer, (kGeneralCount / 2 + 2) * kPairBytes, out);
    for (unsigned n = 0; n < kRegistersPerClass; n += 2) push(v(n), v(n + 1), out);
    out.add({kReadFlags});
    borrowing(kScratch, x(18), out, [&] { addCall(handler, out); });
    out.add({kWriteFlags});
    for (unsigned n = kRegistersPerClass; n > 0; n -= 2) pop(v(n - 2), v(n - 1), out);
    for (unsigned n = kGeneralCount; n > 0; n -= 2) pop(x(n - 2), x(n - 1), out);
    out.add({kRet});
  }
};

}  // namespace

const Counters* Aarch64::counters() const {
  static const Aarch64Counters kCounters;
  return &kCounters;
}

}  // namespace tenon::aarch64
