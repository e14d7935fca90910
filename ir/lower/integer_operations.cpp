// Integer operations that a target may lack, written with those that every target has.
#include <algorithm>

#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

using enum Opcode;

Extension extensionFor(const Instruction& instruction) {
  const bool isSignedOperation =
      instruction.is(SDiv) || instruction.is(SRem) || instruction.is(SMulHigh);
  return isSignedOperation ? Extension::Sign : Extension::Zero;
}

/// The schoolbook product of half words. None of its sums overflows.
Value mulHighByHalves(Lowering& b, Value x, Value y) {
  const unsigned half = b.typeOf(x).bits() / 2;
  const auto low = [&](Value value) { return b.bitAnd(value, lowMask(half)); };
  const auto high = [&](Value value) { return b.lshr(value, half); };
  const std::array xs{low(x), high(x)};
  const std::array ys{low(y), high(y)};
  const Value bottom = high(b.mul(xs[0], ys[0]));
  const Value first = b.add(b.mul(xs[1], ys[0]), bottom);
  const Value carried = low(first);
  const Value second = b.add(b.mul(xs[0], ys[1]), carried);
  const Value top = b.mul(xs[1], ys[1]);
  const Value sum = b.add(top, high(first));
  return b.add(sum, high(second));
}

/// The low `run` bits set, then as many clear, and so on.
uint64_t stripes(unsigned run) { return ~0ULL / ((1ULL << run) + 1); }

/// Exchanges neighbouring runs of bits, for each length of run from `shortest` to `longest`.
Value swapRuns(Lowering& b, Value x, unsigned shortest, unsigned longest) {
  for (unsigned run = shortest; run <= longest; run *= 2) {
    if (2 * run == b.typeOf(x).laneBits()) return b.binary(RotateRight, x, run);
    const Value down = b.bitAnd(b.lshr(x, run), stripes(run));
    x = b.bitOr(down, b.shl(b.bitAnd(x, stripes(run)), run));
  }
  return x;
}

/// Sums bits in pairs, then in nibbles, then in bytes; a product gathers the bytes at the top.
Value countOnes(Lowering& b, Value x) {
  const Type type = b.typeOf(x);
  if (const Type bytes = Type::vector(kI8, type.bytes());
      type.isVector() && b.selects(Popcount, bytes)) {
    x = b.as(type, b.unary(Popcount, b.as(bytes, x)));
  } else {
    x = b.sub(x, b.bitAnd(b.lshr(x, 1), stripes(1)));
    const Value even = b.bitAnd(x, stripes(2));
    x = b.add(even, b.bitAnd(b.lshr(x, 2), stripes(2)));
    x = b.bitAnd(b.add(x, b.lshr(x, 4)), stripes(4));
  }
  if (!type.isVector()) return b.lshr(b.mul(x, ~0ULL / 0xFF), type.bits() - 8);
  for (unsigned run = 8; run < type.laneBits(); run *= 2) x = b.add(x, b.shl(x, run));
  return b.lshr(x, type.laneBits() - 8);
}

Value countZeros(Lowering& b, const Instruction& instruction) {
  const Type type = instruction.type;
  Value x = instruction.operands[0];
  if (b.selects(instruction.opcode, type, type, kNonZero)) {
    const Value count = b.unary(instruction.opcode, x, kNonZero);
    return b.select(b.compare(Condition::Eq, x, 0), b.constant(type, type.laneBits()), count);
  }
  if (instruction.is(LeadingZeros)) {
    for (unsigned run = 1; run < type.laneBits(); run *= 2) x = b.bitOr(x, b.lshr(x, run));
    return b.unary(Popcount, b.bitXor(x, -1));
  }
  const bool hasLeading = b.selects(LeadingZeros, type);
  if (hasLeading && b.selects(BitReverse, type))
    return b.unary(LeadingZeros, b.unary(BitReverse, x));
  const Value inverse = b.bitXor(x, -1);
  const Value below = b.bitAnd(inverse, b.add(x, -1));
  if (!hasLeading) return b.unary(Popcount, below);
  return b.sub(b.constant(type, type.laneBits()), b.unary(LeadingZeros, below));
}

/// A bit operation on an integer that fills several registers, one register at a time.
Value expandByWords(Lowering& b, const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const unsigned step = b.word.bits();
  const unsigned last = instruction.type.bits() - step;
  const auto wordAt = [&](unsigned bit) {
    return b.bitField(instruction.operands[0], bit, b.word);
  };
  if (opcode == ByteSwap || opcode == BitReverse) {
    Value reversed = b.constant(instruction.type, 0);
    for (unsigned bit = 0; bit <= last; bit += step) {
      reversed = b.withBitField(reversed, last - bit, b.unary(opcode, wordAt(bit)));
    }
    return reversed;
  }
  // From the far end, so that the nearest word that is not zero has the last say.
  const auto fromFarEnd = [&](unsigned bit) {
    return wordAt(opcode == TrailingZeros ? last - bit : bit);
  };
  Value count = b.unary(opcode, fromFarEnd(0), instruction.detail);
  for (unsigned bit = step; bit <= last; bit += step) {
    const Value part = fromFarEnd(bit);
    if (opcode == Popcount) {
      count = b.add(count, b.unary(Popcount, part));
    } else {
      const Value beyond = b.add(count, step);
      const Value within = b.unary(opcode, part, kNonZero);
      count = b.select(b.compare(Condition::Eq, part, 0), beyond, within);
    }
  }
  return b.fit(count, instruction.type);
}

}  // namespace

Value widen(Lowering& b, const Instruction& instruction, Type wide) {
  const unsigned bits = instruction.type.bits();
  const unsigned added = wide.bits() - bits;
  Instruction widened{instruction.opcode, instruction.detail, wide};
  for (unsigned i = 0; i < infoOf(instruction.opcode).operandCount; ++i) {
    widened.operands[i] = b.resize(instruction.operands[i], wide, extensionFor(instruction));
  }
  if (instruction.is(TrailingZeros) && instruction.detail != kNonZero) {
    widened.operands[0] = b.withBitField(widened.operands[0], bits, b.constant(wide, 1));
    widened.detail = kNonZero;
  }
  Value result = b.emit(widened);
  if (instruction.is(LeadingZeros)) result = b.sub(result, added);
  if (instruction.is(ByteSwap) || instruction.is(BitReverse)) result = b.lshr(result, added);
  return b.fit(result, instruction.type);
}

Value expandBooleanOperation(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Value y = instruction.operands[1];
  if (instruction.is(Add) || instruction.is(Sub)) return b.bitXor(x, y);
  if (instruction.is(Mul)) return b.bitAnd(x, y);
  if (!instruction.is(Compare)) return x;  // The only defined shift is by zero.
  switch (instruction.condition()) {       // As a signed number, true is -1.
    case Condition::Eq: return b.bitXor(b.bitXor(x, y), 1);
    case Condition::Ne: return b.bitXor(x, y);
    case Condition::Ult:
    case Condition::Sgt: return b.bitAnd(b.bitXor(x, 1), y);
    case Condition::Ule:
    case Condition::Sge: return b.bitOr(b.bitXor(x, 1), y);
    case Condition::Ugt:
    case Condition::Slt: return b.bitAnd(x, b.bitXor(y, 1));
    default: return b.bitOr(x, b.bitXor(y, 1));
  }
}

Value expandMulHigh(Lowering& b, const Instruction& instruction) {
  const Type type = instruction.type;
  const Value x = instruction.operands[0];
  const Value y = instruction.operands[1];
  if (instruction.is(SMulHigh) &&
      (type.isVector() ? b.selects(UMulHigh, type) : type.bits() >= b.word.bits())) {
    // Read as unsigned, a negative factor adds the other one to the high half.
    const Value unsignedHigh = b.binary(UMulHigh, x, y);
    const Value partly = b.sub(unsignedHigh, b.bitAnd(b.signOf(x), y));
    return b.sub(partly, b.bitAnd(b.signOf(y), x));
  }
  if (type == b.word) return mulHighByHalves(b, x, y);
  if (2 * type.bits() > Type::kMaxIntegerBits) {
    throw b.function().error("the full product of these integers is wider than any type");
  }
  const unsigned bits = type.laneBits();
  const Type wide =
      type.isVector() ? type.withLane(Type::integer(2 * bits)) : b.wholeInteger(2 * bits);
  const Value wideX = b.resize(x, wide, extensionFor(instruction));
  return b.bitField(b.mul(wideX, b.resize(y, wide, extensionFor(instruction))), bits, type);
}

Value expandRotate(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Value amount = instruction.operands[1];
  const unsigned bits = instruction.type.laneBits();
  if (bits == 1) return x;
  if (std::has_single_bit(bits)) {
    const Value down = b.lshr(x, b.bitAnd(amount, bits - 1));
    return b.bitOr(down, b.shl(x, b.bitAnd(b.negate(amount), bits - 1)));
  }
  const Value right = b.binary(URem, amount, bits);
  const Value left = b.sub(b.constant(instruction.type, bits - 1), right);
  const Value down = b.lshr(x, right);
  return b.bitOr(down, b.shl(b.shl(x, 1), left));
}

Value expandBitOperation(Lowering& b, const Instruction& instruction) {
  const Type type = instruction.type;
  const Value x = instruction.operands[0];
  if (instruction.is(ByteSwap) && type == kI16 && b.selects(RotateRight, type)) {
    return b.binary(RotateRight, x, 8);
  }
  if (!type.isVector()) {
    if (const Type whole = b.wholeInteger(type.bits()); type != whole)
      return widen(b, instruction, whole);
    if (type.bits() > b.word.bits()) return expandByWords(b, instruction);
    if (type != b.word && b.selects(instruction.opcode, b.word, b.word, instruction.detail))
      return widen(b, instruction, b.word);
  }
  switch (instruction.opcode) {
    case Popcount: return countOnes(b, x);
    case ByteSwap: return swapRuns(b, x, 8, type.laneBits() / 2);
    case BitReverse: return swapRuns(b, b.unary(ByteSwap, x), 1, 4);
    default: return countZeros(b, instruction);
  }
}

}  // namespace tenon
