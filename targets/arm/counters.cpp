// Counting on ARM. A probe borrows registers by way of the stack, which has no red zone, and finds
// the thread's block through thread-local storage.
#include "tenon/targets/emit/counters.h"

#include <elf.h>

#include "tenon/targets/arm/emitter.h"
#include "tenon/targets/arm/target.h"

namespace tenon::arm {
namespace {

using Flow = Behaviour::Flow;
using Seam = Behaviour::Seam;

constexpr Register kAddress = r(0);
constexpr Register kLow = r(1);
constexpr RegisterSet kBorrowed = RegisterSet::of({kAddress, kLow, kIp, kLr});
constexpr int32_t kBorrowedBytes = kBorrowed.size() * kWordBytes;

bool isTableJump(const Operation& operation) {
  return operation.opcode == kAdd && operation.registers[0] == kPc;
}
bool isExclusiveLoad(const Operation& operation) {
  return operation.opcode >= kLdrex && operation.opcode <= kLdrexh;
}
bool isExclusiveStore(const Operation& operation) {
  return operation.opcode >= kStrex && operation.opcode <= kStrexh;
}

Flow flowOf(const Operation& operation) {
  const MachineOpcode opcode = operation.opcode;
  if (operation.has(machine_trait::kExit)) {
    return opcode == kTail || opcode == kBx ? Flow::TailCall : Flow::Return;
  }
  if (opcode == kB || opcode == kTableEntry) {
    return conditionOf(operation) == When::Always ? Flow::Jump : Flow::Branch;
  }
  if (opcode == kBl || opcode == kBlx) return Flow::Call;
  const bool loadsPc = opcode == kLdr && operation.registers[0] == kPc;
  return opcode == kBx || loadsPc || isTableJump(operation) ? Flow::IndirectJump : Flow::Next;
}

/// Whether a store just before `code[index]` could make an exclusive store fail.
bool isInExclusiveLoop(std::span<const Operation> code, size_t index) {
  constexpr size_t kLongestLoop = 6;
  for (size_t i = index; index - i < kLongestLoop; --i) {
    if (isExclusiveLoad(code[i])) return true;
    if (i == 0 || (i + 2 < index && isExclusiveStore(code[i]))) break;
  }
  return false;
}

Seam seamBefore(std::span<const Operation> code, size_t index) {
  if (isInExclusiveLoop(code, index)) return Seam::Closed;
  if (code[index].opcode == kTableEntry) return Seam::Detour;
  if (index == 0) return Seam::Open;
  const Operation& previous = code[index - 1];
  if (isTableJump(previous)) return code[index].opcode == kNop ? Seam::Closed : Seam::Detour;
  const bool isDistanceFromPc =
      (previous.opcode == kMovw || previous.opcode == kMovt) && previous.reference;
  return isDistanceFromPc ? Seam::Closed : Seam::Open;
}

void describeTransfer(const Operation& operation, Behaviour& behaviour) {
  const MachineOpcode opcode = operation.opcode;
  const Format format = rowOf(opcode).format;
  if (format == Format::List || format == Format::Range) {
    RegisterSet list = listOf(operation);
    if (list.contains(kPc)) list.mask ^= RegisterSet::of({kLr, kPc}).mask;
    behaviour.registers = list;
    behaviour.values = list.size();
  } else if (format == Format::Offset12 || format == Format::Offset8 || format == Format::Words8) {
    behaviour.values = opcode == kLdrd || opcode == kStrd ? 2 : 1;
  }
  behaviour.loads = (opcode >= kLdr && opcode <= kLdrd) || opcode == kVldr || opcode == kLdm ||
                    opcode == kPop || opcode == kVpop;
}

bool lowersStack(std::span<const Operation> code, size_t index) {
  const Operation& operation = code[index];
  if (operation.opcode == kPush || operation.opcode == kVpush) return true;
  if (operation.base) return operation.base == kSp && updateOf(operation) == Update::Before;
  if (operation.registers[0] != kSp) return false;
  if (operation.opcode == kMov) return operation.registers[1] == kIp;
  // The loop of an alloca overshoots, and then sets the stack pointer from ip.
  const bool mayOvershoot = operation.cause == Cause::Program && index + 1 < code.size() &&
                            code[index + 1].opcode == kCmp;
  return operation.opcode == kSub && !mayOvershoot;
}

Operation onList(MachineOpcode opcode, RegisterSet list) {
  return {.opcode = opcode, .immediate = static_cast<int64_t>(list.mask)};
}

Operation access(MachineOpcode opcode, Register reg, Register base, int32_t offset = 0) {
  return {.opcode = opcode, .registers = {reg}, .base = base, .offset = offset};
}

template <class Write>
void borrowing(CodeList& out, Write write) {
  out.add(onList(kPush, kBorrowed));
  write();
  out.add(onList(kPop, kBorrowed));
}

/// Borrows, and keeps the flags in kLow meanwhile.
template <class Write>
void keepingFlags(CodeList& out, Write write) {
  borrowing(out, [&] {
    out.add({kReadFlags});
    out.add({.opcode = kMov, .registers = {kLow, kIp}});
    write();
    out.add({.opcode = kMov, .registers = {kIp, kLow}});
    out.add({kWriteFlags});
  });
}

/// Into kAddress. Overwrites ip.
void loadThreadLocal(SymbolId variable, CodeList& out) {
  const LiteralId offset = out.function->literal(
      {.bytes = kWordBytes, .symbol = variable, .relocation = R_ARM_TLS_LE32});
  for (const MachineOpcode half : {kMovw, kMovt}) {
    out.add({.opcode = half, .registers = {kAddress}, .reference = offset});
  }
  out.add({.opcode = kLdr, .registers = {kAddress}, .base = kPc, .index = kAddress});
  out.add({kReadTp});
  out.add({.opcode = kLdr, .registers = {kAddress}, .base = kIp, .index = kAddress});
}

/// Borrows, and runs `write` with the address of `counter` in kAddress.
template <class Write>
void atCounter(CounterOffset counter, ProbeCode& probes, Write write) {
  borrowing(probes.code, [&] {
    loadThreadLocal(probes.block, probes.code);
    addOffset(probes.code, kAddress, kAddress, counter.bytes);
    write(probes.code);
  });
}

/// Adds ip, which is 0 or 1, to the counter. There is a carry if the low word's top bit falls.
void addToCounter(CodeList& out) {
  out.add(access(kLdr, kLow, kAddress));
  out.add({.opcode = kAdd, .registers = {kIp, kLow, kIp}});
  out.add(access(kStr, kIp, kAddress));
  out.add({.opcode = kBic, .registers = {kLow, kLow, kIp}});
  out.add(access(kLdr, kIp, kAddress, kWordBytes));
  out.add(
      {.opcode = kAdd, .registers = {kIp, kIp, kLow}, .modifier = option(Shift::Lsr), .scale = 31});
  out.add(access(kStr, kIp, kAddress, kWordBytes));
}

class ArmCounters final : public Counters {
 public:
  Behaviour describe(std::span<const Operation> code, size_t index) const override {
    const Operation& operation = code[index];
    Behaviour behaviour{.flow = flowOf(operation),
                        .seam = seamBefore(code, index),
                        .isConditional = conditionOf(operation) != When::Always,
                        .lowersStack = lowersStack(code, index)};
    describeTransfer(operation, behaviour);
    // An exclusive store is counted as if it never failed.
    if (index > 1 && isExclusiveStore(code[index - 2])) behaviour.flow = Flow::Next;
    if (operation.opcode == kNop && behaviour.seam == Seam::Closed) behaviour.instructions = 0;
    return behaviour;
  }

  void increment(CounterOffset counter, bool /*keepsFlags*/, ProbeCode& probes) const override {
    atCounter(counter, probes, [](CodeList& out) {
      out.add(withImmediate(kMov, {kIp}, 1));
      addToCounter(out);
    });
  }

  void set(CounterOffset counter, bool value, ProbeCode& probes) const override {
    atCounter(counter, probes, [&](CodeList& out) {
      out.add(withImmediate(kMov, {kIp}, value ? 1 : 0));
      out.add(access(kStr, kIp, kAddress));
    });
  }

  void skipUnless(const Operation& conditional, LabelId label, CodeList& out) const override {
    out.add(branchTo(label, negated(conditionOf(conditional))));
  }

  void add(CounterOffset counter, CounterOffset addend, ProbeCode& probes) const override {
    atCounter(counter, probes, [&](CodeList& out) {
      addOffset(out, kIp, kAddress, addend.bytes - counter.bytes);
      out.add(access(kLdr, kIp, kIp));
      addToCounter(out);
    });
  }

  void callStub(SymbolId stub, ProbeCode& out) const override {
    keepingFlags(out.code, [&] { out.code.add({.opcode = kBl, .reference = stub}); });
  }

  void checkStack(SymbolId stub, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    const LabelId done = out.newLabel();
    keepingFlags(out, [&] {
      loadThreadLocal(probes.stackLimit, out);
      addOffset(out, kIp, kSp, kBorrowedBytes);
      out.add({.opcode = kCmp, .registers = {kIp, kAddress}});
      out.add(branchTo(done, When::Hs));
      out.add({.opcode = kBl, .reference = stub});
      out.bind(done);
    });
  }

  void writeStub(SymbolId handler, CodeList& out) const override {
    constexpr RegisterSet kSaved = RegisterSet::range(r(1), r(4)) | RegisterSet::of({kLr});
    constexpr RegisterSet kFloats = RegisterSet::range(d(0), d(7));
    out.add(onList(kPush, kSaved));
    addOffset(out, r(0), kSp, kSaved.size() * kWordBytes + kBorrowedBytes);
    out.add({.opcode = kMov, .registers = {r(4), kSp}});
    out.add(withImmediate(kBic, {kSp, kSp}, 7));
    out.add(onList(kVpush, kFloats));
    out.add({.opcode = kBl, .reference = handler});
    out.add(onList(kVpop, kFloats));
    out.add({.opcode = kMov, .registers = {kSp, r(4)}});
    out.add(onList(kPop, kSaved));
    out.add({kReturn});
  }
};

}  // namespace

const Counters* ArmTarget::counters() const {
  static const ArmCounters kCounters;
  return &kCounters;
}

}  // namespace tenon::arm
