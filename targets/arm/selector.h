// Instruction selection for ARM.
//
// Matching and emitting are apart: a match only reads the IR, and says which values one instruction
// would read, so that a caller can compare matches or give the instruction a condition.
//
// The flags are set and read within the code for one IR instruction. Whatever the allocator puts in
// between keeps them.
#pragma once

#include <optional>

#include "tenon/targets/arm/instructions.h"
#include "tenon/targets/select/selector.h"

namespace tenon::arm {

/// The last operand of a data-processing instruction: a shifted value, or else an immediate.
struct Flexible {
  Value value;
  Value amount;  ///< If none, the shift is by `scale`.
  Shift shift = Shift::Lsl;
  uint8_t scale = 0;
  uint32_t immediate = 0;
  /// The value is a constant that has to be in a register: `immediate`.
  bool isWide = false;

  bool isShifted() const { return amount || scale != 0; }
};

/// One data-processing instruction, less its destination.
struct Computation {
  MachineOpcode opcode;
  Value left;  ///< None for a move.
  Flexible right;
};

/// Sixteen bits of the register of `source`.
struct Half {
  Value source;
  bool isTop = false;
};

/// `value`, if `value keptIf limit`; else `limit`.
struct Bound {
  Value value;
  Condition keptIf;
  int64_t limit;
};

class ArmSelector final : public Selector {
 public:
  using Selector::Selector;

  /// Whether an access has been left with an offset that is out of range.
  bool hasFarOffsets() const { return hasFarOffsets_; }

 private:
  // selector.cpp
  void select(Value value) override;
  void emitCall(const CallSite& site) override;
  void emitReturn() override;
  void selectThreadAddress(Value value);
  void selectIndirectJump(Value value);

  // select_integer.cpp
  void emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                     Extension extension) override;
  Flexible matchFlexible(Value value) const;
  std::optional<Flexible> matchShift(Value value) const;
  Computation matchMove(Value value) const;
  Computation matchBinary(MachineOpcode opcode, Value left, Value right) const;
  Computation matchArithmetic(Value value) const;
  /// `otherwise` is the result where `condition` fails.
  MachineInstruction& emitComputation(const Computation& computation, VirtualId to,
                                      Cond condition = kAlways, VirtualId otherwise = {});
  void emitField(MachineOpcode opcode, VirtualId to, VirtualId from, unsigned lowest,
                 unsigned bits);
  void selectAddOrSubtract(Value value);
  bool selectAccumulation(Value value, Value sum, Value term);
  std::optional<Half> matchHalf(Value value) const;
  bool selectHalfProduct(Value value, Value product, Value sum);
  void selectMultiply(Value value);
  void selectAnd(Value value);
  void selectShift(Value value);
  void selectBitOperation(Value value);
  void selectIntegerExtension(Value value);
  std::optional<Computation> matchScaling(Value value) const;

  // select_wide.cpp
  bool selectWithCarry(Value value, Value sum, Value carry);
  void selectMultiplyHigh(Value value);
  std::optional<Cond> emitWideCompare(Value select);
  std::optional<Cond> emitWideEquality(Value differences, Condition condition);

  // select_conditions.cpp
  /// Sets the flags, and says for which of them the i1 `value` is true.
  Cond emitCondition(Value value);
  Cond emitCompare(Condition condition, Value left, Value right);
  Cond emitNarrowCompare(Condition condition, Value left, Value right);
  Cond emitCompareWithConstant(Condition condition, VirtualId left, uint32_t right);
  std::optional<Cond> emitChainedCompare(Value value);
  Cond emitFloatCompare(Value value);
  bool isCondition(Value value) const;
  Computation matchChoice(Value value) const;
  std::optional<Bound> matchBound(Value value) const;
  bool selectSaturation(Value value);
  void emitBoolean(VirtualId to, Cond condition);
  void selectCompare(Value value);
  void selectSelect(Value value);
  bool selectOnCondition(Value value, Value other, Value flag);

  // select_memory.cpp
  Memory memoryFor(MachineOpcode opcode, Value address, int32_t offset);
  void emitAccess(MachineOpcode opcode, Type type, VirtualId reg, Value access, int32_t offset);
  void emitLoad(VirtualId to, Value load, Extension extension);
  /// Like useExtended(), but a load does the extending itself.
  VirtualId useWord(Value value, Extension extension);
  void selectLoad(Value value);
  void selectStore(Value value);
  void emitAtomicDoubleLoad(Value load);
  void selectAtomic(Value value);
  void emitBarrierBefore(Ordering ordering);
  void emitBarrierAfter(Ordering ordering);

  // select_float.cpp
  VirtualId joinFloatHalves(VirtualId low, VirtualId high) override;
  void extractUpperHalf(VirtualId to, VirtualId from) override;
  void selectFloatArithmetic(Value value);
  bool selectFloatAccumulation(Value value, MachineOpcode opcode, Value sum, Value product);
  void selectFloatConversion(Value value);
  void selectFloatHalf(Value value);

  Value operand(Value value, unsigned number) const { return at(value).operands[number]; }
  Type typeOf(Value value) const { return at(value).type; }

  bool hasFarOffsets_ = false;
};

}  // namespace tenon::arm
