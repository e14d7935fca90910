// The floating-point intrinsics that have no opcode.

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "tenon/frontends/llvm/translate/expansions.h"
#include "tenon/frontends/llvm/translate/lanes.h"
#include "tenon/frontends/llvm/translate/operations.h"
#include "tenon/ir/support/float_format.h"

namespace tenon::ll {

Value callLibm(Builder& builder, std::string_view name, Type result,
               std::span<const Value> arguments, uint8_t flags) {
  const Type type = builder.typeOf(arguments[0]);
  // libm has no half precision. Double is wide enough that rounding twice does no harm.
  const auto widened = [](Type one) { return one == kF16 ? kF64 : one; };
  std::vector<Value> passed(arguments.begin(), arguments.end());
  for (Value& value : passed) {
    value = builder.convert(Opcode::FConvert, value, widened(builder.typeOf(value)));
  }
  const char* suffix = builder.function().module->dialect.libmSuffix(type);
  const Value value = builder.callRuntime(fmt::format("{}{}", name, suffix),
                                          std::array{widened(result)}, passed, flags);
  return builder.convert(Opcode::FConvert, value, result);
}

namespace expansion {
namespace {

/// How many bits lie below the exponent.
unsigned significandBits(Type type) { return precisionOf(type) - (type != kF80); }

Value hasSignBit(const Expansion& x, Value value) {
  return x.builder.compare(Condition::Slt, x.builder.asIntegers(value), 0);
}

Value lookUpTwoBits(Builder& builder, int table, Value index) {
  const Value shift = builder.binary(Opcode::Shl, index, 1);
  return builder.binary(Opcode::And,
                        builder.binary(Opcode::LShr, builder.constant(kI32, table), shift), 3);
}

/// Whether this module is the libm that has `name`. That function may be written with the
/// intrinsic, which is an instruction to other compilers, and must not call itself.
bool definesInLibm(const Expansion& x, std::string_view name) {
  Module& module = *x.builder.function().module;
  const char* suffix = x.dialect().libmSuffix(x.type());
  return module.symbols[module.runtimeSymbol(fmt::format("{}{}", name, suffix))].isDefined;
}

}  // namespace

Results libm(const Expansion& x) {
  const std::string_view name = x.variant.function ? x.variant.function : x.name;
  std::vector<Value> arguments(x.call.arguments.begin(), x.call.arguments.end());
  for (Value& value : arguments) {
    if (x.builder.typeOf(value).isInteger()) value = x.builder.resize(value, kI32, Extension::Sign);
  }
  if (x.result().isFloat()) {
    return callLibm(x.builder, name, x.result(), arguments);
  }
  const Type returned = name.starts_with("ll") ? kI64 : x.pointer();
  const Value value = callLibm(x.builder, name, returned, arguments);
  return x.builder.resize(value, x.result(), Extension::Sign);
}

Results minOrMaxNumber(const Expansion& x) {
  if (x.type().isVector()) return x.builder.binary(x.variant.opcode, x[0], x[1]);
  if (!definesInLibm(x, x.variant.function)) return libm(x);
  const auto beats = x.variant.opcode == Opcode::FMin ? FloatCondition::Olt : FloatCondition::Ogt;
  return minimumOrMaximum({x.builder, x.call, x.name, {.detail = static_cast<uint8_t>(beats)}});
}

Results roundByLibm(const Expansion& x) {
  if (!definesInLibm(x, x.name)) return libm(x);
  const Value rounded = x.builder.unary(Opcode::FRound, x[0], x.variant.detail);
  if (x.result().isFloat()) return rounded;
  return x.builder.convert(Opcode::FloatToSigned, rounded, x.result());
}

Results integerPower(const Expansion& x) {
  const Type type = x.type() == kF16 ? kF32 : x.type();
  const char* name = type == kF32   ? "__powisf2"
                     : type == kF64 ? "__powidf2"
                     : type == kF80 ? "__powixf2"
                                    : "__powitf2";
  const Value power = x.builder.callRuntime(name, type,
                                            {x.builder.convert(Opcode::FConvert, x[0], type),
                                             x.builder.resize(x[1], kI32, Extension::Sign)},
                                            call::kReadsOnly);
  return x.builder.convert(Opcode::FConvert, power, x.type());
}

Results splitByLibm(const Expansion& x) {
  Builder& builder = x.builder;
  const Type second = x.call.results[1];
  const Type stored = second.isInteger() ? kI32 : second == kF16 ? kF64 : second;
  const unsigned bytes = std::bit_ceil(stored.bytes());
  const Value slot = builder.local(bytes, bytes);
  const Value first = callLibm(builder, x.name, x.type(), std::array{x[0], slot}, 0);
  const Value loaded = builder.load(stored, slot, 0, aligned(bytes));
  return {first, second.isInteger() ? builder.resize(loaded, second, Extension::Sign)
                                    : builder.convert(Opcode::FConvert, loaded, second)};
}

Results sineAndCosine(const Expansion& x) {
  return {callLibm(x.builder, "sin", x.type(), x.call.arguments),
          callLibm(x.builder, "cos", x.type(), x.call.arguments)};
}

Results copySign(const Expansion& x) {
  Builder& builder = x.builder;
  const unsigned sign = x.type().laneBits() - 1;
  const Type bits = x.type().withIntegerLanes();
  const Value magnitude =
      builder.binary(Opcode::And, builder.asIntegers(x[0]), x.mask(bits, 0, sign));
  const Value signBit =
      builder.binary(Opcode::And, builder.asIntegers(x[1]), x.mask(bits, sign, sign + 1));
  return builder.convert(Opcode::Bitcast, builder.binary(Opcode::Or, magnitude, signBit), x.type());
}

Results minimumOrMaximum(const Expansion& x) {
  Builder& builder = x.builder;
  const auto beats = static_cast<FloatCondition>(x.variant.detail);
  // Equal operands may be zeros of different signs.
  const Value firstIsNegative = hasSignBit(x, x[0]);
  const Value ofEqual = beats == FloatCondition::Olt ? builder.select(firstIsNegative, x[0], x[1])
                                                     : builder.select(firstIsNegative, x[1], x[0]);
  Value chosen = builder.select(builder.compare(beats, x[0], x[1]), x[0], x[1]);
  chosen = builder.select(builder.compare(FloatCondition::Oeq, x[0], x[1]), ofEqual, chosen);
  if (x.name.ends_with("num")) {
    return builder.select(builder.compare(FloatCondition::Uno, x[1], x[1]), x[0], chosen);
  }
  const Value notANumber = builder.binary(Opcode::FAdd, x[0], x[1]);
  return builder.select(builder.compare(FloatCondition::Uno, x[0], x[1]), notANumber, chosen);
}

Results isOfFloatClass(const Expansion& x) {
  Builder& builder = x.builder;
  const Type type = Type::integer(x.type().bits());
  const unsigned sign = type.bits() - 1;
  const unsigned exponent = significandBits(x.type());
  // x87 stores the leading one of the significand.
  const unsigned fraction = x.type() == kF80 ? exponent - 1 : exponent;
  const Value bits = builder.asIntegers(x[0]);
  const Value magnitude = builder.binary(Opcode::And, bits, x.mask(type, 0, sign));
  const Value infinity = x.mask(type, fraction, sign);

  // The classes by rising magnitude: each one's bit in the test for either sign, and what puts a
  // magnitude in it or above it.
  struct Class {
    uint8_t ifNegative, ifPositive;
    Condition condition;
    Value bound;
  };
  const std::array<Class, 6> classes{{
      {5, 6, Condition::Uge, builder.constant(type, 0)},
      {4, 7, Condition::Ne, builder.constant(type, 0)},
      {3, 8, Condition::Uge, x.mask(type, exponent, exponent + 1)},
      {2, 9, Condition::Uge, infinity},
      {0, 0, Condition::Ugt, infinity},
      {1, 1, Condition::Uge, x.mask(type, fraction - 1, sign)},
  }};
  const auto test = [&](uint8_t Class::* bit) {
    // The answer flips at each bound where it differs from the class below.
    bool below = (x.number(1) >> classes[0].*bit & 1) != 0;
    Value answer = builder.constant(kI1, below);
    for (const Class& one : std::span(classes).subspan(1)) {
      const bool wanted = (x.number(1) >> one.*bit & 1) != 0;
      if (wanted == below) continue;
      below = wanted;
      answer =
          builder.binary(Opcode::Xor, answer, builder.compare(one.condition, magnitude, one.bound));
    }
    return answer;
  };
  const Value ifPositive = test(&Class::ifPositive);
  for (const Class& one : classes) {
    if ((x.number(1) >> one.ifNegative ^ x.number(1) >> one.ifPositive) & 1) {
      const Value ifNegative = test(&Class::ifNegative);
      return builder.select(hasSignBit(x, x[0]), ifNegative, ifPositive);
    }
  }
  return ifPositive;
}

Results saturatingToInteger(const Expansion& x) {
  Builder& builder = x.builder;
  const Type type = x.result();
  const unsigned top = x.isSigned() ? type.bits() - 1 : type.bits();
  // 2^top, built from its bits; infinity if the format ends below it.
  const unsigned exponentAt = significandBits(x.type());
  const uint64_t allOnes = lowMask(x.type().bits() - 1 - exponentAt);
  const uint64_t exponent = std::min(allOnes / 2 + top, allOnes);
  std::array<uint64_t, 2> words{x.type() == kF80 ? 1ULL << 63 : 0};
  words[exponentAt / 64] |= exponent << exponentAt % 64;
  const Value limit = builder.function().constant(x.type(), words);

  const Value floor =
      x.isSigned() ? builder.unary(Opcode::FNeg, limit) : builder.function().constant(x.type(), 0);
  Value value =
      builder.convert(x.isSigned() ? Opcode::FloatToSigned : Opcode::FloatToUnsigned, x[0], type);
  value = builder.select(builder.compare(FloatCondition::Oge, x[0], limit), x.mask(type, 0, top),
                         value);
  value = builder.select(builder.compare(FloatCondition::Ole, x[0], floor),
                         x.mask(type, top, type.bits()), value);
  return builder.select(builder.compare(FloatCondition::Uno, x[0], x[0]), builder.constant(type, 0),
                        value);
}

Results roundingMode(const Expansion& x) {
  const CDialect::RoundingField& field = x.dialect().rounding;
  int table = 0;
  for (size_t i = 0; i < field.meanings.size(); ++i) table |= field.meanings[i] << 2 * i;
  Builder& builder = x.builder;
  const Value mode = builder.callRuntime("fegetround", kI32, {}, call::kReadsOnly);
  const Value bits = builder.binary(Opcode::LShr, mode, field.shift);
  return builder.resize(lookUpTwoBits(builder, table, bits), x.result(), Extension::Zero);
}

Results setRoundingMode(const Expansion& x) {
  const CDialect::RoundingField& field = x.dialect().rounding;
  int table = 0;
  for (int i = 0; i < int(field.meanings.size()); ++i) table |= i << 2 * field.meanings[i];
  Builder& builder = x.builder;
  const Value bits = lookUpTwoBits(builder, table, builder.resize(x[0], kI32, Extension::Zero));
  builder.callRuntime("fesetround", kVoid, {builder.binary(Opcode::Shl, bits, field.shift)});
  return {};
}

/// Whether FCompare raises "invalid" for a quiet NaN depends on the target and on the condition.
/// Only its test for NaNs is quiet everywhere, so where exceptions show, the rest never sees one.
Results compareFloats(const Expansion& x) {
  using enum FloatCondition;
  Builder& builder = x.builder;
  const auto condition = FloatCondition(std::ranges::find(kFloatConditionNames, x.call.metadata) -
                                        kFloatConditionNames);
  if (!x.call.showsExceptions) return builder.compare(condition, x[0], x[1]);
  const Value isUnordered = builder.compare(Uno, x[0], x[1]);
  const auto unlessUnordered = [&](Value value, uint64_t bits) {
    return builder.select(isUnordered, builder.function().constant(builder.typeOf(value), bits),
                          value);
  };
  if (x.variant.detail == kSignaling) {
    constexpr uint32_t kInfinity = 0x7F800000;
    const Value zero = builder.function().constant(kF32, 0);
    const Value hidden = builder.unary(Opcode::Opaque, zero);
    builder.unary(Opcode::Opaque,
                  builder.binary(Opcode::FMul, unlessUnordered(zero, kInfinity), hidden));
  }
  const Value left = unlessUnordered(x[0], 0);
  return unlessUnordered(builder.compare(condition, left, unlessUnordered(x[1], 0)),
                         condition >= Uno);
}

/// A product quiets a signaling NaN, and flushes a subnormal number where the mode says so.
Results canonicalize(const Expansion& x) {
  const Value one = x.builder.convert(Opcode::SignedToFloat, x.builder.constant(kI32, 1), x.type());
  return x.builder.binary(Opcode::FMul, x[0], x.builder.unary(Opcode::Opaque, one));
}

}  // namespace expansion
}  // namespace tenon::ll
