#include "tenon/ir/interpreter/arithmetic.h"

namespace tenon {
namespace {

bool holds(Condition condition, const WideInt& left, const WideInt& right) {
  const bool signsDiffer = left.isNegative() != right.isNegative();
  const bool isLess = signsDiffer ? left.isNegative() : left < right;
  switch (condition) {
    using enum Condition;
    case Eq: return left == right;
    case Ne: return left != right;
    case Slt: return isLess;
    case Sge: return !isLess;
    case Sgt: return !isLess && left != right;
    case Sle: return isLess || left == right;
    case Ult: return left < right;
    case Uge: return !(left < right);
    case Ugt: return right < left;
    case Ule: return !(right < left);
  }
  return false;
}

std::optional<WideInt> divide(const Instruction& instruction, const WideInt& left,
                              const WideInt& right) {
  if (right.isZero()) throw Error("division by zero");
  const bool isSigned = instruction.is(Opcode::SDiv) || instruction.is(Opcode::SRem);
  WideInt quotient = isSigned ? left.magnitude() / right.magnitude() : left / right;
  if (isSigned && left.isNegative() != right.isNegative()) {
    quotient = -quotient;
  } else if (isSigned && quotient.isNegative()) {
    throw Error("signed division overflows");
  }
  WideInt remainder = left - quotient * right;
  if (instruction.is(Opcode::SRem) || instruction.is(Opcode::URem)) return remainder;
  if (instruction.detail == kExact && !remainder.isZero()) return std::nullopt;
  return quotient;
}

std::optional<WideInt> shift(Opcode opcode, const WideInt& value, const WideInt& amount) {
  if (amount.significantBits() > 32 || amount.low() >= value.width()) return std::nullopt;
  const unsigned places = amount.low();
  if (opcode == Opcode::Shl) return value << places;
  return opcode == Opcode::AShr && value.isNegative() ? ~(~value >> places) : value >> places;
}

/// `exact` is two bits wider than the result.
WideInt clamp(const WideInt& exact, bool isSigned) {
  const unsigned width = exact.width() - 2;
  const WideInt greatest = ~WideInt(exact.width()) >> (2 + isSigned);
  const WideInt least = isSigned ? ~greatest : WideInt(exact.width());
  return (holds(Condition::Slt, exact, least)      ? least
          : holds(Condition::Sgt, exact, greatest) ? greatest
                                                   : exact)
      .zeroExtended(width);
}

/// Reverses the order of the groups of `group` bits.
WideInt reverse(const WideInt& value, unsigned group) {
  WideInt reversed(value.width());
  for (unsigned i = 0; i < value.width(); ++i) {
    if (value.bit(i)) reversed.setBit(value.width() - group - i / group * group + i % group);
  }
  return reversed;
}

}  // namespace

std::optional<WideInt> computeInteger(const Instruction& instruction,
                                      std::span<const WideInt> operands) {
  const WideInt& left = operands.front();
  const WideInt& right = operands.back();
  const unsigned width = instruction.type.bits();
  const auto highHalf = [&](const WideInt& product) {
    return (product >> width).zeroExtended(width);
  };
  switch (instruction.opcode) {
    using enum Opcode;
    case Add: return left + right;
    case Sub: return left - right;
    case Mul: return left * right;
    case SMulHigh: return highHalf(left.signExtended(2 * width) * right.signExtended(2 * width));
    case UMulHigh: return highHalf(left.zeroExtended(2 * width) * right.zeroExtended(2 * width));
    case SDiv:
    case UDiv:
    case SRem:
    case URem: return divide(instruction, left, right);
    case And: return left & right;
    case Or: return left | right;
    case Xor: return left ^ right;
    case Shl:
    case LShr:
    case AShr: return shift(instruction.opcode, left, right);
    case RotateRight: {
      const unsigned places = (right % WideInt(width, width)).low();
      return left >> places | left << (width - places);
    }
    case Popcount: return WideInt(width, left.popcount());
    case LeadingZeros:
    case TrailingZeros:
      if (instruction.detail == kNonZero && left.isZero()) return std::nullopt;
      return WideInt(width, instruction.is(LeadingZeros) ? width - left.significantBits()
                                                         : left.trailingZeros());
    case ByteSwap: return reverse(left, 8);
    case BitReverse: return reverse(left, 1);
    case SMin: return holds(Condition::Slt, left, right) ? left : right;
    case SMax: return holds(Condition::Sgt, left, right) ? left : right;
    case UMin: return left < right ? left : right;
    case UMax: return right < left ? left : right;
    case Abs: return left.magnitude();
    case SAddSat: return clamp(left.signExtended(width + 2) + right.signExtended(width + 2), true);
    case UAddSat: return clamp(left.zeroExtended(width + 2) + right.zeroExtended(width + 2), false);
    case SSubSat: return clamp(left.signExtended(width + 2) - right.signExtended(width + 2), true);
    case USubSat: return clamp(left.zeroExtended(width + 2) - right.zeroExtended(width + 2), false);
    case Compare: return WideInt(1, holds(instruction.condition(), left, right));
    case SignExtend: return left.signExtended(width);
    case ZeroExtend:
    case Truncate: return left.zeroExtended(width);
    default: throw Error("the operation does not apply to integers");
  }
}

}  // namespace tenon
