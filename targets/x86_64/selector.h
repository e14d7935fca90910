// Instruction selection for x86-64.
//
// Arithmetic on i8 and i16 is done in 32 bits, and only memory operands and comparisons are narrow.
// An f80 rests in an xmm register as a bit pattern, and visits the x87 stack for each expression.
#pragma once

#include "tenon/targets/select/selector.h"
#include "tenon/targets/x86_64/instructions.h"

namespace tenon::x86_64 {

class Selector final : public tenon::Selector {
 public:
  using tenon::Selector::Selector;

 private:
  /// The three forms of an operation that has a row for each.
  struct AluRows {
    MachineOpcode withRegister, withImmediate, intoMemory;
  };

  /// An operand of vector code. A value is asked for only if it cannot be folded.
  struct Input {
    Input(Value named) : value(named) {}
    Input(VirtualId held) : reg(held) {}
    Value value;
    VirtualId reg;
  };
  /// What else emitPacked() may be told.
  struct Details {
    int64_t immediate = 0;
    unsigned readBytes = 0;  ///< Of its last operand, if that is not its width.
    VirtualId result;        ///< By default, a new vector register of its width.
  };
  friend class Shuffler;

  // select_control.cpp
  void select(Value value) override;
  void emitCall(const CallSite& site) override;
  bool foldsCallTarget() const override { return true; }
  void emitReturn() override;
  void selectCycleCount(Value value);
  void selectJumpTable(Value value);
  void selectSelect(Value value);
  void selectCondition(Value value);
  /// Sets the flags, and gives the code that then holds if the i1 `condition` does.
  Cc emitCondition(Value condition);
  /// The same, but never one of the codes that take two jumps.
  Cc emitSimpleCondition(Value condition);
  Cc emitCompare(Value compare);
  Cc emitBitTest(Value conjunction);
  void emitSetCondition(VirtualId to, Cc condition);

  // select_integer.cpp
  void emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                     Extension extension) override;
  static std::optional<AluRows> aluRowsOf(Opcode opcode);
  void selectAlu(Value value);
  bool selectBitManipulation(Value value);
  bool selectAsLea(Value value);
  bool selectWithCarry(Value value);
  bool selectWordPair(Value value, Value sum, Value carry);
  bool selectMask(Value value, uint64_t mask);
  bool continuesRecurrence(Value value) const;
  void selectMultiply(Value value);
  void selectShift(Value value);
  void selectRotate(Value value);
  void selectWide(Value value, MachineOpcode opcode, Opcode inRax, Opcode inRdx);
  Value earlierTwin(Value value, Opcode opcode) const;
  void selectBitCount(Value value);
  void selectExtend(Value value);

  // select_memory.cpp
  AddressParts addressPartsOf(Value address, int32_t offset) const;
  Memory memoryOf(Value access);
  void selectLoad(Value value);
  void selectStore(Value value);
  bool selectUpdateInPlace(Value store);
  void selectDoubleExchange(Value value, const Memory& memory);
  void selectAtomic(Value value);
  void selectThreadAddress(Value value);
  int32_t firstUnnamedOffset(RegisterClass kind) const;
  void selectVaStart(Value value);
  void saveVariadicRegisters(const PerClass<std::vector<VirtualId>>& unnamed) override;
  SlotId registerSaveArea();

  // select_float.cpp
  void selectFloat(Value value);
  MachineInstruction& emitOnLowLane(MachineOpcode opcode, unsigned width, Value value);
  void selectFused(Value value);
  void selectRound(Value value);
  void selectFloatConversion(Value value);
  void selectBitcast(Value value);
  bool selectMinOrMax(Value value);
  Cc emitFloatCompare(Value compare);

  // select_vectors.cpp. Each gives the register of its result.
  VirtualId selectVector(Value value) override;
  VirtualId emitPacked(MachineOpcode opcode, unsigned width, std::initializer_list<Input> inputs,
                       Details details);
  VirtualId emitPacked(MachineOpcode opcode, unsigned width, std::initializer_list<Input> inputs,
                       int64_t immediate = 0) {
    return emitPacked(opcode, width, inputs, Details{.immediate = immediate});
  }
  Value foldableInput(Input input, unsigned bytes, bool mayBeUnaligned);
  VirtualId inRegister(Input input);
  /// With `bits` in each 64-bit word.
  VirtualId repeating(uint64_t bits, unsigned width);
  VirtualId emitBitwise(MachineOpcode opcode, unsigned width, Input left, Input right);
  VirtualId emitBlend(Input mask, Input ifTrue, Input ifFalse, Type lane, unsigned width);
  VirtualId selectPackedAnd(Value value);
  VirtualId selectPackedCompare(Value value);
  bool selectFloatOrZero(Value value);
  VirtualId selectPackedShift(Value value);
  VirtualId multiplyOddLanes(MachineOpcode row, Value x, Value y);
  VirtualId selectPackedMultiply(Value value);
  VirtualId selectQuadMultiply(Value value);
  VirtualId selectPackedMultiplyHigh(Value value);
  VirtualId selectPackedConversion(Value value);
  VirtualId selectSignBits(Value value);
  VirtualId selectIntrinsic(Value value);
  VirtualId selectTestingIntrinsic(Value value, unsigned width);

  // select_lanes.cpp
  VirtualId moveToVector(Value scalar);
  VirtualId selectSplat(Value value);
  VirtualId selectShuffle(Value value);
  VirtualId extractLane(Value vector, unsigned lane);
  VirtualId selectInsertLane(Value value);
  VirtualId insertLane(std::optional<Input> vector, unsigned filled, unsigned lane, Value scalar);
  VirtualId selectPackedExtend(Value value);
  VirtualId selectPackedTruncate(Value value);
  VirtualId selectVectorBitcast(Value value);

  // select_x87.cpp
  void pushFloatStack(Value value) override;
  void popFloatStack(VirtualId to) override;
  void selectX87(Value value);
  /// `below` is what the top of the stack holds, the topmost last.
  void pushX87(Value value, unsigned depth, const std::vector<Value>& below = {});
  void computeX87(Value value, unsigned depth, std::vector<Value> below);
  Memory x87Scratch(int32_t offset = 0);

  /// The size at which registers of this type are computed on.
  static unsigned widthOf(Type type) {
    return type.isFloat() ? type.bytes() : std::max(type.bytes(), 4U);
  }
  unsigned widthOf(Value value) const { return widthOf(at(value).type); }
  std::optional<int64_t> immediateOf(Value value) const {
    const auto constant = constantOf(value);
    return constant && fitsSigned(*constant, 32) ? constant : std::nullopt;
  }
  /// Whether `value` can be the memory operand of an instruction that reads `bytes` bytes.
  bool isInMemory(Value value, unsigned bytes) const {
    if (at(value).type.bytes() != bytes) return false;
    return isFoldableLoad(value) || (at(value).is(Opcode::Constant) && at(value).type.isFloat());
  }
  /// Whether a float constant is better kept in a register than read at each turn of this loop.
  bool holdsConstantsHere();
  /// Emits a row whose last operand is r/m, from memory if it can. It reads `bytes` of `last`.
  template <class... Operands>
  MachineInstruction& emitWithRm(MachineOpcode opcode, unsigned width, Value last, unsigned bytes,
                                 Operands... others) {
    const bool isLoad = at(last).is(Opcode::Load);
    if (!isInMemory(last, bytes) || (!isLoad && holdsConstantsHere())) {
      return emit(opcode, width, {others..., use(last)});
    }
    return emit(opcode, width, {others...},
                isLoad ? memoryOf(last) : Memory{.symbolic = literalOf(last)});
  }

  /// An instruction, not yet selected, that has agreed to compute a later one's result too.
  struct Twins {
    Value earlier;
    Value later;
  } twins_;
  /// The loop that holdsConstantsHere() last looked at, and whether it makes no call.
  std::pair<LoopId, bool> latestLoop_;
  SlotId registerSaveArea_;
  SlotId x87Scratch_;
};

}  // namespace tenon::x86_64
