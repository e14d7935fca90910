// Recognises 64-bit arithmetic in the 32-bit operations that legalisation made of it.
//
// Where one instruction makes both words, the high word's code takes over the job of the low word,
// which comes a little earlier in the block.
#include <algorithm>

#include "tenon/targets/arm/selector.h"

namespace tenon::arm {
namespace {

using enum Opcode;

}  // namespace

/// Selects `value`, which adds `carry` to `sum` or takes it away, if that is a low word's carry.
bool ArmSelector::selectWithCarry(Value value, Value sum, Value carry) {
  const auto low = matchCarry(value, carry);
  if (!low) return false;
  const bool adds = at(value).is(Add);
  // Adding a negated constant carries exactly when subtracting the constant does not borrow, and
  // the other way round, so either form that matchBinary() picks leaves the right flag.
  const Computation lowWord = matchBinary(adds ? kAdd : kSub, low->left, low->right);
  if (low->result) markCovered(low->result);
  emitComputation(lowWord, low->result ? def(low->result) : temporary()).modifier |= kSetsFlags;

  const MachineOpcode opcode = adds ? kAdc : kSbc;
  emitComputation(isFoldable(sum, at(value).opcode)
                      ? matchBinary(opcode, operand(sum, 0), operand(sum, 1))
                      : Computation{opcode, sum},
                  def(value));
  return true;
}

void ArmSelector::selectMultiplyHigh(Value value) {
  const auto [left, right, unused] = at(value).operands;
  const bool isSigned = at(value).is(SMulHigh);
  const Value low = findEarlier(value, Mul, left, right);
  const bool makesLow = canComputeAt(low, value) && isDemanded(low);
  if (makesLow) markCovered(low);
  if (isSigned && !makesLow) {
    emit(kSmmul, kWordBytes, {def(value), use(left), use(right)});
    return;
  }
  emit(isSigned ? kSmull : kUmull, kWordBytes,
       {makesLow ? def(low) : temporary(), def(value), use(left), use(right)});
}

/// Matches `x1 == y1 ? x0 < y0 : x1 < y1`, for any order, and subtracts one pair from the other.
std::optional<Cond> ArmSelector::emitWideCompare(Value select) {
  using enum Condition;
  auto [same, low, high] = at(select).operands;
  for (const Value part : {same, low, high}) {
    if (!at(part).is(Compare) || typeOf(operand(part, 0)) != kI32) return std::nullopt;
  }
  if (at(same).condition() == Ne) std::swap(low, high);
  const Condition lowOrder = at(low).condition();
  Condition highOrder = at(high).condition();
  if (isEquality(highOrder) && isConstant(operand(high, 1), 0)) {
    highOrder = highOrder == Eq ? Ule : Ugt;
  }
  if (!isEquality(at(same).condition()) || at(same).operands != at(high).operands ||
      isEquality(highOrder) || isEquality(lowOrder) || isSigned(lowOrder)) {
    return std::nullopt;
  }
  // The zero flag tells only of the high words, which leaves `less < more` and `more >= less`.
  const bool isStrict = lowOrder == Ult || lowOrder == Ugt;
  const auto subtract = [&](MachineOpcode opcode, Value words, Condition order) {
    const unsigned first = (order == Ult || order == Ule) == isStrict ? 0 : 1;
    emitComputation(matchBinary(opcode, operand(words, first), operand(words, 1 - first)),
                    temporary())
        .modifier |= kSetsFlags;
  };
  subtract(kSub, low, lowOrder);
  subtract(kSbc, high, withoutSign(highOrder));
  const Cond isLess = isSigned(highOrder) ? kLt : kLo;
  return isStrict ? isLess : negated(isLess);
}

/// Matches `(x0 ^ y0) | (x1 ^ y1)`, which is compared with zero.
std::optional<Cond> ArmSelector::emitWideEquality(Value differences, Condition condition) {
  if (!isFoldable(differences, Or)) return std::nullopt;
  const auto [low, high, unused] = at(differences).operands;
  if (!isFoldable(low, Xor) && !isFoldable(high, Xor)) return std::nullopt;
  for (const auto& [when, word] : {std::pair(kAlways, low), std::pair(kEq, high)}) {
    emitComputation(isFoldable(word, Xor) ? matchBinary(kCmp, operand(word, 0), operand(word, 1))
                                          : Computation{kCmp, word},
                    {}, when);
  }
  return condOf(condition);
}

}  // namespace tenon::arm
