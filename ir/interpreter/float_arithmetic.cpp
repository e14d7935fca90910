// IEEE 754 arithmetic for every format, the same on every host: each operation is done exactly on
// wide integers, and then rounded once. Every NaN that it makes is the positive quiet one.
#include <algorithm>

#include "tenon/ir/interpreter/arithmetic.h"
#include "tenon/ir/support/float_format.h"

namespace tenon {
namespace {

using Kind = ExactFloat::Kind;

/// A quotient or a root gets at least this many bits, and its lowest is set if it is inexact.
constexpr unsigned kWorkingBits = 128;

bool isNaN(const ExactFloat& x) { return x.kind == Kind::NaN; }
bool isInfinite(const ExactFloat& x) { return x.kind == Kind::Infinite; }
bool isZero(const ExactFloat& x) { return x.kind == Kind::Finite && x.significand.isZero(); }

ExactFloat negate(ExactFloat x) {
  x.isNegative = !x.isNegative;
  return x;
}

ExactFloat add(const ExactFloat& a, const ExactFloat& b) {
  if (isNaN(a) || isNaN(b)) return {Kind::NaN};
  if (isInfinite(a) && isInfinite(b) && a.isNegative != b.isNegative) return {Kind::NaN};
  if (isInfinite(a) || isInfinite(b)) return isInfinite(a) ? a : b;
  const int exponent = std::min(a.exponent, b.exponent);
  const unsigned width = std::max(a.significand.width(), b.significand.width()) +
                         std::abs(a.exponent - b.exponent) + 2;
  const auto aligned = [&](const ExactFloat& x) {
    const WideInt magnitude = x.significand.zeroExtended(width) << (x.exponent - exponent);
    return x.isNegative ? -magnitude : magnitude;
  };
  const WideInt sum = aligned(a) + aligned(b);
  return {Kind::Finite, sum.isNegative() || (a.isNegative && b.isNegative), sum.magnitude(),
          exponent};
}

ExactFloat multiply(const ExactFloat& a, const ExactFloat& b) {
  const bool isNegative = a.isNegative != b.isNegative;
  if (isNaN(a) || isNaN(b)) return {Kind::NaN};
  if (isInfinite(a) || isInfinite(b)) {
    return isZero(a) || isZero(b) ? ExactFloat{Kind::NaN} : ExactFloat{Kind::Infinite, isNegative};
  }
  const unsigned width = a.significand.width() + b.significand.width();
  return {Kind::Finite, isNegative,
          a.significand.zeroExtended(width) * b.significand.zeroExtended(width),
          a.exponent + b.exponent};
}

ExactFloat divide(const ExactFloat& a, const ExactFloat& b) {
  const bool isNegative = a.isNegative != b.isNegative;
  if (isNaN(a) || isNaN(b) || (isInfinite(a) && isInfinite(b)) || (isZero(a) && isZero(b))) {
    return {Kind::NaN};
  }
  if (isInfinite(a) || isZero(b)) return {Kind::Infinite, isNegative};
  if (isInfinite(b)) return {Kind::Finite, isNegative};
  const unsigned shift = kWorkingBits + b.significand.significantBits();
  const unsigned width = a.significand.width() + shift;
  const WideInt dividend = a.significand.zeroExtended(width) << shift;
  const WideInt divisor = b.significand.zeroExtended(width);
  WideInt quotient = dividend / divisor;
  if (quotient * divisor != dividend) quotient.setBit(0);
  return {Kind::Finite, isNegative, quotient, a.exponent - b.exponent - static_cast<int>(shift)};
}

ExactFloat squareRoot(const ExactFloat& x) {
  if (isNaN(x) || (x.isNegative && !isZero(x))) return {Kind::NaN};
  if (isZero(x) || isInfinite(x)) return x;
  const int shift = 2 * kWorkingBits + (x.exponent & 1);
  const unsigned width = x.significand.width() + shift + 2;
  const WideInt square = x.significand.zeroExtended(width) << shift;
  WideInt root(width);
  for (unsigned place = (square.significantBits() + 1) / 2; place-- > 0;) {
    WideInt larger = root;
    larger.setBit(place);
    if (!(square < larger * larger)) root = larger;
  }
  if (root * root != square) root.setBit(0);
  return {Kind::Finite, false, root, (x.exponent - shift) / 2};
}

ExactFloat roundToWhole(const ExactFloat& x, Rounding mode) {
  if (isNaN(x)) return {Kind::NaN};
  if (isInfinite(x) || isZero(x) || x.exponent >= 0) return x;
  const unsigned places = -x.exponent;
  const WideInt whole = x.significand >> places;
  const bool hasHalf = x.significand.bit(places - 1);
  const bool hasRest = x.significand.trailingZeros() < places - 1;
  bool grows = false;
  switch (mode) {
    case Rounding::Down: grows = x.isNegative && (hasHalf || hasRest); break;
    case Rounding::Up: grows = !x.isNegative && (hasHalf || hasRest); break;
    case Rounding::TowardZero: break;
    case Rounding::NearestAway: grows = hasHalf; break;
    case Rounding::NearestEven:
    case Rounding::Exact:
    case Rounding::Current: grows = hasHalf && (hasRest || whole.bit(0)); break;
  }
  return {Kind::Finite, x.isNegative, whole + WideInt(whole.width(), grows), 0};
}

std::optional<WideInt> toInteger(const ExactFloat& x, unsigned width, bool isSigned) {
  if (x.kind != Kind::Finite) return std::nullopt;
  const ExactFloat whole = roundToWhole(x, Rounding::TowardZero);
  if (isZero(whole)) return WideInt(width);
  if (whole.significand.significantBits() + whole.exponent > width) return std::nullopt;
  const WideInt magnitude = whole.significand.zeroExtended(width) << whole.exponent;
  WideInt value = x.isNegative ? -magnitude : magnitude;
  if (isSigned ? value.isNegative() != x.isNegative : x.isNegative) return std::nullopt;
  return value;
}

bool holds(FloatCondition condition, const ExactFloat& a, const ExactFloat& b) {
  const ExactFloat difference = add(a, negate(b));
  FloatCondition outcome = difference.isNegative ? FloatCondition::Olt : FloatCondition::Ogt;
  // Equal infinities have no difference.
  if (isZero(difference) || isNaN(difference)) outcome = FloatCondition::Oeq;
  if (isNaN(a) || isNaN(b)) outcome = FloatCondition::Uno;
  return (static_cast<unsigned>(condition) & static_cast<unsigned>(outcome)) != 0;
}

}  // namespace

std::optional<WideInt> computeFloat(const Instruction& instruction, Type from,
                                    std::span<const WideInt> operands, bool fusesMultiplyAdd) {
  const Type type = instruction.type;
  const WideInt& first = operands[0];
  const auto number = [&](size_t index) { return decodeFloat(operands[index], from); };
  const auto rounded = [&](const ExactFloat& x) { return encodeFloat(x, type); };
  const auto signBit = [&] { return WideInt(type.bits(), 1) << (type.bits() - 1); };
  switch (instruction.opcode) {
    using enum Opcode;
    case Bitcast: return first;
    case FMin:
    case FMax: {
      const auto loses = instruction.is(FMin) ? FloatCondition::Ogt : FloatCondition::Olt;
      return operands[isNaN(number(0)) || holds(loses, number(0), number(1))];
    }
    case FloatHalf: return (first >> instruction.detail * type.bits()).zeroExtended(type.bits());
    case JoinHalves:
      return first.zeroExtended(type.bits()) | operands[1].zeroExtended(type.bits()) << from.bits();
    case FNeg: return first ^ signBit();
    case FAbs: return first & ~signBit();
    case FAdd: return rounded(add(number(0), number(1)));
    case FSub: return rounded(add(number(0), negate(number(1))));
    case FMul: return rounded(multiply(number(0), number(1)));
    case FDiv: return rounded(divide(number(0), number(1)));
    case FMulAdd: {
      const ExactFloat product = multiply(number(0), number(1));
      const bool fuses = fusesMultiplyAdd || instruction.detail == kFused;
      return rounded(add(fuses ? product : decodeFloat(rounded(product), type), number(2)));
    }
    case FSqrt: return rounded(squareRoot(number(0)));
    case FRound: return rounded(roundToWhole(number(0), static_cast<Rounding>(instruction.detail)));
    case FCompare: return WideInt(1, holds(instruction.floatCondition(), number(0), number(1)));
    case FConvert: return rounded(isNaN(number(0)) ? ExactFloat{Kind::NaN} : number(0));
    case SignedToFloat: return rounded({Kind::Finite, first.isNegative(), first.magnitude()});
    case UnsignedToFloat: return rounded({Kind::Finite, false, first});
    case FloatToSigned:
    case FloatToUnsigned: return toInteger(number(0), type.bits(), instruction.is(FloatToSigned));
    default: throw Error("the operation does not apply to floats");
  }
}

}  // namespace tenon
