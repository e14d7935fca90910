// Selects comparisons, and what runs on their outcome without a branch.
#include "tenon/targets/arm/immediates.h"
#include "tenon/targets/arm/selector.h"

namespace tenon::arm {
namespace {

using enum Opcode;

bool isComparable(uint32_t bits) { return isImmediate(bits) || isImmediate(-bits); }

/// Makes `x < k` into `x <= k - 1`, and so on, if only that constant is an immediate.
void preferImmediate(Condition& condition, uint32_t& bits) {
  using enum Condition;
  if (isEquality(condition) || isComparable(bits)) return;
  const Condition order = withoutSign(condition);
  const uint32_t neighbour = order == Ult || order == Uge ? bits - 1 : bits + 1;
  // Of the bounds at which the neighbour would wrap around, the others are comparable.
  if (!isComparable(neighbour) || bits == INT32_MAX) return;
  bits = neighbour;
  condition = swapped(tenon::negated(condition));
}

}  // namespace

/// Whether emitCondition() makes `value` in the flags alone.
bool ArmSelector::isCondition(Value value) const {
  return isFoldable(value, Compare) || isFoldable(value, FCompare);
}

Cond ArmSelector::emitCondition(Value value) {
  bool isNegated = false;
  while (isFoldable(value, Xor) && isConstant(operand(value, 1), -1)) {
    value = operand(value, 0);
    isNegated = !isNegated;
  }
  const auto [left, right, unused] = at(value).operands;
  std::optional<Cond> when;
  if (isInThisBlock(value)) {
    if (at(value).is(Compare)) when = emitCompare(at(value).condition(), left, right);
    if (at(value).is(FCompare)) when = emitFloatCompare(value);
    if (at(value).is(Select)) when = emitWideCompare(value);
    if (at(value).is(And) || at(value).is(Or)) when = emitChainedCompare(value);
  }
  if (!when) {
    emitComputation({kTst, isFoldable(value, Truncate) ? left : value, {.immediate = 1}}, {});
    when = kNe;
  }
  return isNegated ? negated(*when) : *when;
}

/// Joins two comparisons with one condition: the second runs only if the first does not decide.
std::optional<Cond> ArmSelector::emitChainedCompare(Value value) {
  const auto [first, second, unused] = at(value).operands;
  if (!isFoldable(first, Compare) || !isFoldable(second, Compare) ||
      at(first).condition() != at(second).condition() || typeOf(operand(first, 0)) != kI32 ||
      typeOf(operand(second, 0)) != kI32) {
    return std::nullopt;
  }
  const Cond when = condOf(at(first).condition());
  emitComputation(matchBinary(kCmp, operand(first, 0), operand(first, 1)), {});
  emitComputation(matchBinary(kCmp, operand(second, 0), operand(second, 1)), {},
                  at(value).is(And) ? when : negated(when));
  return when;
}

Cond ArmSelector::emitCompare(Condition condition, Value left, Value right) {
  const bool isWord = typeOf(left) == kI32;
  if (isEquality(condition) && isConstant(right, 0)) {
    // A constant mask also hides what lies above a narrow value.
    if (isFoldable(left, And) && (isWord || constantOf(operand(left, 1)))) {
      emitComputation(matchBinary(kTst, operand(left, 0), operand(left, 1)), {});
      return condOf(condition);
    }
    if (const auto when = isWord ? emitWideEquality(left, condition) : std::nullopt) return *when;
  }
  if (!isWord) return emitNarrowCompare(condition, left, right);
  if (constantOf(right)) return emitCompareWithConstant(condition, use(left), at(right).bits());
  if (!matchFlexible(right).isShifted() && matchFlexible(left).isShifted()) {
    std::swap(left, right);
    condition = swapped(condition);
  }
  emitComputation({kCmp, left, matchFlexible(right)}, {});
  return condOf(condition);
}

Cond ArmSelector::emitNarrowCompare(Condition condition, Value left, Value right) {
  const auto number = constantOf(right);
  if (isEquality(condition) && number == 0 && typeOf(left) == kI8 &&
      !isExtended(left, Extension::Zero, 32)) {
    emitComputation({kTst, left, {.immediate = UINT8_MAX}}, {});
    return condOf(condition);
  }
  if ((condition == Condition::Slt && number == 0) ||
      (condition == Condition::Sgt && number == -1)) {
    emitComputation({kTst, left, {.immediate = 1U << (typeOf(left).bits() - 1)}}, {});
    return condition == Condition::Slt ? kNe : kEq;
  }
  // Extending the sign keeps the unsigned order too.
  const bool prefersSign = number && !isImmediate(at(right).bits()) && isComparable(*number) &&
                           (isFoldableLoad(left) || !isExtended(left, Extension::Zero, 32));
  const Extension extension =
      isSigned(condition) || prefersSign ? Extension::Sign : Extension::Zero;
  const VirtualId word = useWord(left, extension);
  if (number) {
    return emitCompareWithConstant(condition, word,
                                   extension == Extension::Sign ? *number : at(right).bits());
  }
  emit(kCmp, kWordBytes, {word, useWord(right, extension)});
  return condOf(condition);
}

Cond ArmSelector::emitCompareWithConstant(Condition condition, VirtualId left, uint32_t right) {
  preferImmediate(condition, right);
  if (isImmediate(right)) {
    emit(kCmp, kWordBytes, {left}).immediate = right;
  } else if (isImmediate(-right)) {
    emit(kCmn, kWordBytes, {left}).immediate = -right;
  } else {
    emit(kCmp, kWordBytes, {left, constant(kI32, right)});
  }
  return condOf(condition);
}

Cond ArmSelector::emitFloatCompare(Value value) {
  const auto [left, right, unused] = at(value).operands;
  const unsigned width = typeOf(left).bytes();
  if (at(right).is(Constant) && at(right).bits() == 0) {
    emit(kVcmpz, width, {use(left)});
  } else {
    emit(kVcmp, width, {use(left), use(right)});
  }
  emit(kVmrs, 0);

  // No one test tells "equal or unordered" from the rest, or holds always in a way that can be
  // negated. For those, a comparison of ip with itself makes further outcomes look equal.
  const FloatCondition condition = at(value).floatCondition();
  if (condition == FloatCondition::Ueq || condition == FloatCondition::One) {
    emit(kCmp, kWordBytes, {kIp, kIp}).modifier = option(kVs);
  } else if (condition == FloatCondition::True || condition == FloatCondition::False) {
    emit(kCmp, kWordBytes, {kIp, kIp});
  }
  return condOf(condition);
}

void ArmSelector::emitBoolean(VirtualId to, Cond condition) {
  emitComputation({kMov, {}, {.immediate = 1}}, to, condition, constant(kI32, 0));
}

void ArmSelector::selectCompare(Value value) {
  const auto [left, right, unused] = at(value).operands;
  if (at(value).is(Compare) && typeOf(left) == kI32 && isConstant(right, 0)) {
    const auto emitTopBits = [&](VirtualId from, unsigned lowest) {
      emitField(kUbfx, def(value), from, lowest, 32 - lowest);
    };
    if (at(value).condition() == Condition::Slt) return emitTopBits(use(left), 31);
    if (at(value).condition() == Condition::Eq && !isFoldable(left, And)) {
      // Only zero has 32 leading zeros.
      const VirtualId zeros = temporary();
      emit(kClz, kWordBytes, {zeros, use(left)});
      return emitTopBits(zeros, 5);
    }
    if (at(value).condition() == Condition::Ne && !isFoldable(left, And)) {
      emitComputation({kCmp, left}, {});
      emitComputation({kMov, {}, {.immediate = 1}}, def(value), kNe, use(left));
      return;
    }
  }
  emitBoolean(def(value), emitCondition(value));
}

/// The instruction that puts one side of a Select in place; at best, the one that computes it.
Computation ArmSelector::matchChoice(Value value) const {
  for (const Opcode opcode : {Add, Sub, And, Or, Xor}) {
    if (isFoldable(value, opcode) && typeOf(value) != kI1) return matchArithmetic(value);
  }
  return constantOf(value) || useCount(value) == 1 ? matchMove(value)
                                                   : Computation{kMov, {}, {value}};
}

/// Matches the lesser or the greater of an i32 and a constant.
std::optional<Bound> ArmSelector::matchBound(Value value) const {
  const auto [flag, kept, limit] = at(value).operands;
  if (!at(value).is(Select) || typeOf(value) != kI32 || !at(flag).is(Compare) ||
      operand(flag, 0) != kept || operand(flag, 1) != limit || !constantOf(limit)) {
    return std::nullopt;
  }
  return Bound{kept, at(flag).condition(), *constantOf(limit)};
}

/// Selects `value` if it clamps to the range of a narrower integer, signed or not.
bool ArmSelector::selectSaturation(Value value) {
  auto upper = matchBound(value);
  auto lower = upper ? matchBound(upper->value) : std::nullopt;
  if (!lower) return false;
  const Value source = lower->value;
  // An unsigned limit is as good as a signed one once the value cannot be negative.
  if (upper->keptIf == Condition::Ult && lower->limit == 0) upper->keptIf = Condition::Slt;
  if (upper->keptIf == Condition::Sgt) std::swap(upper, lower);
  const bool isSigned = lower->limit != 0;
  const auto range = static_cast<uint64_t>(upper->limit + 1);
  if (upper->keptIf != Condition::Slt || lower->keptIf != Condition::Sgt ||
      !std::has_single_bit(range) || (isSigned && lower->limit != ~upper->limit)) {
    return false;
  }
  emit(isSigned ? kSsat : kUsat, kWordBytes, {def(value), use(source)}).immediate =
      std::countr_zero(range) + isSigned;
  return true;
}

void ArmSelector::selectSelect(Value value) {
  auto [flag, chosen, kept] = at(value).operands;
  if (selectSaturation(value)) return;
  if (typeOf(value) == kI1) {
    if (const auto when = emitWideCompare(value)) return emitBoolean(def(value), *when);
  }
  Cond when = emitCondition(flag);

  // The kept side's register is overwritten, which costs nothing if this is its last use.
  const auto gainFromChoosing = [&](Value side) {
    if (typeOf(value).isFloat()) {
      if (at(side).is(Constant)) return 2;
    } else {
      const Computation choice = matchChoice(side);
      if (choice.right.isWide && !choice.left) return -1;
      if (choice.left || choice.right.value != side) return 2;
    }
    const bool isCompared =
        at(flag).is(Compare) && (operand(flag, 0) == side || operand(flag, 1) == side);
    return at(side).is(Phi) || useCount(side) == (isCompared ? 2 : 1) ? 0 : 1;
  };
  if (gainFromChoosing(kept) > gainFromChoosing(chosen)) {
    std::swap(chosen, kept);
    when = negated(when);
  }
  if (typeOf(value).isInteger()) {
    emitComputation(matchChoice(chosen), def(value), when, use(kept));
    return;
  }
  const std::array<Operand, 3> operands{def(value), use(kept), use(chosen)};
  emit(kVmov, kConditionalShape, typeOf(value).bytes(), operands).modifier = option(when);
}

/// Selects `value`, which combines `other` with `flag`, if that is a comparison's 0 or 1: one of
/// the two leaves `other` as it is.
bool ArmSelector::selectOnCondition(Value value, Value other, Value flag) {
  const bool isBoolean = typeOf(value) == kI1;
  if (isFoldable(flag, ZeroExtend)) flag = operand(flag, 0);
  if (!isCondition(flag) || (at(value).is(And) && !isBoolean)) return false;
  if (isBoolean && !at(value).is(Xor)) {
    if (const auto when = emitChainedCompare(value)) {
      emitBoolean(def(value), *when);
      return true;
    }
  }
  const Cond when = emitCondition(flag);
  if (at(value).is(And)) {
    emitComputation({kMov}, def(value), negated(when), use(other));
    return true;
  }
  const MachineOpcode opcode = at(value).is(Add)   ? kAdd
                               : at(value).is(Sub) ? kSub
                               : at(value).is(Or)  ? kOrr
                                                   : kEor;
  emitComputation({opcode, other, {.immediate = 1}}, def(value), when, use(other));
  return true;
}

}  // namespace tenon::arm
