// The integer intrinsics that have no opcode.

#include <vector>

#include "tenon/frontends/llvm/translate/expansions.h"
#include "tenon/ir/derived_operations.h"
#include "tenon/ir/vectors.h"

namespace tenon::ll {

Value Expansion::mask(Type integer, unsigned low, unsigned high) const {
  if (integer.isVector())
    return builder.function().constant(integer, lowMask(high) & ~lowMask(low));
  std::vector<uint64_t> words((integer.bits() + 63) / 64);
  for (unsigned bit = low; bit < high; ++bit) words[bit / 64] |= 1ULL << bit % 64;
  return builder.function().constant(integer, words);
}

namespace expansion {

using enum Condition;

Results derived(const Expansion& x) {
  const Opcode opcode = x.variant.opcode;
  // A scalar's parts may fold with what is around them.
  if (!x.type().isVector()) return derive(x.builder, opcode, x[0], x[1]);
  return opcode == Opcode::Abs ? x.builder.unary(opcode, x[0])
                               : x.builder.binary(opcode, x[0], x[1]);
}

Results countZeros(const Expansion& x) {
  return x.builder.unary(x.variant.opcode, x[0], x.number(1) != 0 ? kNonZero : 0);
}

Results notAnd(const Expansion& x) {
  return x.builder.binary(Opcode::Xor, x.builder.binary(Opcode::And, x[0], x[1]), -1);
}

Results withOverflow(const Expansion& x) {
  const auto [result, overflowed] =
      tenon::withOverflow(x.builder, x.variant.opcode, x.isSigned(), x[0], x[1]);
  return {result, overflowed};
}

Results saturatingShift(const Expansion& x) {
  return saturated(x.builder, Opcode::Shl, x.isSigned(), x[0], x[1]);
}

Results funnelShift(const Expansion& x) {
  Builder& builder = x.builder;
  const bool isLeft = x.variant.opcode == Opcode::Shl;
  const unsigned width = x.type().laneBits();
  const auto uniform = uniformConstant(builder.function(), x[2]);
  const bool isRotation = x[0] == x[1] && std::has_single_bit(width);
  const Value kept = isLeft ? x[0] : x[1];
  if (builder.function()[x[2]].is(Opcode::Constant) || uniform || width == 1) {
    const unsigned amount = uniform.value_or(x.number(2)) % width;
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
