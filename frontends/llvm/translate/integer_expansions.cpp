// The integer intrinsics that have no opcode.

#include <vector>

#include "tenon/frontends/llvm/translate/expansions.h"

namespace tenon::ll {

Value Expansion::mask(Type integer, unsigned low, unsigned high) const {
  std::vector<uint64_t> words((integer.bits() + 63) / 64);
  for (unsigned bit = low; bit < high; ++bit) words[bit / 64] |= 1ULL << bit % 64;
  return builder.function().constant(integer, words);
}

namespace expansion {
namespace {

using enum Condition;

Value isNegative(Builder& builder, Value value) { return builder.compare(Slt, value, 0); }

/// All ones if `value` is negative, else zero.
Value signOf(Builder& builder, Value value) {
  return builder.binary(Opcode::AShr, value, builder.typeOf(value).bits() - 1);
}

Results multiplyWithOverflow(const Expansion& x) {
  Builder& builder = x.builder;
  if (x.type() == x.pointer()) {
    const Value low = builder.binary(Opcode::Mul, x[0], x[1]);
    const Value high =
        builder.binary(x.isSigned() ? Opcode::SMulHigh : Opcode::UMulHigh, x[0], x[1]);
    const Value harmless = x.isSigned() ? signOf(builder, low) : builder.constant(x.type(), 0);
    return {low, builder.compare(Ne, high, harmless)};
  }
  const Type wide = Type::integer(std::max(32U, std::bit_ceil(2 * x.type().bits())));
  const auto widen = [&](Value value) {
    return builder.resize(value, wide, x.isSigned() ? Extension::Sign : Extension::Zero);
  };
  const Value left = widen(x[0]);
  const Value exact = builder.binary(Opcode::Mul, left, widen(x[1]));
  const Value low = builder.convert(Opcode::Truncate, exact, x.type());
  return {low, builder.compare(Ne, exact, widen(low))};
}

}  // namespace

Results minOrMax(const Expansion& x) {
  const Value keepsFirst = x.builder.compare(static_cast<Condition>(x.variant.detail), x[0], x[1]);
  return x.builder.select(keepsFirst, x[0], x[1]);
}

Results absolute(const Expansion& x) {
  const Value negation = x.builder.binary(Opcode::Sub, x.builder.constant(x.type(), 0), x[0]);
  return x.builder.select(isNegative(x.builder, x[0]), negation, x[0]);
}

Results countZeros(const Expansion& x) {
  return x.builder.unary(x.variant.opcode, x[0], x.number(1) != 0 ? kNonZero : 0);
}

Results notAnd(const Expansion& x) {
  return x.builder.binary(Opcode::Xor, x.builder.binary(Opcode::And, x[0], x[1]), -1);
}

Results withOverflow(const Expansion& x) {
  Builder& builder = x.builder;
  const Opcode opcode = x.variant.opcode;
  if (opcode == Opcode::Mul) return multiplyWithOverflow(x);
  const Value result = builder.binary(opcode, x[0], x[1]);
  if (opcode == Opcode::Shl) {
    const Value back = builder.binary(x.isSigned() ? Opcode::AShr : Opcode::LShr, result, x[1]);
    return {result, builder.compare(Ne, back, x[0])};
  }
  const bool adds = opcode == Opcode::Add;
  if (!x.isSigned()) {
    return {result, adds ? builder.compare(Ult, result, x[0]) : builder.compare(Ult, x[0], x[1])};
  }
  // The sign changed, though the second operand pushed away from zero.
  const Value changed = builder.binary(Opcode::Xor, result, x[0]);
  const Value pushed = builder.binary(Opcode::Xor, adds ? result : x[0], x[1]);
  return {result, isNegative(builder, builder.binary(Opcode::And, changed, pushed))};
}

Results saturating(const Expansion& x) {
  Builder& builder = x.builder;
  const auto [wrapped, overflowed] = withOverflow(x);
  const Value limit = x.isSigned()
                          ? builder.binary(Opcode::Xor, signOf(builder, x[0]),
                                           x.mask(x.type(), 0, x.type().bits() - 1))
                          : builder.constant(x.type(), x.variant.opcode == Opcode::Sub ? 0 : -1);
  return builder.select(overflowed, limit, wrapped);
}

Results funnelShift(const Expansion& x) {
  Builder& builder = x.builder;
  const bool isLeft = x.variant.opcode == Opcode::Shl;
  const unsigned width = x.type().bits();
  const bool isRotation = x[0] == x[1] && std::has_single_bit(width);
  const Value kept = isLeft ? x[0] : x[1];
  if (builder.function()[x[2]].is(Opcode::Constant) || width == 1) {
    const unsigned amount = x.number(2) % width;
    if (amount == 0) return kept;
    const unsigned right = isLeft ? width - amount : amount;
    if (isRotation) return builder.binary(Opcode::RotateRight, kept, right);
    const Value high = builder.binary(Opcode::Shl, x[0], width - right);
    return builder.binary(Opcode::Or, high, builder.binary(Opcode::LShr, x[1], right));
  }
  if (isRotation) {
    const Value zero = builder.constant(x.type(), 0);
    return builder.binary(Opcode::RotateRight, kept,
                          isLeft ? builder.binary(Opcode::Sub, zero, x[2]) : x[2]);
  }
  // The other operand moves in two steps, so that neither is as long as the width.
  const Opcode away = isLeft ? Opcode::LShr : Opcode::Shl;
  const Value amount = std::has_single_bit(width) ? builder.binary(Opcode::And, x[2], width - 1)
                                                  : builder.binary(Opcode::URem, x[2], width);
  const Value rest = builder.binary(Opcode::Sub, builder.constant(x.type(), width - 1), amount);
  const Value filler = builder.binary(away, builder.binary(away, isLeft ? x[1] : x[0], 1), rest);
  return builder.binary(Opcode::Or, builder.binary(x.variant.opcode, kept, amount), filler);
}

Results threeWayCompare(const Expansion& x) {
  const auto holds = [&](Condition condition) {
    return x.builder.resize(x.builder.compare(condition, x[0], x[1]), x.result(), Extension::Zero);
  };
  const Value greater = holds(x.isSigned() ? Sgt : Ugt);
  return x.builder.binary(Opcode::Sub, greater, holds(x.isSigned() ? Slt : Ult));
}

}  // namespace expansion
}  // namespace tenon::ll
