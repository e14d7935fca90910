// Counting on ARM, where a counter takes two words.
#include <elf.h>

#include "tenon/targets/arm/emitter.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/emit/borrowing_counters.h"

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

Seam seamBefore(std::span<const Operation> code, size_t index) {
  if (code[index].opcode == kTableEntry) return Seam::Detour;
  if (index == 0) return Seam::Open;
  const Operation& previous = code[index - 1];
  if (isTableJump(previous)) return code[index].opcode == kNop ? Seam::Closed : Seam::Detour;
  const bool isDistanceFromPc =
      (previous.opcode == kMovw || previous.opcode == kMovt) && previous.symbolic;
  return isDistanceFromPc ? Seam::Closed : Seam::Open;
}

void describeTransfer(const Operation& operation, Behaviour& behaviour) {
  const Format format = rowOf(operation.opcode).format;
  if (format == Format::List || format == Format::Range) {
    RegisterSet list = listOf(operation);
    if (list.contains(kPc)) list.mask ^= RegisterSet::of({kLr, kPc}).mask;
    behaviour.registers = list;
    behaviour.values = list.size();
  } else if (operation.is(kLdrd, kStrd)) {
    behaviour.values = 2;
  }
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

class ArmCounters final : public BorrowingCounters {
 public:
  explicit ArmCounters(const Target& target) : BorrowingCounters(target, kAddress, kIp) {}

  void refine(std::span<const Operation> code, size_t index, Behaviour& behaviour) const override {
    const Operation& operation = code[index];
    behaviour.seam = seamBefore(code, index);
    behaviour.isConditional = conditionOf(operation) != kAlways;
    behaviour.lowersStack = lowersStack(code, index);
    // Any instruction may have a condition, or write the pc.
    if (operation.is(kB, kTableEntry))
      behaviour.flow = behaviour.isConditional ? Flow::Branch : Flow::Jump;
    const bool writesPc = operation.is(kLdr, kAdd) && operation.registers[0] == kPc;
    if (writesPc && !behaviour.exits()) behaviour.flow = Flow::IndirectJump;
    describeTransfer(operation, behaviour);
    describeExclusiveLoop(code, index, 2, behaviour);
    if (operation.opcode == kNop && behaviour.seam == Seam::Closed) behaviour.instructions = 0;
  }

  void skipUnless(const Operation& conditional, LabelId label, CodeList& out) const override {
    out.add(branchTo(label, negated(conditionOf(conditional))));
  }

  void callStub(SymbolId stub, ProbeCode& out) const override {
    keepingFlags(out.code, [&] { out.code.add({.opcode = kBl, .symbolic = stub}); });
  }

  void checkStack(SymbolId stub, ProbeCode& probes) const override {
    CodeList& out = probes.code;
    const LabelId done = out.newLabel();
    keepingFlags(out, [&] {
      loadThreadLocal(probes.stackLimit, out);
      addOffset(out, kIp, kSp, kBorrowedBytes);
      out.add({.opcode = kCmp, .registers = {kIp, kAddress}});
      out.add(branchTo(done, kHs));
      out.add({.opcode = kBl, .symbolic = stub});
      out.bind(done);
    });
  }

  MachineOpcode directCall(bool isTail) const override { return isTail ? kTail : kBl; }

  void writeStub(SymbolId handler, CodeList& out) const override {
    constexpr RegisterSet kSaved = RegisterSet::range(r(1), r(4)) | RegisterSet::of({kLr});
    constexpr RegisterSet kFloats = RegisterSet::range(d(0), d(7));
    out.add(onList(kPush, kSaved));
    addOffset(out, r(0), kSp, kSaved.size() * kWordBytes + kBorrowedBytes);
    out.add({.opcode = kMov, .registers = {r(4), kSp}});
    out.add(withImmediate(kBic, {kSp, kSp}, 7));
    out.add(onList(kVpush, kFloats));
    out.add({.opcode = kBl, .symbolic = handler});
    out.add(onList(kVpop, kFloats));
    out.add({.opcode = kMov, .registers = {kSp, r(4)}});
    out.add(onList(kPop, kSaved));
    out.add({kReturn});
  }

 private:
  void borrow(CodeList& out) const override { out.add(onList(kPush, kBorrowed)); }
  void giveBack(CodeList& out) const override { out.add(onList(kPop, kBorrowed)); }

  void loadThreadLocal(SymbolId variable, CodeList& out) const override {
    const LiteralId offset = out.function->literal(
        {.bytes = kWordBytes, .symbol = variable, .relocation = R_ARM_TLS_LE32});
    for (const MachineOpcode half : {kMovw, kMovt}) {
      out.add({.opcode = half, .registers = {kAddress}, .symbolic = offset});
    }
    out.add({.opcode = kLdr, .registers = {kAddress}, .base = kPc, .index = kAddress});
    out.add({kReadTp});
    out.add({.opcode = kLdr, .registers = {kAddress}, .base = kIp, .index = kAddress});
  }

  /// There is a carry if the low word's top bit falls.
  void addToCounter(CodeList& out) const override {
    out.add(memoryAccess(kLdr, kWordBytes, kLow, kAddress));
    out.add({.opcode = kAdd, .registers = {kIp, kLow, kIp}});
    out.add(memoryAccess(kStr, kWordBytes, kIp, kAddress));
    out.add({.opcode = kBic, .registers = {kLow, kLow, kIp}});
    out.add(memoryAccess(kLdr, kWordBytes, kIp, kAddress, kWordBytes));
    out.add({.opcode = kAdd,
             .registers = {kIp, kIp, kLow},
             .modifier = option(Shift::Lsr),
             .scale = 31});
    out.add(memoryAccess(kStr, kWordBytes, kIp, kAddress, kWordBytes));
  }

  /// Borrows, and keeps the flags in kLow meanwhile.
  void keepingFlags(CodeList& out, auto write) const {
    borrowing(out, [&] {
      out.add({kReadFlags});
      out.add({.opcode = kMov, .registers = {kLow, kIp}});
      write();
      out.add({.opcode = kMov, .registers = {kIp, kLow}});
      out.add({kWriteFlags});
    });
  }
};

}  // namespace

std::shared_ptr<const Counters> ArmTarget::makeCounters() const {
  return std::make_shared<ArmCounters>(*this);
}

}  // namespace tenon::arm
