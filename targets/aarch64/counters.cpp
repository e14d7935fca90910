// Counting on AArch64. A probe borrows x16 and x17, and changes no flag.
#include "tenon/targets/aarch64/expand.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/targets/emit/borrowing_counters.h"

namespace tenon::aarch64 {
namespace {

using Flow = Behaviour::Flow;

constexpr int32_t kPairBytes = 16;
/// The two that are borrowed. expandAddition() may overwrite the second.
constexpr Register kAddress = x(17);
constexpr Register kValue = kScratch;

bool continuesDescriptorCall(const Operation& op) {
  const bool isPart = op.opcode == kLdr || op.opcode == kAddImm;
  return op.opcode == kBlrTls || (isPart && op.symbolic && op.modifier == kDescriptor);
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
void keeping(Register first, Register second, CodeList& out, Write write) {
  push(first, second, out);
  write();
  pop(first, second, out);
}

/// Comes where kValue and kAddress are borrowed.
void addCall(SymbolId stub, CodeList& out) {
  keeping(kFramePointer, kLink, out, [&] { out.add({.opcode = kBl, .symbolic = stub}); });
}

class Aarch64Counters final : public BorrowingCounters {
 public:
  explicit Aarch64Counters(const Target& target) : BorrowingCounters(target, kAddress, kValue) {}

  void refine(std::span<const Operation> code, size_t index, Behaviour& behaviour) const override {
    const Operation& op = code[index];
    behaviour.lowersStack = lowersStack(code, index);
    if (continuesDescriptorCall(op)) behaviour.seam = Behaviour::Seam::Closed;
    describeExclusiveLoop(code, index, 1, behaviour);
    if (behaviour.flow == Flow::Branch && op.has(machine_trait::kFar)) {
      behaviour.isConditional = true;
      behaviour.instructionsIfTaken = 1;
    }
    if (op.is(kLdp, kStp)) {
      behaviour.values = 2;
      behaviour.registers = RegisterSet::of({op.registers[0], op.registers[1]});
    }
  }

  void callStub(SymbolId stub, ProbeCode& out) const override {
    borrowing(out.code, [&] { addCall(stub, out.code); });
  }

  void checkStack(SymbolId stub, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    const LabelId done = out.newLabel();
    borrowing(out, [&] {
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
          {.opcode = kTbz, .width = 8, .registers = {kValue}, .modifier = 63, .symbolic = done});
      addCall(stub, out);
      out.bind(done);
    });
  }

  MachineOpcode directCall(bool isTail) const override { return isTail ? kB : kBl; }

  void writeStub(SymbolId handler, CodeList& out) const override {
    constexpr unsigned kGeneralCount = 16;  // With x18; the caller has x16 and x17.
    for (unsigned n = 0; n < kGeneralCount; n += 2) push(x(n), x(n + 1), out);
    expandAddition(x(0), kStackPointer, (kGeneralCount / 2 + 2) * kPairBytes, out);
    for (unsigned n = 0; n < kRegistersPerClass; n += 2) push(v(n), v(n + 1), out);
    out.add({kReadFlags});
    keeping(kScratch, x(18), out, [&] { addCall(handler, out); });
    out.add({kWriteFlags});
    for (unsigned n = kRegistersPerClass; n > 0; n -= 2) pop(v(n - 2), v(n - 1), out);
    for (unsigned n = kGeneralCount; n > 0; n -= 2) pop(x(n - 2), x(n - 1), out);
    out.add({kRet});
  }

 private:
  void borrow(CodeList& out) const override { push(kValue, kAddress, out); }
  void giveBack(CodeList& out) const override { pop(kValue, kAddress, out); }

  void loadThreadLocal(SymbolId variable, CodeList& out) const override {
    out.add({.opcode = kMrsTls, .registers = {kAddress}});
    for (const Addressing part : {kLocalExecHigh, kLocalExecLow}) {
      out.add({.opcode = kAddImm,
               .width = 8,
               .registers = {kAddress, kAddress},
               .modifier = part,
               .symbolic = variable});
    }
    out.add(access(kLdr, {kAddress}, kAddress));
  }

  void addToCounter(CodeList& out) const override {
    keeping(x(0), x(1), out, [&] {
      out.add(access(kLdr, {x(0)}, kAddress));
      out.add({kAdd, 8, {kValue, kValue, x(0)}});
      out.add(access(kStr, {kValue}, kAddress));
    });
  }
};

}  // namespace

std::shared_ptr<const Counters> Aarch64::makeCounters() const {
  return std::make_shared<Aarch64Counters>(*this);
}

}  // namespace tenon::aarch64
