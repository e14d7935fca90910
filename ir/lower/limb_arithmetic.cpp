#include "tenon/ir/lower/limb_arithmetic.h"

#include <algorithm>

namespace tenon {
namespace {

using enum Opcode;

bool isConstant(const Lowering& b, Value value, int64_t number) {
  const Instruction& instruction = b.function()[value];
  return instruction.is(Constant) && instruction.signedValue() == number;
}

/// Whether `x` is two limbs, of which the high one only repeats the low one's sign.
bool isSignExtendedWord(const Lowering& b, Limbs x) {
  if (x.size() != 2) return false;
  const Instruction& low = b.function()[x[0]];
  const Instruction& high = b.function()[x[1]];
  if (low.is(Constant)) return isConstant(b, x[1], low.signedValue() >> 63);
  return high.is(AShr) && high.operands[0] == x[0] &&
         isConstant(b, high.operands[1], b.word.bits() - 1);
}

/// Adds or subtracts `y` in place, and gives the i1 that is carried or borrowed.
Value accumulate(Lowering& b, Opcode opcode, Value& x, Value y) {
  if (isConstant(b, y, 0)) return b.constant(kI1, 0);
  const Value before = x;
  x = b.binary(opcode, before, y);
  if (opcode == Sub) return b.compare(Condition::Ult, before, y);
  return isConstant(b, before, 0) ? b.constant(kI1, 0) : b.compare(Condition::Ult, x, before);
}

/// Limbs in the order in which bits travel through them in a shift: toward index 0.
template <class T>
struct Downstream {
  std::span<T> limbs;
  bool isReversed;
  T& operator[](size_t i) const { return limbs[isReversed ? limbs.size() - 1 - i : i]; }
};

}  // namespace

void addLimbs(Lowering& b, Opcode opcode, Limbs x, Limbs y, std::span<Value> result) {
  const size_t top = x.size() - 1;
  Value carry = b.constant(b.typeOf(x[0]), 0);
  for (size_t i = 0; i < top; ++i) {
    result[i] = x[i];
    const Value first = accumulate(b, opcode, result[i], y[i]);
    carry = b.fit(b.bitOr(first, accumulate(b, opcode, result[i], carry)), b.word);
  }
  result[top] = b.binary(opcode, b.binary(opcode, x[top], y[top]), carry);
}

void multiplyLimbs(Lowering& b, Limbs x, Limbs y, std::span<Value> result) {
  if (isSignExtendedWord(b, x) && isSignExtendedWord(b, y) && b.selects(SMulHigh, b.word)) {
    result[0] = b.mul(x[0], y[0]);
    result[1] = b.binary(SMulHigh, x[0], y[0]);
    return;
  }
  const size_t top = x.size() - 1;
  const Value zero = b.constant(b.typeOf(x[0]), 0);
  std::ranges::fill(result, zero);
  for (size_t i = 0; i <= top; ++i) {
    if (isConstant(b, x[i], 0)) continue;
    // A product plus two limbs always fits two limbs, so `high` itself never carries.
    Value carry = zero;
    for (size_t j = 0; i + j < top; ++j) {
      const Value low = b.mul(x[i], y[j]);
      Value high = isConstant(b, y[j], 0) ? zero : b.binary(UMulHigh, x[i], y[j]);
      for (const Value term : {low, carry}) {
        high = b.add(high, b.fit(accumulate(b, Add, result[i + j], term), b.word));
      }
      carry = high;
    }
    const Value sum = b.add(result[top], carry);
    result[top] = b.add(sum, b.mul(x[i], y[top - i]));
  }
}

void shiftLimbs(Lowering& b, Opcode opcode, Limbs x, Value amount, std::span<Value> result) {
  const size_t count = x.size();
  if (count == 1) {
    result[0] = b.binary(opcode, x[0], amount);
    return;
  }
  const unsigned bits = b.word.bits();
  const Downstream<const Value> from{x, opcode == Shl};
  const Downstream<Value> to{result, opcode == Shl};
  const Opcode along = opcode == Shl ? Shl : LShr;
  const Opcode against = opcode == Shl ? LShr : Shl;
  const Value fill = opcode == AShr ? b.signOf(x.back()) : b.constant(b.word, 0);
  const Value within = b.bitAnd(amount, bits - 1);
  const Instruction known = b.function()[amount];

  const auto spillFrom = [&](Value next) {
    if (known.is(Constant)) return b.binary(against, next, bits - known.bits() % bits);
    // In two steps, because one shift by the whole width is undefined.
    const Value once = b.binary(against, next, 1);
    return b.binary(against, once, b.bitXor(within, bits - 1));
  };
  const auto shifted = [&](size_t i) {
    if (i >= count) return fill;
    if (known.is(Constant) && known.bits() % bits == 0) return from[i];
    if (i == count - 1) return b.binary(opcode, from[i], within);
    const Value stays = b.binary(along, from[i], within);
    return b.bitOr(stays, spillFrom(from[i + 1]));
  };
  const size_t skipped = known.is(Constant) ? known.bits() / bits : 0;
  for (size_t i = 0; i < count; ++i) to[i] = shifted(i + skipped);
  if (known.is(Constant)) return;

  // Then whole limbs move, as in a barrel shifter: one stage for each further bit of the amount.
  for (size_t step = 1; step < count; step *= 2) {
    const Value moves = b.compare(Condition::Ne, b.bitAnd(amount, step * bits), 0);
    for (size_t i = 0; i < count; ++i) {
      to[i] = b.select(moves, i + step < count ? to[i + step] : fill, to[i]);
    }
  }
}

Value compareLimbs(Lowering& b, Condition condition, Limbs x, Limbs y) {
  if (x.size() == 1 || (isSignExtendedWord(b, x) && isSignExtendedWord(b, y))) {
    return b.compare(condition, x[0], y[0]);
  }
  if (x.back() == y.back()) {
    const size_t count = x.size() - 1;
    return compareLimbs(b, withoutSign(condition), x.first(count), y.first(count));
  }
  if (isEquality(condition)) {
    Value differences = b.constant(b.word, 0);
    for (size_t i = 0; i < x.size(); ++i) differences = b.bitOr(differences, b.bitXor(x[i], y[i]));
    return b.compare(condition, differences, 0);
  }
  // No low limb is below zero or above all ones, so against those it cannot sway the answer.
  const Condition order = withoutSign(condition);
  const int64_t extreme = order == Condition::Ult || order == Condition::Uge ? 0 : -1;
  Value holds;
  for (size_t i = 0; i < x.size(); ++i) {
    const bool isTop = i + 1 == x.size();
    if (!holds && !isTop && isConstant(b, y[i], extreme)) continue;
    const Value here = b.compare(isTop ? condition : order, x[i], y[i]);
    holds = holds ? b.select(b.compare(Condition::Eq, x[i], y[i]), holds, here) : here;
  }
  return holds;
}

}  // namespace tenon
