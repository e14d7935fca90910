// Selects floating-point instructions. An f16 is only converted, and an f128 only moved.
#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {

void Selector::selectFloatNegate(Value value) {
  const Value operand = at(value).operands[0];
  if (!isFoldable(operand, Opcode::FMul)) return selectPlain(value, kFneg);
  const auto& factors = at(operand).operands;
  emit(kFnmul, widthOf(value), {def(value), use(factors[0]), use(factors[1])});
}

void Selector::selectRound(Value value) {
  constexpr std::array kByRounding{kFrintm, kFrintp, kFrintz, kFrinta, kFrintn, kFrinti, kFrintx};
  selectPlain(value, kByRounding[at(value).detail]);
}

void Selector::emitConversion(MachineOpcode opcode, Operand to, unsigned toWidth, Operand from,
                              unsigned fromWidth) {
  emit(opcode, toWidth, {to, from}).modifier = fromWidth;
}

void Selector::selectConversion(Value value, MachineOpcode opcode) {
  const Value operand = at(value).operands[0];
  emitConversion(opcode, def(value), at(value).type.bytes(), use(operand),
                 at(operand).type.bytes());
}

void Selector::selectBitcast(Value value) {
  const Value operand = at(value).operands[0];
  if (isFoldableLoad(operand) && !isDemanded(operand)) return emitLoad(kLdr, def(value), operand);
  const unsigned width = widthOf(value);
  emitConversion(at(value).type.isFloat() ? kFmovIn : kFmovOut, def(value), width, use(operand),
                 width);
}

void Selector::selectFloatHalf(Value value) {
  emitConversion(at(value).detail == 0 ? kFmovOut : kFmovHighOut, def(value), 8,
                 use(at(value).operands[0]), 8);
}

void Selector::selectJoinHalves(Value value) {
  const VirtualId low = temporary(kF128);
  emitConversion(kFmovIn, low, 8, use(at(value).operands[0]), 8);
  emit(kFmovHighIn, 16, {def(value), low, use(at(value).operands[1])});
}

}  // namespace tenon::aarch64
