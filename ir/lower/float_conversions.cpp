// Conversions among floats, and between floats and integers of any width.
//
// Every expansion rounds once, so it gives what a single instruction would.
#include <string>

#include "tenon/ir/lower/expansions.h"
#include "tenon/ir/support/float_format.h"

namespace tenon {
namespace {

using enum Opcode;

struct FloatFormat {
  unsigned precision;  ///< The bits of the significand, the leading one included.
  unsigned stored;     ///< How many of them lie below the exponent: all of them on x87.
  unsigned bias;
};

FloatFormat formatOf(Type type) {
  const unsigned precision = precisionOf(type);
  const unsigned stored = type == kF80 ? precision : precision - 1;
  return {precision, stored, static_cast<unsigned>(lowMask(type.bits() - stored - 2))};
}

Value powerOfTwo(Lowering& b, Type type, unsigned exponent) {
  const ExactFloat number{.significand = WideInt(1, 1), .exponent = static_cast<int>(exponent)};
  return b.function().constant(type, encodeFloat(number, type).words());
}

Value unsignedThroughSigned(Lowering& b, Value x, Type to) {
  const unsigned bits = b.typeOf(x).bits();
  const auto convert = [&](Value value) { return b.convert(SignedToFloat, value, to); };
  if (to == kF80) {
    // Read as signed, a number with its top bit set is too small by exactly this.
    const Value wrap = b.bitAnd(b.fit(b.signOf(x), kI32), b.asInteger(powerOfTwo(b, kF32, bits)));
    const Value low = convert(x);
    return b.binary(FAdd, low, b.convert(FConvert, b.as(kF32, wrap), to));
  }
  if (precisionOf(to) >= bits / 2) {
    // Each half converts exactly, so only their sum rounds.
    const Value high = convert(b.lshr(x, bits / 2));
    const Value scaled = b.binary(FMul, high, powerOfTwo(b, to, bits / 2));
    return b.binary(FAdd, scaled, convert(b.bitAnd(x, lowMask(bits / 2))));
  }
  // Halve a number with its top bit set, keeping the lost bit where it still sways the rounding.
  const Value top = b.lshr(x, bits - 1);
  const Value lost = b.bitAnd(x, top);
  const Value halved = convert(b.bitOr(b.lshr(x, top), lost));
  return b.binary(FMul, halved, convert(b.add(top, 1)));
}

/// Converts the leading double word, with its last bit set if any later one is, and scales it.
Value hugeIntegerToFloat(Lowering& b, const Instruction& conversion) {
  const bool isSigned = conversion.is(SignedToFloat);
  const Value x = conversion.operands[0];
  const Type type = b.typeOf(x);
  const Value magnitude = isSigned ? b.bitXor(x, b.signOf(x)) : x;
  const Value zeros = b.fit(b.unary(LeadingZeros, magnitude), kI32);
  const Value excess =
      b.sub(b.constant(kI32, type.bits() + isSigned - b.doubleWord().bits()), zeros);
  const Value dropped = b.select(b.compare(Condition::Slt, excess, 0), b.constant(kI32, 0), excess);
  const Value shift = b.fit(dropped, type);
  const Value kept = b.binary(isSigned ? AShr : LShr, x, shift);
  const Value isInexact = b.compare(Condition::Ne, b.shl(kept, shift), x);
  const Value leading = b.withBitField(b.fit(kept, b.doubleWord()), 0, isInexact);
  return b.callLibrary(
      std::string("ldexp") + b.target.dialect.libmSuffix(conversion.type), conversion.type,
      {b.convert(conversion.opcode, leading, conversion.type), dropped}, call::kReadsOnly);
}

/// Shifts the significand by the exponent.
Value floatToHugeInteger(Lowering& b, Value x, Type to) {
  const FloatFormat format = formatOf(b.typeOf(x));
  const Value bits = b.asInteger(x);
  const unsigned width = b.typeOf(bits).bits();
  const Value exponent = b.bitAnd(b.bitField(bits, format.stored, kI32), 2 * format.bias + 1);
  const Value fraction = b.fit(b.fit(bits, Type::integer(format.precision - 1)), to);
  const Value significand = b.withBitField(fraction, format.precision - 1, b.constant(to, 1));
  const Value shift = b.sub(exponent, format.bias + format.precision - 1);
  const Value up = b.shl(significand, b.fit(shift, to));
  const Value down = b.lshr(significand, b.fit(b.negate(shift), to));
  const Value whole = b.select(b.compare(Condition::Slt, shift, 0), down, up);
  const Value magnitude =
      b.select(b.compare(Condition::Ult, exponent, format.bias), b.constant(to, 0), whole);
  return b.negateIf(magnitude, b.resize(b.bitField(bits, width - 1, kI1), to, Extension::Sign));
}

/// The subtraction is exact and there is one conversion, so no exception is raised in vain.
Value floatToUnsignedThroughSigned(Lowering& b, Value x, Type to) {
  const Type from = b.typeOf(x);
  const Value limit = powerOfTwo(b, from, to.bits() - 1);
  const Value isLarge = b.compare(FloatCondition::Oge, x, limit);
  const Value reduced = b.binary(FSub, x, b.select(isLarge, limit, b.function().constant(from, 0)));
  const Value top = b.shl(b.fit(isLarge, to), to.bits() - 1);
  return b.bitXor(b.convert(FloatToSigned, reduced, to), top);
}

constexpr FloatFormat kHalf{11, 10, 15};
constexpr int kHalfInfinity = 0x7C00;
constexpr int kHalfSign = 0x8000;

/// Lines the bits up with an f32's. A product then corrects the bias, and normalises.
Value halfToSingle(Lowering& b, Value x) {
  const FloatFormat single = formatOf(kF32);
  const Value bits = b.fit(b.asInteger(x), kI32);
  const Value magnitude = b.bitAnd(bits, kHalfSign - 1);
  const Value aligned = b.shl(magnitude, single.stored - kHalf.stored);
  const Value finite =
      b.binary(FMul, b.as(kF32, aligned), powerOfTwo(b, kF32, single.bias - kHalf.bias));
  const Value special = b.bitOr(aligned, 0xFF << single.stored);
  const Value ordinary = b.asInteger(finite);
  const Value size =
      b.select(b.compare(Condition::Ult, magnitude, kHalfInfinity), ordinary, special);
  return b.as(kF32, b.bitOr(size, b.shl(b.bitAnd(bits, kHalfSign), 16)));
}

/// Adds a power of two so large that the last place of the sum is that of the f16.
Value floatToHalf(Lowering& b, Value x) {
  const Type type = b.typeOf(x), integer = Type::integer(type.bits());
  const FloatFormat format = formatOf(type);
  const Value overflow = powerOfTwo(b, type, kHalf.bias + 1), size = b.unary(FAbs, x);
  // A directed rounding goes by the sign, and may take a huge number to the largest finite one.
  const bool mayBeDirected = b.function().isStrictFloat;
  const auto signedLikeX = [&](Value magnitude) {
    if (!mayBeDirected) return magnitude;
    const Value sign = b.bitXor(b.asInteger(x), b.asInteger(size));
    return b.as(type, b.bitOr(b.asInteger(magnitude), sign));
  };
  Value limit = overflow;
  if (mayBeDirected) {
    const Value isFinite = b.compare(
        Condition::Ne, b.bitField(b.asInteger(size), format.stored, kI32), 2 * format.bias + 1);
    limit = b.as(type, b.sub(b.asInteger(overflow), b.fit(isFinite, integer)));
  }
  const Value clamped = b.select(b.compare(FloatCondition::Olt, size, limit), size, limit);
  const Value least = b.constant(kI32, format.bias - kHalf.bias + 1);
  const Value own = b.bitField(b.asInteger(clamped), format.stored, kI32);
  const Value exponent = b.select(b.compare(Condition::Ult, own, least), least, own);
  const Value power =
      b.shl(b.fit(b.add(exponent, format.stored - kHalf.stored), integer), format.stored);
  const Value addend = signedLikeX(clamped);
  const Value units = b.asInteger(b.binary(FAdd, addend, signedLikeX(b.as(type, power))));
  const Value significand = b.bitAnd(b.fit(units, kI32), lowMask(kHalf.precision + 1));
  const Value finite = b.add(b.shl(b.sub(exponent, least), kHalf.stored), significand);
  const Value magnitude =
      b.select(b.compare(FloatCondition::Uno, x, x),
               b.constant(kI32, kHalfInfinity | 1 << (kHalf.stored - 1)), finite);
  const Value sign = b.bitAnd(b.bitField(b.asInteger(x), type.bits() - 16, kI16), kHalfSign);
  return b.as(kF16, b.bitOr(b.fit(magnitude, kI16), sign));
}

}  // namespace

Value expandFloatResize(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type from = b.typeOf(x);
  const Type to = instruction.type;
  if (from == kF16 && to != kF32) {
    // Straight to libgcc's helper for f32 if need be, so that folding cannot join the two steps.
    const Instruction toSingle{FConvert, 0, kF32, {x}};
    const Value single =
        b.selects(toSingle, from) ? b.emit(toSingle) : expandFloatResize(b, toSingle);
    return b.emitUnfolded({FConvert, 0, to, {single}});
  }
  if (!b.target.hasHalfHelpers && from == kF16) return halfToSingle(b, x);
  if (!b.target.hasHalfHelpers && to == kF16) return floatToHalf(b, x);
  const std::string operation = to.bits() > from.bits() ? "__extend" : "__trunc";
  return b.callHelperFor(instruction, operation + modeName(from) + modeName(to) + "2");
}

Value expandIntegerToFloat(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type from = b.typeOf(x);
  const Type to = instruction.type;
  const bool isSigned = instruction.is(SignedToFloat);
  // Whatever an f32 does not hold exactly is too large for an f16 anyway.
  if (to == kF16) return b.convert(FConvert, b.convert(instruction.opcode, x, kF32), to);

  Type wide = b.wholeInteger(from.bits());
  if (wide == from && from.bits() < b.word.bits() && b.selects(SignedToFloat, to, b.word)) {
    wide = b.word;
  }
  if (wide != from) {
    const Value extended = b.resize(x, wide, isSigned ? Extension::Sign : Extension::Zero);
    return b.emitUnfolded({SignedToFloat, 0, to, {extended}});
  }
  if (!isSigned && b.selects(SignedToFloat, to, from)) return unsignedThroughSigned(b, x, to);
  if (from.bits() > b.doubleWord().bits()) return hugeIntegerToFloat(b, instruction);
  const std::string operation = isSigned ? "__float" : "__floatun";
  return b.callHelperFor(instruction, operation + modeName(from) + modeName(to));
}

Value expandFloatToInteger(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type from = b.typeOf(x);
  const Type to = instruction.type;
  const bool isSigned = instruction.is(FloatToSigned);
  if (from == kF16) {
    return b.emitUnfolded({instruction.opcode, 0, to, {b.convert(FConvert, x, kF32)}});
  }

  Type wide = b.wholeInteger(to.bits());
  if (wide == to && to.bits() < b.word.bits() && b.selects(FloatToSigned, b.word, from)) {
    wide = b.word;
  }
  if (wide != to) return b.fit(b.convert(FloatToSigned, x, wide), to);
  if (!isSigned && b.selects(FloatToSigned, to, from)) {
    return floatToUnsignedThroughSigned(b, x, to);
  }
  if (to.bits() > b.doubleWord().bits()) return floatToHugeInteger(b, x, to);
  const std::string operation = isSigned ? "__fix" : "__fixuns";
  return b.callHelperFor(instruction, operation + modeName(from) + modeName(to));
}

}  // namespace tenon
