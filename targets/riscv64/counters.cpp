// Counting on RISC-V. There are no flags to keep, and the stack has no red zone.
#include "tenon/targets/emit/borrowing_counters.h"
#include "tenon/targets/riscv64/expand.h"
#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {
namespace {

constexpr Register kAddress = x(5);
constexpr Register kValue = kScratch;
constexpr Register kSum = x(7);
constexpr RegisterSet kBorrowed = RegisterSet::of({kLink, kAddress, kValue, kSum});

constexpr int32_t bytesToKeep(RegisterSet registers) { return alignUp(registers.size() * 8, 16); }

void push(RegisterSet registers, CodeList& out) {
  expandAddition(kStackPointer, kStackPointer, -bytesToKeep(registers), out);
  for (int32_t word = 0; const Register reg : registers) {
    out.add(storeOf(reg, kStackPointer, 8 * word++));
  }
}

void pop(RegisterSet registers, CodeList& out) {
  for (int32_t word = 0; const Register reg : registers) {
    out.add(loadOf(reg, kStackPointer, 8 * word++));
  }
  expandAddition(kStackPointer, kStackPointer, bytesToKeep(registers), out);
}

bool lowersStack(const Operation& op) {
  if (op.registers[0] != kStackPointer || op.registers[1] != kStackPointer) return false;
  return op.opcode != kAddi || op.immediate < 0;
}

class Riscv64Counters final : public BorrowingCounters {
 public:
  explicit Riscv64Counters(const Target& target) : BorrowingCounters(target, kAddress, kValue) {}

  void refine(std::span<const Operation> code, size_t index, Behaviour& behaviour) const override {
    const Operation& op = code[index];
    const Format format = rowOf(op.opcode).format;
    behaviour.lowersStack = lowersStack(op);
    if (format == Format::Relative || (behaviour.values != 0 && op.symbolic) ||
        (op.opcode == kJ && reachOf(op) == kByAuipc)) {
      behaviour.instructions = 2;
    }
    if (op.opcode == kBranch && reachOf(op) >= kByJal) {
      behaviour.isConditional = true;
      behaviour.instructionsIfTaken = reachOf(op) == kByJal ? 1 : 2;
    }
    describeExclusiveLoop(code, index, 1, behaviour);
  }

  void callStub(SymbolId stub, ProbeCode& probes) const override {
    borrowing(probes.code, [&] { probes.code.add({.opcode = kCall, .symbolic = stub}); });
  }

  void checkStack(SymbolId stub, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    const LabelId done = out.newLabel();
    borrowing(out, [&] {
      loadThreadLocal(probes.stackLimit, out);
      expandAddition(kValue, kStackPointer, bytesToKeep(kBorrowed), out);
      out.add(branchTo(done, kGeu, kValue, kAddress));
      out.add({.opcode = kCall, .symbolic = stub});
      out.bind(done);
    });
  }

  MachineOpcode directCall(bool isTail) const override { return isTail ? kTail : kCall; }

  void writeStub(SymbolId handler, CodeList& out) const override {
    const RegisterSet kept =
        target_.registers.allocatable - target_.convention(ConventionName::Platform)->preserved;
    push(kept, out);
    expandAddition(a(0), kStackPointer, bytesToKeep(kept) + bytesToKeep(kBorrowed), out);
    out.add({.opcode = kCall, .symbolic = handler});
    pop(kept, out);
    out.add({kRet});
  }

 private:
  void borrow(CodeList& out) const override { push(kBorrowed, out); }
  void giveBack(CodeList& out) const override { pop(kBorrowed, out); }

  void loadThreadLocal(SymbolId variable, CodeList& out) const override {
    out.add({.opcode = kLui, .registers = {kAddress}, .symbolic = variable});
    out.add({kAdd, 8, {kAddress, kAddress, kThreadPointer}});
    out.add(withImmediate(kAddi, kAddress, kAddress, 0)).symbolic = variable;
    out.add(loadOf(kAddress, kAddress));
  }

  void addToCounter(CodeList& out) const override {
    out.add(loadOf(kSum, kAddress));
    out.add({kAdd, 8, {kSum, kSum, kValue}});
    out.add(storeOf(kSum, kAddress));
  }
};

}  // namespace

std::shared_ptr<const Counters> Riscv64::makeCounters() const {
  return std::make_shared<Riscv64Counters>(*this);
}

}  // namespace tenon::riscv64
