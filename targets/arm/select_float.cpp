// Selects floating-point arithmetic and conversions.
//
// VFP's multiply-add rounds the product first, so it may stand for any product and sum.
#include "tenon/targets/arm/selector.h"

namespace tenon::arm {

using enum Opcode;

void ArmSelector::selectFloatArithmetic(Value value) {
  const auto [left, right, third] = at(value).operands;
  const unsigned width = typeOf(value).bytes();
  const auto emitUnary = [&](MachineOpcode opcode) {
    emit(opcode, width, {def(value), use(operand(value, 0))});
  };
  const auto emitBinary = [&](MachineOpcode opcode, Value of) {
    emit(opcode, width, {def(value), use(operand(of, 0)), use(operand(of, 1))});
  };
  switch (at(value).opcode) {
    case FAdd:
      if (selectFloatAccumulation(value, kVmla, left, right)) return;
      if (selectFloatAccumulation(value, kVmla, right, left)) return;
      return emitBinary(kVadd, value);
    case FSub:
      if (selectFloatAccumulation(value, kVmls, left, right)) return;
      if (selectFloatAccumulation(value, kVnmls, right, left)) return;
      return emitBinary(kVsub, value);
    case FMul: return emitBinary(kVmul, value);
    case FDiv: return emitBinary(kVdiv, value);
    case FNeg: return isFoldable(left, FMul) ? emitBinary(kVnmul, left) : emitUnary(kVneg);
    case FAbs: return emitUnary(kVabs);
    case FSqrt: return emitUnary(kVsqrt);
    default: break;
  }
  if (at(left).is(FNeg)) {
    emit(kVmls, width, {def(value), use(third), use(operand(left, 0)), use(right)});
  } else if (at(third).is(FNeg)) {
    emit(kVnmls, width, {def(value), use(operand(third, 0)), use(left), use(right)});
  } else {
    emit(kVmla, width, {def(value), use(third), use(left), use(right)});
  }
}

bool ArmSelector::selectFloatAccumulation(Value value, MachineOpcode opcode, Value sum,
                                          Value product) {
  if (!isFoldable(product, FMul)) return false;
  emit(opcode, typeOf(value).bytes(),
       {def(value), use(sum), use(operand(product, 0)), use(operand(product, 1))});
  return true;
}

// Conversions with integers work within the float registers.
void ArmSelector::selectFloatConversion(Value value) {
  const Value from = operand(value, 0);
  const Opcode opcode = at(value).opcode;
  const Type type = typeOf(value);
  switch (opcode) {
    case Bitcast:
      emit(type.isFloat() ? kToSingle : kFromSingle, kWordBytes, {def(value), use(from)});
      return;
    case JoinHalves:
      emit(kToDouble, type.bytes(), {def(value), use(from), use(operand(value, 1))});
      return;
    case FConvert:
      emit(type == kF64 ? kWiden : kNarrow, type.bytes(), {def(value), use(from)});
      return;
    case SignedToFloat:
    case UnsignedToFloat: {
      const VirtualId integer = temporary(kF32);
      if (isFoldableLoad(from) && at(from).access().alignmentLog2 >= 2) {
        emitAccess(kVldr, kF32, integer, from, at(from).immediate);
      } else {
        emit(kToSingle, kWordBytes, {integer, use(from)});
      }
      emit(opcode == SignedToFloat ? kFromS32 : kFromU32, type.bytes(), {def(value), integer});
      return;
    }
    default: {
      const VirtualId integer = temporary(kF32);
      emit(opcode == FloatToSigned ? kToS32 : kToU32, typeOf(from).bytes(), {integer, use(from)});
      emit(kFromSingle, kWordBytes, {def(value), integer});
    }
  }
}

/// The high half also takes a low half that comes just before it.
void ArmSelector::selectFloatHalf(Value value) {
  const Value from = operand(value, 0);
  const Value low = at(value).previous;
  const bool isHigh = at(value).detail != 0;
  if (isHigh && low && at(low).is(FloatHalf) && at(low).detail == 0 && operand(low, 0) == from &&
      isDemanded(low)) {
    markCovered(low);
    emit(kFromDouble, kF64.bytes(), {def(low), def(value), use(from)});
  } else {
    emit(isHigh ? kFromUpper : kFromSingle, kWordBytes, {def(value), use(from)});
  }
}

VirtualId ArmSelector::joinFloatHalves(VirtualId low, VirtualId high) {
  const VirtualId both = temporary(kF64);
  emit(kSetUpper, kF64.bytes(), {both, low ? low : high, high});
  return both;
}

void ArmSelector::extractUpperHalf(VirtualId to, VirtualId from) {
  emit(kGetUpper, kWordBytes, {to, from});
}

}  // namespace tenon::arm
