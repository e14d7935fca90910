// Computes instructions whose operands are all constants.
//
// Whatever would trap, give a NaN, or give a value that depends on the target is left alone.
#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "tenon/ir/fold.h"
#include "tenon/ir/support/uint128.h"

namespace tenon {
namespace {

using enum Opcode;
using Bits = std::optional<uint64_t>;

uint64_t reverseBits(uint64_t value, unsigned width) {
  uint64_t reversed = 0;
  for (unsigned i = 0; i < width; ++i) reversed = reversed << 1 | (value >> i & 1);
  return reversed;
}

/// `width` is that of the operand. The caller cuts the result to its type.
Bits computeUnary(Opcode opcode, uint64_t value, unsigned width) {
  switch (opcode) {
    case Popcount: return std::popcount(value);
    case LeadingZeros: return width - std::bit_width(value);
    case TrailingZeros: return value == 0 ? width : std::countr_zero(value);
    case ByteSwap: return std::byteswap(value) >> (64 - width);
    case BitReverse: return reverseBits(value, width);
    case ZeroExtend:
    case Truncate:
    case Bitcast: return value;
    case FNeg: return value ^ 1ULL << (width - 1);
    case FAbs: return value & lowMask(width - 1);
    default: return {};
  }
}

Bits computeBinary(Opcode opcode, uint64_t left, uint64_t right, unsigned width) {
  const int64_t signedLeft = signExtend(left, width);
  const int64_t signedRight = signExtend(right, width);
  const bool signedTraps = right == 0 || (signedRight == -1 && left == 1ULL << (width - 1));
  switch (opcode) {
    case Add: return left + right;
    case Sub: return left - right;
    case Mul: return left * right;
    case SMulHigh: return static_cast<uint64_t>(Uint128(signedLeft) * signedRight >> width);
    case UMulHigh: return static_cast<uint64_t>(Uint128{left} * right >> width);
    case SDiv: return signedTraps ? Bits() : Bits(signedLeft / signedRight);
    case SRem: return signedTraps ? Bits() : Bits(signedLeft % signedRight);
    case UDiv: return right == 0 ? Bits() : left / right;
    case URem: return right == 0 ? Bits() : left % right;
    case And: return left & right;
    case Or: return left | right;
    case Xor: return left ^ right;
    case Shl: return right < width ? left << right : 0;
    case LShr: return right < width ? left >> right : 0;
    case AShr: return right < width ? signedLeft >> right : 0;
    case SMin: return std::min(signedLeft, signedRight);
    case SMax: return std::max(signedLeft, signedRight);
    case UMin: return std::min(left, right);
    case UMax: return std::max(left, right);
    case RotateRight: return left >> right % width | left << (width - right % width) % width;
    default: return {};
  }
}

/// The number in a float constant of a type that the host computes with.
std::optional<double> numberIn(const Instruction& constant) {
  if (constant.type == kF64) return std::bit_cast<double>(constant.bits());
  if (constant.type == kF32) return std::bit_cast<float>(static_cast<uint32_t>(constant.bits()));
  return {};
}

template <class Number>
Bits roundTo(Type type, Number number) {
  if (std::isnan(number)) return {};
  if (type == kF64) return std::bit_cast<uint64_t>(static_cast<double>(number));
  if (type == kF32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return {};
}

/// A double is wide enough that rounding these results again to a float changes nothing.
Bits computeFloat(const Instruction& instruction, double left, double right) {
  const Type type = instruction.type;
  const double limit = std::ldexp(1.0, static_cast<int>(type.bits()));
  switch (instruction.opcode) {
    case FAdd: return roundTo(type, left + right);
    case FSub: return roundTo(type, left - right);
    case FMul: return roundTo(type, left * right);
    case FDiv: return right == 0 ? Bits() : roundTo(type, left / right);
    case FConvert: return roundTo(type, left);
    case FloatToSigned:
      return std::abs(left) < limit / 2 ? Bits(static_cast<int64_t>(left)) : Bits();
    case FloatToUnsigned: return left >= 0 && left < limit ? static_cast<uint64_t>(left) : Bits();
    case FCompare: {
      const unsigned outcome = left == right ? 1 : left > right ? 2 : left < right ? 4 : 8;
      return (instruction.detail & outcome) != 0;
    }
    default: return {};
  }
}

Bits compute(const Instruction& instruction, const Instruction& left, const Instruction& right) {
  const unsigned width = left.type.bits();
  switch (instruction.opcode) {
    case Compare: return holds(instruction.condition(), left.bits(), right.bits(), width);
    case Query: return Question(instruction.detail) == Question::IsConstant ? 1 : Bits();
    case FloatHalf: return left.bits() >> instruction.detail * width / 2;
    case SignedToFloat: return roundTo(instruction.type, left.signedValue());
    case UnsignedToFloat: return roundTo(instruction.type, left.bits());
    default: break;
  }
  const Bits bits = infoOf(instruction.opcode).operandCount == 1
                        ? computeUnary(instruction.opcode, left.bits(), width)
                        : computeBinary(instruction.opcode, left.bits(), right.bits(), width);
  if (bits || !numberIn(left) || instruction.type.bits() > 64) return bits;
  return computeFloat(instruction, *numberIn(left), *numberIn(right));
}

}  // namespace

bool holds(Condition condition, uint64_t left, uint64_t right, unsigned bits) {
  switch (condition) {
    case Condition::Eq: return left == right;
    case Condition::Slt: return signExtend(left, bits) < signExtend(right, bits);
    case Condition::Sgt: return signExtend(left, bits) > signExtend(right, bits);
    case Condition::Ult: return left < right;
    case Condition::Ugt: return left > right;
    default: return !holds(negated(condition), left, right, bits);
  }
}

Value lastAnswerTo(Function& function, const Instruction& query) {
  if (Question(query.detail) != Question::IsConstant)
    return function.signedConstant(query.type,
                                   Question(query.detail) == Question::MostBytesLeft ? -1 : 0);
  const Instruction& operand = function[query.operands[0]];
  return function.constant(kI1, operand.is(Constant) || operand.is(WideConstant));
}

Value foldConstants(Function& function, const Instruction& instruction) {
  const unsigned count = infoOf(instruction.opcode).operandCount;
  if (count == 0 || count > 2) return {};
  const Instruction& left = function[instruction.operands[0]];
  const Instruction& right = function[instruction.operands[count - 1]];
  if (left.is(WideConstant) && instruction.is(Truncate)) {
    return function.constant(instruction.type, function.words(instruction.operands[0]));
  }
  if (!left.is(Constant) || !right.is(Constant)) return {};
  if (instruction.is(SignExtend)) {
    return function.signedConstant(instruction.type, left.signedValue());
  }
  const Bits bits = compute(instruction, left, right);
  return bits ? function.constant(instruction.type, *bits) : Value();
}

}  // namespace tenon
