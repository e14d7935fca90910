// Selects the instructions of Zba and Zbb that do the work of several of the IR's.
#include <utility>

#include "tenon/targets/riscv64/selector.h"

namespace tenon::riscv64 {

Value Selector::unsignedWordIn(Value value) const {
  if (!isAbsorbable(value) || at(value).type != kI64) return {};
  const Value source = at(value).operands[0];
  const bool extends = at(value).is(Opcode::ZeroExtend)
                           ? at(source).type == kI32
                           : constantOperand(value, Opcode::And) == UINT32_MAX;
  return extends && !isFoldableLoad(source) ? source : Value();
}

bool Selector::selectScaledAddition(Value value) {
  constexpr std::array kByShift{kAdd, kSh1add, kSh2add, kSh3add};
  constexpr std::array kOfWordsByShift{kAddUw, kSh1addUw, kSh2addUw, kSh3addUw};
  if (at(value).type != kI64 || isImmediate(constantOf(at(value).operands[1]).value_or(INT64_MAX)))
    return false;
  for (const unsigned side : {1, 0}) {
    Value index = at(value).operands[side];
    uint64_t shift = isAbsorbable(index) ? constantOperand(index, Opcode::Shl).value_or(0) : 0;
    if (shift >= kByShift.size()) shift = 0;
    if (shift != 0) index = at(index).operands[0];
    const Value word = unsignedWordIn(index);
    if (shift == 0 && !word) continue;
    const VirtualId base = use(at(value).operands[1 - side]);
    emitBinary(word ? kOfWordsByShift[shift] : kByShift[shift], word ? useLow(word) : use(index),
               base, def(value));
    return true;
  }
  return false;
}

bool Selector::selectScaledWord(Value value) {
  const auto amount = constantOperand(value, Opcode::Shl);
  const Value word = unsignedWordIn(at(value).operands[0]);
  if (!amount || !word) return false;
  emitImmediate(kSlliUw, useLow(word), static_cast<int64_t>(*amount & 63), def(value));
  return true;
}

/// An i32's sign is extended, which keeps its order both with a sign and without.
bool Selector::selectMinOrMax(Value value) {
  const auto [test, ifTrue, ifFalse] = at(value).operands;
  const Type type = at(value).type;
  if (!at(test).is(Opcode::Compare) || (type != kI32 && type != kI64)) return false;
  const auto [left, right, unused] = at(test).operands;
  const Condition condition = left == ifTrue ? at(test).condition() : swapped(at(test).condition());
  if (isEquality(condition) || std::minmax(left, right) != std::minmax(ifTrue, ifFalse))
    return false;
  const bool isLeast =
      withoutSign(condition) == Condition::Ult || withoutSign(condition) == Condition::Ule;
  const MachineOpcode opcode =
      isSigned(condition) ? (isLeast ? kMin : kMax) : (isLeast ? kMinu : kMaxu);
  emitBinary(opcode, useOrZero(ifTrue), useOrZero(ifFalse), def(value));
  return true;
}

void Selector::selectRotate(Value value) {
  const auto [rotated, amount, unused] = at(value).operands;
  const unsigned width = widthOf(value);
  if (const auto known = constantOf(amount)) {
    emitImmediate(kRori, useLow(rotated), *known & (width * 8 - 1), def(value), width);
    return;
  }
  const bool isLeft = isFoldable(amount, Opcode::Sub) && isConstant(at(amount).operands[0], 0);
  emitBinary(isLeft ? kRol : kRor, useLow(rotated),
             useShiftAmount(isLeft ? at(amount).operands[1] : amount, width), def(value), width);
}

}  // namespace tenon::riscv64
