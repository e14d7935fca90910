#include "tenon/ir/derived_operations.h"

#include <algorithm>
#include <vector>

namespace tenon {
namespace {

Value greatestSigned(Builder& builder, Type type) {
  const unsigned bits = type.laneBits() - 1;
  if (bits < 64) return builder.function().constant(type, lowMask(bits));
  std::vector<uint64_t> words(bits / 64, UINT64_MAX);
  words.push_back(lowMask(bits % 64));
  return builder.function().constant(type, words);
}

std::pair<Value, Value> multiplyWithOverflow(Builder& builder, bool isSigned, Value x, Value y) {
  const Type type = builder.typeOf(x);
  if (type == builder.function().pointerType()) {
    const Value low = builder.binary(Opcode::Mul, x, y);
    const Value high = builder.binary(isSigned ? Opcode::SMulHigh : Opcode::UMulHigh, x, y);
    const Value harmless =
        isSigned ? builder.binary(Opcode::AShr, low, type.bits() - 1) : builder.constant(type, 0);
    return {low, builder.compare(Condition::Ne, high, harmless)};
  }
  if (2 * type.bits() > Type::kMaxIntegerBits)
    throw builder.function().error("the full product of these integers is wider than any type");
  const Type wide =
      Type::integer(std::clamp(std::bit_ceil(2 * type.bits()), 32U, Type::kMaxIntegerBits));
  const auto widen = [&](Value value) {
    return builder.resize(value, wide, isSigned ? Extension::Sign : Extension::Zero);
  };
  const Value left = widen(x);
  const Value exact = builder.binary(Opcode::Mul, left, widen(y));
  const Value low = builder.convert(Opcode::Truncate, exact, type);
  return {low, builder.compare(Condition::Ne, exact, widen(low))};
}

}  // namespace

std::pair<Value, Value> withOverflow(Builder& builder, Opcode opcode, bool isSigned, Value x,
                                     Value y) {
  using enum Condition;
  if (opcode == Opcode::Mul) return multiplyWithOverflow(builder, isSigned, x, y);
  const Value result = builder.binary(opcode, x, y);
  if (opcode == Opcode::Shl) {
    const Value back = builder.binary(isSigned ? Opcode::AShr : Opcode::LShr, result, y);
    return {result, builder.compare(Ne, back, x)};
  }
  const bool adds = opcode == Opcode::Add;
  if (!isSigned)
    return {result, adds ? builder.compare(Ult, result, x) : builder.compare(Ult, x, y)};
  // The sign changed, though the second operand pushed away from zero.
  const Value changed = builder.binary(Opcode::Xor, result, x);
  const Value pushed = builder.binary(Opcode::Xor, adds ? result : x, y);
  return {result, builder.compare(Slt, builder.binary(Opcode::And, changed, pushed), 0)};
}

Value saturated(Builder& builder, Opcode opcode, bool isSigned, Value x, Value y) {
  const Type type = builder.typeOf(x);
  const auto [wrapped, overflowed] = withOverflow(builder, opcode, isSigned, x, y);
  if (!isSigned)
    return builder.select(overflowed, builder.constant(type, opcode == Opcode::Sub ? 0 : -1),
                          wrapped);
  const Value greatest = greatestSigned(builder, type);
  const Value sign = builder.binary(Opcode::AShr, x, type.laneBits() - 1);
  return builder.select(overflowed, builder.binary(Opcode::Xor, sign, greatest), wrapped);
}

Value derive(Builder& builder, Opcode opcode, Value x, Value y) {
  using enum Opcode;
  const auto firstIf = [&](Condition wins) {
    return builder.select(builder.compare(wins, x, y), x, y);
  };
  switch (opcode) {
    case SMin: return firstIf(Condition::Slt);
    case SMax: return firstIf(Condition::Sgt);
    case UMin: return firstIf(Condition::Ult);
    case UMax: return firstIf(Condition::Ugt);
    case Abs: {
      const Value negation = builder.binary(Sub, builder.constant(builder.typeOf(x), 0), x);
      return builder.select(builder.compare(Condition::Slt, x, 0), negation, x);
    }
    default:
      return saturated(builder, opcode == SAddSat || opcode == UAddSat ? Add : Sub,
                       opcode == SAddSat || opcode == SSubSat, x, y);
  }
}

}  // namespace tenon
