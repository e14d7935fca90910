// Divisions and remainders: by a constant with a multiplication, else in libgcc or with a loop.
//
// Following Granlund and Montgomery ("Division by invariant integers using multiplication"),
// x / d is (x * m) >> (w + s), where m is 2^(w + s) / d rounded up, w is the width of x, and s is
// the least shift at which the rounding error cannot reach the quotient.
#include <algorithm>
#include <string>

#include "tenon/ir/lower/expansions.h"
#include "tenon/ir/support/uint128.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace {

using enum Opcode;

/// Holds the divisors and multipliers of every type of up to 128 bits.
using Number = Uint128;
constexpr unsigned kNumberBits = 128;

Number maskOf(unsigned bits) { return ~Number{0} >> (kNumberBits - bits); }

unsigned trailingZeros(Number number) {
  const auto low = static_cast<uint64_t>(number);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(uint64_t(number >> 64));
}

bool isPowerOfTwo(Number number) { return (number & (number - 1)) == 0; }

/// Zero unless `value` is a constant that a Number holds.
Number numberOf(const Function& function, Value value) {
  if (function[value].is(Constant)) return function[value].bits();
  if (function.typeOf(value).isVector()) return uniformConstant(function, value).value_or(0);
  if (!function[value].is(WideConstant) || function.typeOf(value).bits() > kNumberBits) return 0;
  return Number{function.words(value)[1]} << 64 | function.words(value)[0];
}

Value constantOf(Lowering& b, Type type, Number number) {
  if (type.isVector()) return b.function().constant(type, uint64_t(number));
  return b.function().constant(type, std::array{uint64_t(number), uint64_t(number >> 64)});
}

bool isSignedDivision(const Instruction& division) {
  return division.is(SDiv) || division.is(SRem);
}
bool isRemainder(const Instruction& division) { return division.is(SRem) || division.is(URem); }

struct Reciprocal {
  Number multiplier;  ///< Its low `width` bits.
  unsigned shift;
  bool overflows;  ///< The multiplier has one more bit, which is set.
};

/// For dividends below 2^`significant`. `divisor` is no power of two, and is below 2^(width - 1).
Reciprocal reciprocalOf(Number divisor, unsigned width, unsigned significant) {
  Number quotient = maskOf(width) / divisor;
  Number remainder = maskOf(width) % divisor + 1;
  for (unsigned shift = 0;; ++shift) {
    const unsigned slack = width - significant + shift;
    if (slack >= kNumberBits || divisor - remainder <= Number{1} << slack) {
      return {(quotient + 1) & maskOf(width), shift, Number{1} << shift > divisor};
    }
    quotient *= 2;
    remainder *= 2;
    if (remainder >= divisor) {
      remainder -= divisor;
      ++quotient;
    }
  }
}

/// How many low bits of `value` may be set, as far as its own instruction tells.
unsigned significantBits(const Function& function, Value value) {
  const Instruction& instruction = function[value];
  const unsigned width = instruction.type.laneBits();
  if (instruction.type.isVector()) return width - knownLeadingZeros(function, value);
  if (instruction.is(ZeroExtend)) return function.typeOf(instruction.operands[0]).bits();
  if (!instruction.is(And) && !instruction.is(LShr)) return width;
  const Instruction& right = function[instruction.operands[1]];
  if (!right.is(Constant)) return width;
  if (instruction.is(And)) return std::bit_width(right.bits());
  return right.bits() < width ? width - right.bits() : width;
}

/// Whether one register holds the whole product of two values of `type`.
bool productFits(const Lowering& b, Type type) {
  return !type.isVector() && 2 * type.bits() <= b.word.bits();
}

/// (x * multiplier) >> (width + shift), where the multiplier is never negative.
Value scale(Lowering& b, Value x, const Reciprocal& reciprocal, Extension extension) {
  const Type type = b.typeOf(x);
  const Opcode shiftRight = extension == Extension::Sign ? AShr : LShr;
  if (productFits(b, type)) {
    const Type wide = b.wholeInteger(2 * type.bits());
    const Value product =
        b.mul(b.resize(x, wide, extension), constantOf(b, wide, reciprocal.multiplier));
    return b.fit(b.binary(shiftRight, product, type.bits() + reciprocal.shift), type);
  }
  Value high = b.binary(extension == Extension::Sign ? SMulHigh : UMulHigh, x,
                        constantOf(b, type, reciprocal.multiplier));
  const bool looksNegative = reciprocal.multiplier >> (type.laneBits() - 1) != 0;
  if (extension == Extension::Sign && looksNegative) high = b.add(high, x);
  return b.binary(shiftRight, high, reciprocal.shift);
}

Value divideUnsigned(Lowering& b, Value x, Number divisor, unsigned significant) {
  const Type type = b.typeOf(x);
  const unsigned width = type.laneBits();
  const unsigned twos = trailingZeros(divisor);
  if (isPowerOfTwo(divisor)) return b.lshr(x, twos);
  if (divisor >> (width - 1) != 0) {
    const Value goesIn = b.compare(Condition::Uge, x, constantOf(b, type, divisor));
    return type.isVector() ? b.negate(goesIn) : b.fit(goesIn, type);
  }
  const Reciprocal reciprocal = reciprocalOf(divisor, width, significant);
  if (!reciprocal.overflows) return scale(b, x, reciprocal, Extension::Zero);
  if (twos != 0) return divideUnsigned(b, b.lshr(x, twos), divisor >> twos, width - twos);
  if (productFits(b, type) && b.selects(UMulHigh, b.word)) {
    // With the multiplier moved up, the product's high word is the quotient itself.
    const Number whole = Number{1} << width | reciprocal.multiplier;
    const Value moved = constantOf(b, b.word, whole << (b.word.bits() - width - reciprocal.shift));
    return b.fit(b.binary(UMulHigh, b.fit(x, b.word), moved), type);
  }
  // The multiplier's top bit adds x itself; halving the difference keeps the sum from overflowing.
  const Value high = scale(b, x, {reciprocal.multiplier}, Extension::Zero);
  return b.lshr(b.add(b.lshr(b.sub(x, high), 1), high), reciprocal.shift - 1);
}

/// What makes a shift of `x` by `twos` round toward zero once it is added.
Value roundingBias(Lowering& b, Value x, unsigned twos) {
  return b.lshr(twos == 1 ? x : b.signOf(x), b.typeOf(x).laneBits() - twos);
}

/// `divisor` is positive.
Value divideSigned(Lowering& b, Value x, Number divisor) {
  const unsigned width = b.typeOf(x).laneBits();
  if (divisor == 1) return x;
  if (isPowerOfTwo(divisor)) {
    const unsigned twos = trailingZeros(divisor);
    return b.ashr(b.add(x, roundingBias(b, x, twos)), twos);
  }
  const Value floor = scale(b, x, reciprocalOf(divisor, width, width - 1), Extension::Sign);
  return b.add(floor, b.lshr(x, width - 1));
}

/// With no remainder, dividing by an odd number is multiplying by its inverse modulo 2^width.
Value divideExactly(Lowering& b, Value x, Number divisor, Opcode shiftRight) {
  const unsigned twos = trailingZeros(divisor);
  const Number odd = divisor >> twos;
  Number inverse = odd;
  while (odd * inverse != 1) inverse *= 2 - odd * inverse;  // Each step doubles the right bits.
  return b.mul(b.binary(shiftRight, x, twos), constantOf(b, b.typeOf(x), inverse));
}

Value divideByConstant(Lowering& b, const Instruction& division) {
  const Type type = division.type;
  const bool isSigned = isSignedDivision(division);
  const Number bits = numberOf(b.function(), division.operands[1]);
  const bool isNegative = isSigned && bits >> (type.laneBits() - 1) != 0;
  const Number divisor = isNegative ? -bits & maskOf(type.laneBits()) : bits;

  // A narrow type stays as it is, because its products then fit a narrow register.
  const Type work =
      type == kI8 || type == kI16 || type.isVector() ? type : b.wholeInteger(type.bits());
  const Value x =
      b.resize(division.operands[0], work, isSigned ? Extension::Sign : Extension::Zero);
  if (division.is(SRem) && divisor != 1 && isPowerOfTwo(divisor)) {
    const Value biased = b.add(x, roundingBias(b, x, trailingZeros(divisor)));
    return b.fit(b.sub(x, b.bitAnd(biased, constantOf(b, work, -divisor))), type);
  }
  Value quotient;
  if (!isRemainder(division) && division.detail == kExact) {
    quotient = divideExactly(b, x, divisor, isSigned ? AShr : LShr);
  } else if (isSigned) {
    quotient = divideSigned(b, x, divisor);
  } else {
    quotient = divideUnsigned(b, x, divisor, significantBits(b.function(), x));
  }
  if (isRemainder(division)) {
    return b.fit(b.sub(x, b.mul(quotient, constantOf(b, work, divisor))), type);
  }
  return b.fit(isNegative ? b.negate(quotient) : quotient, type);
}

Value divideInLibgcc(Lowering& b, const Instruction& division) {
  const std::string sign = isSignedDivision(division) ? "" : "u";
  const char* operation = isRemainder(division) ? "mod" : "div";
  return b.callHelperFor(division, "__" + sign + operation + modeName(division.type) + "3");
}

/// Long division in base two. The quotient's bits enter the dividend as its own bits leave.
Value divideInLoop(Lowering& b, const Instruction& division, Value at) {
  Function& function = b.function();
  const Type type = division.type;
  const Value zero = b.constant(type, 0);
  const auto signOf = [&](Value value) {
    return isSignedDivision(division) ? b.signOf(value) : zero;
  };
  const std::array signs{signOf(division.operands[0]), signOf(division.operands[1])};
  const Value dividend = b.negateIf(division.operands[0], signs[0]);
  const Value divisor = b.negateIf(division.operands[1], signs[1]);

  const BlockId done = b.splitBefore(at);
  const BlockId head = b.block();
  const BlockId loop = b.addBlock();
  b.jump(loop);
  b.appendTo(loop);
  const Value steps = b.phi(kI32);
  const Value bits = b.phi(type);
  const Value rest = b.phi(type);
  const Value topBit = b.lshr(bits, type.bits() - 1);
  const Value trial = b.bitOr(b.shl(rest, 1), topBit);
  const Value goesIn = b.compare(Condition::Uge, trial, divisor);
  const Value remainder = b.select(goesIn, b.sub(trial, divisor), trial);
  const Value quotient = b.withBitField(b.shl(bits, 1), 0, goesIn);
  const Value stepsLeft = b.add(steps, -1);
  b.branch(b.compare(Condition::Ne, stepsLeft, 0), {loop}, {done});
  const std::array from{head, loop};
  function.setPhiInputs(steps, std::array{b.constant(kI32, type.bits()), stepsLeft}, from);
  function.setPhiInputs(bits, std::array{dividend, quotient}, from);
  function.setPhiInputs(rest, std::array{zero, remainder}, from);

  b.insertBefore(at);
  if (isRemainder(division)) return b.negateIf(remainder, signs[0]);
  return b.negateIf(quotient, b.bitXor(signs[0], signs[1]));
}

}  // namespace

bool isReciprocalKnown(const Function& function, Value divisor) {
  return numberOf(function, divisor) != 0;
}

Value expandDivision(Lowering& b, const Instruction& instruction, Value at) {
  const Type type = instruction.type;
  const Value x = instruction.operands[0];
  const Value y = instruction.operands[1];
  if (isReciprocalKnown(b.function(), y)) return divideByConstant(b, instruction);
  if (const Type whole = b.wholeInteger(type.bits()); type != whole) {
    return widen(b, instruction, whole);
  }
  const Opcode divide = isSignedDivision(instruction) ? SDiv : UDiv;
  if (isRemainder(instruction) && b.selects(divide, type)) {
    return b.sub(x, b.mul(b.binary(divide, x, y), y));
  }
  // A 64-bit libgcc has no helpers for 32 bits.
  if (type.bits() < b.word.bits()) return widen(b, instruction, b.word);
  if (type.bits() <= b.doubleWord().bits()) return divideInLibgcc(b, instruction);
  return divideInLoop(b, instruction, at);
}

}  // namespace tenon
