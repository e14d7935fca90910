#include "tenon/ir/support/float_format.h"

#include <algorithm>

namespace tenon {
namespace {

struct Format {
  explicit Format(Type type)
      : width(type.bits()),
        precision(precisionOf(type)),
        fractionBits(type == kF80 ? precision : precision - 1),  // x87 stores the leading one.
        specialExponent((1 << (width - 1 - fractionBits)) - 1),
        lowestPlace(2 - specialExponent / 2 - static_cast<int>(precision)) {}

  WideInt fractionOf(const WideInt& bits) const {
    return bits.zeroExtended(fractionBits).zeroExtended(width);
  }
  WideInt power(unsigned place) const { return WideInt(width, 1) << place; }

  unsigned width;
  unsigned precision;
  unsigned fractionBits;
  int specialExponent;  ///< The stored exponent of infinities and NaNs.
  int lowestPlace;      ///< The smallest subnormal number is two to this power.
};

/// `value / 2^amount`, rounded to even.
WideInt shiftAndRound(const WideInt& value, int amount, unsigned width) {
  if (amount <= 0) return value.zeroExtended(width) << -amount;
  const unsigned half = amount - 1;
  const bool roundsUp = value.bit(half) && (value.trailingZeros() < half || value.bit(amount));
  return (value >> amount).zeroExtended(width) + WideInt(width, roundsUp);
}

}  // namespace

unsigned precisionOf(Type type) {
  switch (type.bits()) {
    case 16: return 11;
    case 32: return 24;
    case 64: return 53;
    case 80: return 64;
    default: return 113;
  }
}

WideInt encodeFloat(const ExactFloat& number, Type type) {
  const Format format(type);
  const unsigned leading = format.precision - 1;
  WideInt significand = format.power(leading);
  int stored = format.specialExponent;
  if (number.kind == ExactFloat::Kind::NaN) significand.setBit(leading - 1);
  if (number.kind == ExactFloat::Kind::Finite) {
    const int top = number.exponent + static_cast<int>(number.significand.significantBits());
    int place = std::max(top - static_cast<int>(format.precision), format.lowestPlace);
    WideInt rounded = shiftAndRound(number.significand, place - number.exponent, format.width);
    if (rounded.bit(format.precision)) {
      rounded = rounded >> 1;
      ++place;
    }
    const int exponent = rounded.bit(leading) ? place - format.lowestPlace + 1 : 0;
    if (exponent < format.specialExponent) {
      significand = rounded;
      stored = exponent;
    }
  }
  WideInt bits = format.fractionOf(significand) | WideInt(format.width, stored)
                                                      << format.fractionBits;
  if (number.isNegative) bits.setBit(format.width - 1);
  return bits;
}

ExactFloat decodeFloat(const WideInt& bits, Type type) {
  const Format format(type);
  const int stored = static_cast<int>((bits >> format.fractionBits).low()) & format.specialExponent;
  ExactFloat number{.isNegative = bits.isNegative(), .significand = format.fractionOf(bits)};
  if (stored == format.specialExponent) {
    const bool hasPayload = !bits.zeroExtended(format.precision - 1).isZero();
    number.kind = hasPayload ? ExactFloat::Kind::NaN : ExactFloat::Kind::Infinite;
  } else if (stored != 0) {
    number.significand.setBit(format.precision - 1);
  }
  number.exponent = format.lowestPlace + std::max(stored - 1, 0);
  return number;
}

}  // namespace tenon
