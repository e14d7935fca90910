// Instruction selection for AArch64. Integers of up to 32 bits are computed in w registers, so the
// upper half of each such result is clear.
#pragma once

#include <optional>

#include "tenon/targets/aarch64/immediates.h"
#include "tenon/targets/aarch64/instructions.h"
#include "tenon/targets/select/picks.h"
#include "tenon/targets/select/selector.h"

namespace tenon::aarch64 {

class Selector final : public tenon::Selector {
 public:
  explicit Selector(const SelectionInput& input);

 private:
  /// `bits` bits of `source` from bit `low`, extended, and then shifted left by `position`. At most
  /// one of `low` and `position` is not 0, so that one instruction computes it.
  struct Field {
    Value source;
    unsigned low = 0;
    unsigned bits = 0;
    bool isSigned = false;
    unsigned position = 0;
  };
  /// A last operand, with the Shift or Extend that the instruction applies to it.
  struct Modified {
    Value value;
    uint8_t modifier = kShiftLeft;
    uint8_t amount = 0;
    bool isExtended = false;
    bool isPlain() const { return !isExtended && amount == 0; }
  };
  struct Address {
    Memory memory;
    Addressing addressing = kDirect;
  };
  /// What a conditional select does to its second choice; with no value, to zero.
  struct Choice {
    MachineOpcode opcode;
    Value value;
  };

  /// A vector whose lanes are extended from half their size.
  struct Widened {
    Value wide;  ///< An extension, or a constant.
    bool maybeSigned;
    bool maybeUnsigned;
    bool isHigh = false;  ///< What it extends is the upper half of another vector.
  };

  static unsigned widthOf(Type type) { return type.bits() > 32 ? 8 : 4; }
  unsigned widthOf(Value value) const { return widthOf(at(value).type); }

  // selector.cpp
  void select(Value value) override;
  void emitCall(const CallSite& site) override;
  void emitReturn() override;
  void stripSignature(VirtualId to, VirtualId from) override;
  void selectJumpTable(Value index);
  /// With the operands of `value`, as they are.
  void selectPlain(Value value, MachineOpcode opcode) { emitPlain(opcode, widthOf(value), value); }
  void emitImmediate(MachineOpcode opcode, unsigned width, std::initializer_list<Operand> operands,
                     int64_t immediate, uint8_t modifier = 0);
  Operand useOrZero(Value value);

  // select_arithmetic.cpp
  void selectAdd(Value value);
  void selectSub(Value value);
  void selectMul(Value value);
  void selectMulHigh(Value value);
  void selectRemainder(Value value, MachineOpcode division);
  bool selectAddImmediate(Value value, int64_t amount);
  bool selectMulByShifts(Value value, uint64_t factor);
  /// `to` = `product`; or, with an `addend`, that plus or minus it.
  void emitProduct(VirtualId to, Value product, Operand addend, bool subtracts);
  Value narrowFactor(Value factor, bool isSigned) const;

  // select_bits.cpp
  void emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                     Extension extension) override;
  void emitField(VirtualId to, VirtualId from, const Field& field, unsigned width);
  bool selectField(Value value);
  void selectLogical(Value value, MachineOpcode opcode, MachineOpcode immediateOpcode,
                     MachineOpcode invertingOpcode);
  bool selectLogicalImmediate(Value value, MachineOpcode opcode);
  bool selectInsertion(Value value, Value kept, Value inserted);
  bool selectFunnelShift(Value value, Value high, Value low);
  void selectShift(Value value, MachineOpcode opcode, Extension extension);
  void selectRotate(Value value);
  void selectBitCount(Value value);
  Value shiftAmount(Value amount, unsigned bits) const;
  std::optional<Field> ownField(Value value) const;
  std::optional<Field> matchField(Value value) const;
  std::optional<Field> absorbedField(Value value) const;
  Field traceField(Field field, unsigned resultBits) const;
  Modified matchShifted(Value value) const;
  Modified matchShiftedOrExtended(Value value) const;

  // select_conditions.cpp
  void selectBranch(Value condition);
  bool selectZeroBranch(const Instruction& compare, bool isNegated);
  void emitBitBranch(Value value, unsigned bit, bool ifSet);
  void selectSet(Value value, Value condition, MachineOpcode opcode);
  void selectSelect(Value value);
  bool selectClampAtZero(Value value);
  Choice matchChoice(Value value) const;
  /// Sets the flags, and gives the Cond that then holds if the i1 `condition` is true.
  Cond emitTest(Value condition, unsigned depth = 0);
  Cond emitCompare(const Instruction& compare);
  bool emitMaskTest(Value value);
  std::optional<Cond> emitCompareImmediate(VirtualId left, Condition condition, int64_t right,
                                           unsigned width);
  Cond emitFloatCompare(const Instruction& compare);
  /// Of an And or Or of i1: the operand that a conditional compare can test last, or none.
  Value chainableOperand(Value andOr) const;
  Cond emitChain(Value andOr, Value last, unsigned depth);
  VirtualId useCompared(Value value, Extension extension);

  // select_float.cpp
  void selectFloatNegate(Value value);
  void selectRound(Value value);
  void selectBitcast(Value value);
  void selectFloatHalf(Value value);
  void selectJoinHalves(Value value);
  void emitConversion(MachineOpcode opcode, Operand to, unsigned toWidth, Operand from,
                      unsigned fromWidth);
  void selectConversion(Value value, MachineOpcode opcode);

  // select_vectors.cpp. Each gives the register of its result.
  VirtualId selectVector(Value value) override;
  /// On vectors like `type`. A row with `w` operands takes the narrow one.
  VirtualId emitVector(MachineOpcode opcode, Type type, std::initializer_list<VirtualId> inputs,
                       int64_t immediate = 0, VirtualId result = {});
  std::optional<Widened> matchWidened(Value value) const;
  /// Of two operands that are widened alike. `accumulator` may be none.
  VirtualId emitLong(MachineOpcode signedRow, Value left, Value right, VirtualId accumulator = {});
  VirtualId useNarrow(const Widened& widened, bool isHigh);
  VirtualId selectVectorAddOrSub(Value value);
  VirtualId selectVectorMul(Value value);
  VirtualId selectVectorBitwise(Value value);
  VirtualId selectVectorBlend(Value value);
  VirtualId selectVectorShift(Value value);
  VirtualId selectVectorCompare(Value value);
  VirtualId selectVectorProduct(Value value);
  VirtualId selectVectorExtend(Value value);
  VirtualId selectVectorTruncate(Value value);
  VirtualId selectIntrinsic(Value value);
  VirtualId emitAcross(MachineOpcode row, Value vector);

  // select_lanes.cpp
  VirtualId moveToVector(Value value);
  VirtualId moveFromLane(VirtualId vector, Type lane, unsigned number);
  VirtualId selectSplat(Value value);
  VirtualId selectInsertLane(Value value);
  VirtualId selectShuffle(Value value);
  VirtualId emitPermutation(Value a, Value b, const Picks& picks);

  // select_memory.cpp
  void selectLoad(Value value);
  void selectStore(Value value);
  void selectAtomicUpdate(Value value);
  void selectCompareExchange(Value value);
  void emitLoad(MachineOpcode opcode, VirtualId to, Value load);
  void emitAccess(MachineOpcode opcode, Operand reg, unsigned width, Value access,
                  int32_t offset = 0);
  Address selectAddress(Value access, int32_t offset, unsigned width);
  Address selectIndexed(AddressParts parts, unsigned width);
  Memory exactAddress(const Instruction& access);

  // select_runtime.cpp
  void selectThreadAddress(Value value);
  void selectVaStart(Value list);
  void saveVariadicRegisters(const PerClass<std::vector<VirtualId>>& unnamed) override;

  /// With a compiler barrier in the function, no access may be moved.
  bool pinsAccesses_;
  PerClass<SlotId> variadicSaves_;
};

}  // namespace tenon::aarch64
