// Instruction selection for RISC-V.
//
// An i32 is always held with its sign extended, as the w instructions leave it and the psABI passes
// it. So comparing one and widening it by its sign cost nothing, and the price is paid where an i64
// is truncated. An instruction that reads only the low bits asks with useLow(), and avoids that.
#pragma once

#include "tenon/targets/riscv64/instructions.h"
#include "tenon/targets/select/selector.h"

namespace tenon::riscv64 {

class Selector final : public tenon::Selector {
 public:
  using tenon::Selector::Selector;

  /// Whether an access has been left with an offset that is out of range.
  bool hasFarOffsets() const { return hasFarOffsets_; }

 private:
  /// What a branch asks of two registers.
  struct Test {
    Cond cond;
    Operand left;
    Operand right = kZero;

    Test negatedIf(bool negates) const { return {negates ? negated(cond) : cond, left, right}; }
  };

  /// Only an i32 needs the w forms, which are less often compressed.
  unsigned widthOf(Value value) const { return at(value).type.bits() == 32 ? 4 : 8; }

  // selector.cpp
  void select(Value value) override;
  void emitCall(const CallSite& site) override;
  void emitReturn() override;
  void selectJumpTable(Value index);
  void selectThreadAddress(Value value);
  /// With the operands of `value`, as they are.
  void selectPlain(Value value, MachineOpcode opcode) { emitPlain(opcode, widthOf(value), value); }
  /// Gives `to`, which by default is a new temporary.
  VirtualId emitImmediate(MachineOpcode opcode, Operand from, int64_t immediate, VirtualId to = {},
                          unsigned width = 8);
  VirtualId emitBinary(MachineOpcode opcode, Operand left, Operand right, VirtualId to = {},
                       unsigned width = 8);
  Operand useOrZero(Value value);
  /// A register that agrees with `value` in the bits of its type, and in no others.
  Operand useLow(Value value);

  // select_integer.cpp
  void emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                     Extension extension) override;
  /// Shifts to the left, and then by `rightShift` to the right.
  void emitShifts(VirtualId to, Operand from, unsigned left, MachineOpcode rightShift,
                  unsigned right);
  /// An Add, Sub, Mul or Shl, at this width.
  void emitArithmetic(VirtualId to, Value value, unsigned width);
  void emitAddition(VirtualId to, Operand from, int64_t amount, unsigned width = 8);
  void selectLogical(Value value, MachineOpcode opcode, MachineOpcode immediateOpcode,
                     MachineOpcode complementingOpcode);
  bool selectJoinedFields(Value value);
  bool selectMask(Value value);
  bool selectScaledField(Value value);
  void selectRightShift(Value value, Extension extension);
  void selectIntegerExtension(Value value);
  void selectTruncate(Value value);
  Operand useShiftAmount(Value amount, unsigned width);

  // select_bit_manipulation.cpp
  /// What `value` zero-extends, if that is an i32 which an instruction had better extend itself.
  Value unsignedWordIn(Value value) const;
  bool selectScaledAddition(Value value);
  bool selectScaledWord(Value value);
  bool selectMinOrMax(Value value);
  void selectRotate(Value value);

  // select_conditions.cpp
  /// Computes what is needed for a branch to be taken if the i1 `condition` is true.
  Test emitTest(Value condition);
  Test emitComparison(const Instruction& compare);
  Test emitZeroTest(Value value);
  Operand useCompared(Value value, Extension extension);
  void selectCompare(Value value, VirtualId to, bool negates);
  bool selectCompareImmediate(const Instruction& compare, Condition condition, VirtualId to);
  void selectSelect(Value value);
  /// `to` = `kept` if `test` holds, else `other` + `amount`.
  void emitChoice(VirtualId to, const Test& test, VirtualId kept, Operand other, int64_t amount,
                  unsigned width);

  // select_float.cpp
  /// Leaves 1 in `to` if `condition`, which is false for a NaN, holds; else 0.
  VirtualId emitOrderedCompare(const Instruction& compare, FloatCondition condition, VirtualId to);
  void selectRound(Value value);
  void selectToFloat(Value value);
  void selectToInteger(Value value);
  void selectBitcast(Value value);

  // select_memory.cpp
  void emitAccess(MachineOpcode opcode, Operand reg, Value access, unsigned bytes);
  /// Loads `value` into `to` by `opcode`, if it is a Load that nothing else wants.
  bool foldLoad(MachineOpcode opcode, VirtualId to, Value value);
  void selectLoad(Value value);
  void selectStore(Value value);
  void selectAtomic(Value value);
  void selectFence(Ordering ordering);

  bool hasFarOffsets_ = false;
};

}  // namespace tenon::riscv64
