// Selects integer addition, subtraction, multiplication and division.
#include <bit>

#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {

bool Selector::selectAddImmediate(Value value, int64_t amount) {
  const unsigned width = widthOf(value);
  const auto size = static_cast<int64_t>(magnitudeOf(amount));
  const MachineOpcode opcode = amount < 0 ? kSubImm : kAddImm;
  const Value left = at(value).operands[0];
  if (isAddImmediate(size)) {
    emitImmediate(opcode, width, {def(value), use(left)}, size);
    return true;
  }
  if (!fitsUnsigned(size, 24) || encodeMove(amount, width) || hoistsConstants()) return false;
  const VirtualId partial = temporary();
  emitImmediate(opcode, width, {partial, use(left)}, size & 0xFFF000);
  emitImmediate(opcode, width, {def(value), partial}, size & 0xFFF);
  return true;
}

void Selector::selectAdd(Value value) {
  Value left = at(value).operands[0], right = at(value).operands[1];
  if (const auto amount = constantOf(right); amount && selectAddImmediate(value, *amount)) return;

  for (unsigned side = 0; side < 2; ++side, std::swap(left, right)) {
    if (isFoldable(right, Opcode::Mul)) return emitProduct(def(value), right, use(left), false);
    if (isFoldable(right, Opcode::ZeroExtend) &&
        isFoldable(at(right).operands[0], Opcode::Compare)) {
      const Cond cond = emitTest(at(right).operands[0]);
      const VirtualId base = use(left);
      emit(kCsinc, widthOf(value), {def(value), base, base}).modifier = negated(cond);
      return;
    }
  }
  Modified last = matchShiftedOrExtended(right);
  if (last.isPlain()) {
    if (const Modified other = matchShiftedOrExtended(left); !other.isPlain()) {
      left = right;
      last = other;
    }
  }
  emitImmediate(last.isExtended ? kAddExt : kAdd, widthOf(value),
                {def(value), use(left), use(last.value)}, last.amount, last.modifier);
}

void Selector::selectSub(Value value) {
  const Value left = at(value).operands[0], right = at(value).operands[1];
  if (const auto amount = constantOf(right);
      amount && *amount != INT64_MIN && selectAddImmediate(value, -*amount)) {
    return;
  }
  if (isFoldable(right, Opcode::Mul)) return emitProduct(def(value), right, useOrZero(left), true);
  if (isConstant(left, 0)) {
    const Modified last = matchShifted(right);
    return emitImmediate(kNeg, widthOf(value), {def(value), use(last.value)}, last.amount,
                         last.modifier);
  }
  const Modified last = matchShiftedOrExtended(right);
  emitImmediate(last.isExtended ? kSubExt : kSub, widthOf(value),
                {def(value), use(left), use(last.value)}, last.amount, last.modifier);
}

/// Factors of the forms 2^n + 1 and 1 - 2^n take one instruction. Those times a power of two, and
/// 2^n - 1, take two: as many as a multiply with its constant, but quicker.
bool Selector::selectMulByShifts(Value value, uint64_t factor) {
  if (factor == 0) return false;
  const unsigned width = widthOf(value);
  const Value operand = at(value).operands[0];
  const int zeros = std::countr_zero(factor);
  const uint64_t odd = static_cast<int64_t>(factor) >> zeros;
  const auto isShift = [&](uint64_t power) {
    return std::has_single_bit(power) && std::countr_zero(power) < static_cast<int>(width * 8);
  };
  const bool allowsTwo = !hoistsConstants() && !absorbedField(operand);
  if ((isShift(odd - 1) || isShift(1 - odd)) && (zeros == 0 || allowsTwo)) {
    const bool adds = isShift(odd - 1);
    const VirtualId from = use(operand), sum = zeros == 0 ? def(value) : temporary();
    emitImmediate(adds ? kAdd : kSub, width, {sum, from, from}, std::countr_zero(odd - 1));
    if (zeros != 0) emitImmediate(kLslImm, width, {def(value), sum}, zeros);
    return true;
  }
  if (!allowsTwo || !isShift(factor + 1)) return false;
  const VirtualId from = use(operand), shifted = temporary();
  emitImmediate(kLslImm, width, {shifted, from}, std::countr_zero(factor + 1));
  emit(kSub, width, {def(value), shifted, from});
  return true;
}

void Selector::selectMul(Value value) {
  const auto factor = constantOf(at(value).operands[1]);
  if (!factor || !selectMulByShifts(value, *factor)) emitProduct(def(value), value, {}, false);
}

/// A value whose low 32 bits, once extended, are the i64 `factor`; or none.
Value Selector::narrowFactor(Value factor, bool isSigned) const {
  if (const auto known = constantOf(factor)) {
    return (isSigned ? fitsSigned(*known, 32) : fitsUnsigned(*known, 32)) ? factor : Value();
  }
  const auto field = absorbedField(factor);
  if (field && field->bits == 32 && field->low + field->position == 0) {
    return field->isSigned == isSigned ? field->source : Value();
  }
  const auto own = ownField(factor);
  return own && own->isSigned == isSigned && own->bits <= 32 ? factor : Value();
}

void Selector::emitProduct(VirtualId to, Value product, Operand addend, bool subtracts) {
  struct Family {
    MachineOpcode alone, adding, subtracting;
  };
  Family family{kMul, kMadd, kMsub};
  Value left = at(product).operands[0], right = at(product).operands[1];
  const unsigned width = widthOf(product);
  for (const bool isSigned : {true, false}) {
    const Value narrowLeft = width == 8 ? narrowFactor(left, isSigned) : Value();
    const Value narrowRight = narrowLeft ? narrowFactor(right, isSigned) : Value();
    if (!narrowRight) continue;
    family = isSigned ? Family{kSmull, kSmaddl, kSmsubl} : Family{kUmull, kUmaddl, kUmsubl};
    left = narrowLeft;
    right = narrowRight;
    break;
  }
  if (addend.value || addend.reg) {
    emit(subtracts ? family.subtracting : family.adding, width,
         {to, use(left), use(right), addend});
  } else {
    emit(family.alone, width, {to, use(left), use(right)});
  }
}

void Selector::selectMulHigh(Value value) {
  const Instruction& multiply = at(value);
  const bool isSigned = multiply.is(Opcode::SMulHigh);
  if (multiply.type == kI64) return selectPlain(value, isSigned ? kSmulh : kUmulh);
  const VirtualId whole = temporary();
  emit(isSigned ? kSmull : kUmull, 8,
       {whole, use(multiply.operands[0]), use(multiply.operands[1])});
  emitImmediate(kLsrImm, 8, {def(value), whole}, 32);
}

void Selector::selectRemainder(Value value, MachineOpcode division) {
  const VirtualId dividend = use(at(value).operands[0]), divisor = use(at(value).operands[1]);
  const VirtualId quotient = temporary();
  emit(division, widthOf(value), {quotient, dividend, divisor});
  emit(kMsub, widthOf(value), {def(value), quotient, divisor, dividend});
}

}  // namespace tenon::aarch64
