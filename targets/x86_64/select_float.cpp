// Floating point in SSE registers.
#include "tenon/targets/machine_types.h"
#include "tenon/targets/x86_64/selector.h"

namespace tenon::x86_64 {

void Selector::selectFloat(Value value) {
  const Instruction& instruction = at(value);
  Value left = instruction.operands[0];
  Value right = instruction.operands[1];
  if (instruction.type == kF80 || at(left).type == kF80) return selectX87(value);
  const unsigned width = instruction.type.bytes();
  const auto binary = [&](MachineOpcode opcode) {
    if (instruction.has(trait::kCommutative) && isInMemory(left, width) &&
        !isInMemory(right, width)) {
      std::swap(left, right);
    }
    emitWithRm(opcode, width, right, width, def(value), use(left));
  };
  const auto withMask = [&](MachineOpcode opcode, uint64_t mask) {
    emit(opcode, 16, {def(value), use(left)}, {.symbolic = machine_.literal({{mask}, 16})});
  };
  const uint64_t signBit = 1ULL << (instruction.type.bits() - 1);
  switch (instruction.opcode) {
    case Opcode::FAdd: return binary(op::FAdd);
    case Opcode::FSub: return binary(op::FSub);
    case Opcode::FMul: return binary(op::FMul);
    case Opcode::FDiv: return binary(op::FDiv);
    case Opcode::FNeg: return withMask(op::Xorps, signBit);
    case Opcode::FAbs: return withMask(op::Andps, signBit - 1);
    case Opcode::FSqrt: emitOnLowLane(op::FSqrt, width, value); return;
    case Opcode::FMulAdd: return selectFused(value);
    case Opcode::FRound: return selectRound(value);
    default: return selectFloatConversion(value);
  }
}

/// Only the VEX form has a register to take the other lanes from.
MachineInstruction& Selector::emitOnLowLane(MachineOpcode opcode, unsigned width, Value value) {
  const VirtualId operand = use(at(value).operands[0]);
  if (!shapeOf(opcode).isTied) return emit(opcode, width, {def(value), operand, operand});
  return emit(opcode, Shape("du"), width, std::array<Operand, 2>{def(value), operand});
}

void Selector::selectFused(Value value) {
  constexpr std::array kOverAddend{op::FmaddAddend, op::FnmaddAddend, op::FmsubAddend,
                                   op::FnmsubAddend};
  constexpr std::array kOverFactor{op::FmaddFactor, op::FnmaddFactor, op::FmsubFactor,
                                   op::FnmsubFactor};
  auto [left, right, addend, form] = matchFusedMultiply(value);
  const Type type = at(value).type;
  const unsigned width = floatRegisterBytes(type);
  const int packing = !type.isVector() ? 0 : type.lane() == kF32 ? 1 : 2;
  const auto survives = [&](Value each) {
    return at(each).has(trait::kUnplaced) || !isInThisBlock(each) ||
           (isDemanded(each) && useCount(each) > 1);
  };
  const bool keepsAddend =
      isInMemory(addend, width) || (survives(addend) && !(survives(left) && survives(right)));
  if (isInMemory(left, width)) std::swap(left, right);
  if (keepsAddend) {
    if (survives(left)) std::swap(left, right);
    const VirtualId factor = use(right);
    emitWithRm(kOverFactor[form] + packing, width, addend, width, def(value), use(left), factor);
  } else {
    const VirtualId factor = use(left);
    emitWithRm(kOverAddend[form] + packing, width, right, width, def(value), use(addend), factor);
  }
}

void Selector::selectRound(Value value) {
  emitOnLowLane(at(value).type == kF64 ? op::Roundsd : op::Roundss, kXmmBytes, value).immediate =
      kRoundingControls[at(value).detail];
}

void Selector::selectFloatConversion(Value value) {
  const Type to = at(value).type;
  const Value operand = at(value).operands[0];
  const Type from = at(operand).type;
  switch (at(value).opcode) {
    case Opcode::FConvert:
      emitOnLowLane(to == kF64 ? op::Cvtss2sd : op::Cvtsd2ss, kXmmBytes, value);
      return;
    case Opcode::SignedToFloat:
      // It keeps the rest of its register, so starting from zero spares it a wait.
      emitWithRm(to == kF64 ? op::Cvtsi2sd : op::Cvtsi2ss, from.bytes(), operand, from.bytes(),
                 def(value), constant(to, 0));
      return;
    case Opcode::FloatToSigned:
      emitWithRm(from == kF64 ? op::Cvttsd2si : op::Cvttss2si, to.bytes(), operand, from.bytes(),
                 def(value));
      return;
    default: throw noInstructionFor(value);
  }
}

void Selector::selectBitcast(Value value) {
  const Type to = at(value).type;
  const Value operand = at(value).operands[0];
  if (to.bytes() >= 4 && isFoldableLoad(operand)) {
    emit(to.isFloat() ? op::LoadFloat : op::Mov, to.bytes(), {def(value)}, memoryOf(operand));
  } else {
    emit(to.isFloat() ? op::MovToXmm : op::MovFromXmm, std::max(to.bytes(), 4U),
         {def(value), use(operand)});
  }
}

/// `minsd a, b` is exactly `a < b ? a : b`, for zeros and NaNs too.
bool Selector::selectMinOrMax(Value value) {
  auto [compare, ifTrue, ifFalse] = at(value).operands;
  const Type type = at(value).type;
  if (!at(compare).is(Opcode::FCompare) || !isSingleOrDouble(type.lane())) return false;
  FloatCondition condition = at(compare).floatCondition();
  if (condition > FloatCondition::Ord) {
    condition = negated(condition);
    std::swap(ifTrue, ifFalse);
  }
  const Value left = at(compare).operands[0];
  const Value right = at(compare).operands[1];
  if (left == ifFalse && right == ifTrue) {
    condition = swapped(condition);
  } else if (left != ifTrue || right != ifFalse) {
    return false;
  }
  if (condition != FloatCondition::Olt && condition != FloatCondition::Ogt) return false;
  const bool isMin = condition == FloatCondition::Olt;
  if (type.isVector()) {
    const MachineOpcode opcode = (isMin ? op::Minps : op::Maxps) + (type.lane() == kF64);
    emitPacked(opcode, floatRegisterBytes(type), {ifTrue, ifFalse}, {.result = def(value)});
  } else {
    emitWithRm(isMin ? op::FMin : op::FMax, type.bytes(), ifFalse, type.bytes(), def(value),
               use(ifTrue));
  }
  return true;
}

/// The flags read like those of an unsigned comparison, and all are set if it is unordered.
Cc Selector::emitFloatCompare(Value compare) {
  using enum FloatCondition;
  Value left = at(compare).operands[0];
  Value right = at(compare).operands[1];
  FloatCondition condition = at(compare).floatCondition();
  if (condition == False || condition == True) {
    const VirtualId zero = constant(kI32, 0);
    emit(op::Test, 4, {zero, zero});
    return condition == True ? Cc::E : Cc::Ne;
  }
  if (condition == Olt || condition == Ole || condition == Ugt || condition == Uge) {
    std::swap(left, right);
    condition = swapped(condition);
  }
  const Type type = at(left).type;
  if (type == kF80) {
    pushX87(right, 0);
    pushX87(left, 1);
    emit(op::Fucomip, 0);
    emit(op::Fpop, 0);
  } else {
    emitWithRm(type == kF64 ? op::Ucomisd : op::Ucomiss, 16, right, type.bytes(), use(left));
  }
  switch (condition) {
    case Ogt: return Cc::A;
    case Oge: return Cc::Ae;
    case Ult: return Cc::B;
    case Ule: return Cc::Be;
    case One: return Cc::Ne;
    case Ueq: return Cc::E;
    case Ord: return Cc::Np;
    case Uno: return Cc::P;
    case Oeq: return Cc::OrderedEqual;
    default: return Cc::UnorderedOrNotEqual;
  }
}

bool Selector::holdsConstantsHere() {
  constexpr size_t kMostBlocks = 16;
  constexpr float kLeastShareOfTurns = 0.5F;
  const ControlFlow& flow = input_.flow;
  const BlockId block = currentBlock();
  const LoopId loop = flow.loops.loopOf(block);
  if (!loop || flow.loops.blocksOf(loop).size() > kMostBlocks ||
      flow.frequencies[block] < kLeastShareOfTurns * flow.frequencies[flow.loops[loop].header]) {
    return false;
  }
  if (latestLoop_.first == loop) return latestLoop_.second;
  latestLoop_ = {loop, false};
  for (const BlockId each : flow.loops.blocksOf(loop)) {
    for (const Value value : function_.instructionsOf(each)) {
      if (at(value).is(Opcode::Call)) return false;
    }
  }
  return latestLoop_.second = true;
}

}  // namespace tenon::x86_64
