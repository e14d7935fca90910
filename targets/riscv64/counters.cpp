// Counting on RISC-V. There are no flags to keep, and the stack has no red zone.
#include "tenon/targets/emit/borrowing_counters.h"
#include "tenon/targets/riscv64/expand.h"
#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {
namespace {

using Flow = Behaviour::Flow;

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

Flow flowOf(const Operation& op) {
  switch (op.opcode) {
    case kBranch: return Flow::Branch;
    case kJ: return Flow::Jump;
    case kJr: return op.has(machine_trait::kExit) ? Flow::TailCall : Flow::IndirectJump;
    case kTail: return Flow::TailCall;
    case kCall:
    case kJalr: return Flow::Call;
    case kRet: return Flow::Return;
    default: return Flow::Next;
  }
}

bool lowersStack(const Operation& op) {
  if (op.registers[0] != kStackPointer || op.registers[1] != kStackPointer) return false;
  return op.opcode != kAddi || op.immediate < 0;
}

class Riscv64Counters final : public BorrowingCounters {
 public:
  Riscv64Counters() : BorrowingCounters(target(), kAddress, kValue) {}

  Behaviour describe(std::span<const Operation> code, size_t index) const override {
    const Operation& op = code[index];
    const Format format = rowOf(op.opcode).format;
    Behaviour behaviour{.flow = flowOf(op), .lowersStack = lowersStack(op)};
    const bool isAccess = format == Format::Load || format == Format::Store;
    if (isAccess) {
      behaviour.values = 1;
      behaviour.loads = format == Format::Load;
    }
    if (format == Format::Relative || (isAccess && op.reference) ||
        (op.opcode == kJ && op.scale == kByAuipc)) {
      behaviour.instructions = 2;
    }
    if (op.opcode == kBranch && op.scale >= kByJal) {
      behaviour.isConditional = true;
      behaviour.instructionsIfTaken = op.scale == kByJal ? 1 : 2;
    }
    describeExclusiveLoop(code, index, {{kLr, kLr}, {kSc, kSc}, 1}, behaviour);
    return behaviour;
  }

  void skipUnless(const Operation& conditional, LabelId label, CodeList& out) const override {
    out.add(branchTo(label, negated(static_cast<Cond>(conditional.modifier)),
                     conditional.registers[0], conditional.registers[1]));
  }

  void callStub(SymbolId stub, ProbeCode& probes) const override {
    borrowing(probes.code, [&] { probes.code.add({.opcode = kCall, .reference = stub}); });
  }

  void checkStack(SymbolId stub, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    const LabelId done = out.newLabel();
    borrowing(out, [&] {
      loadThreadLocal(probes.stackLimit, out);
      expandAddition(kValue, kStackPointer, bytesToKeep(kBorrowed), out);
      out.add(branchTo(done, kGeu, kValue, kAddress));
      out.add({.opcode = kCall, .reference = stub});
      out.bind(done);
    });
  }

  void writeStub(SymbolId handler, CodeList& out) const override {
    const RegisterSet kept =
        target().registers.allocatable - target().convention(ConventionName::Platform)->preserved;
    push(kept, out);
    expandAddition(a(0), kStackPointer, bytesToKeep(kept) + bytesToKeep(kBorrowed), out);
    out.add({.opcode = kCall, .reference = handler});
    pop(kept, out);
    out.add({kRet});
  }

 private:
  void borrow(CodeList& out) const override { push(kBorrowed, out); }
  void giveBack(CodeList& out) const override { pop(kBorrowed, out); }

  void loadThreadLocal(SymbolId variable, CodeList& out) const override {
    out.add({.opcode = kLui, .registers = {kAddress}, .reference = variable});
    out.add({kAdd, 8, {kAddress, kAddress, kThreadPointer}});
    out.add(withImmediate(kAddi, kAddress, kAddress, 0)).reference = variable;
    out.add(loadOf(kAddress, kAddress));
  }

  void addToCounter(CodeList& out) const override {
    out.add(loadOf(kSum, kAddress));
    out.add({kAdd, 8, {kSum, kSum, kValue}});
    out.add(storeOf(kSum, kAddress));
  }
};

}  // namespace

const Counters* Riscv64::counters() const {
  static const Riscv64Counters kCounters;
  return &kCounters;
}

}  // namespace tenon::riscv64
