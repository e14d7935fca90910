// What selection knows about the bits of a register above its value, and the conversions that this
// makes free.
#include <algorithm>

#include "tenon/ir/analysis/known_bits.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

constexpr unsigned kUnknown = 64;
constexpr unsigned kSearchDepth = 3;
constexpr size_t kWidestPhiSearched = 4;

}  // namespace

bool Selector::clearsUpperHalf(const Instruction& instruction) const {
  using enum Opcode;
  static constexpr OpcodeSet kClearing{
      Add,     Sub,         Mul,        SMulHigh,     UMulHigh,      SDiv,     UDiv,
      SRem,    URem,        And,        Or,           Xor,           Shl,      LShr,
      AShr,    RotateRight, Popcount,   LeadingZeros, TrailingZeros, ByteSwap, BitReverse,
      Compare, Select,      ZeroExtend, SignExtend,   Load};
  return kClearing.contains(instruction.opcode);
}

unsigned Selector::significantBits(Value value, unsigned depth) const {
  if (!keepsWordsSigned_ || at(value).type != kI32) return bitsComputed(value, depth);
  const unsigned bits = at(value).is(Opcode::Phi) || at(value).is(Opcode::Truncate)
                            ? bitsComputed(value, depth)
                            : std::bit_width(possibleBits(function_, value, depth));
  return bits < 32 ? bits : kUnknown;
}

unsigned Selector::bitsComputed(Value value, unsigned depth) const {
  const Instruction& instruction = at(value);
  const unsigned width = instruction.type.bits();
  if (width == 1) return 1;
  if (depth == 0) return kUnknown;
  const bool isWhole =
      width == function_.pointerType().bits() || (width == 32 && clearsUpperHalf(instruction));
  switch (instruction.opcode) {
    case Opcode::Constant: return std::bit_width(instruction.bits());
    case Opcode::Undefined: return 0;
    case Opcode::Load: return width;
    case Opcode::ZeroExtend: return at(instruction.operands[0]).type.bits();
    case Opcode::Truncate: return significantBits(instruction.operands[0], depth - 1);
    case Opcode::And:
    case Opcode::LShr: {
      const Instruction& right = at(instruction.operands[1]);
      if (!right.is(Opcode::Constant) || !(isWhole || width < 32)) break;
      if (instruction.is(Opcode::And)) return std::bit_width(right.bits());
      return right.bits() < width ? width - right.bits() : kUnknown;
    }
    case Opcode::Phi: {
      const auto inputs = function_.operands(value);
      if (inputs.size() > kWidestPhiSearched) break;
      unsigned most = 0;
      for (const Value input : inputs) most = std::max(most, significantBits(input, depth - 1));
      return most;
    }
    default: break;
  }
  return isWhole ? width : kUnknown;
}

bool Selector::isSignedWord(Value value, unsigned depth) const {
  const Instruction& instruction = at(value);
  if (const auto known = constantOf(value)) return fitsSigned(*known, 32);
  if (instruction.is(Opcode::SignExtend) || constantOperand(value, Opcode::AShr) >= 32U)
    return true;
  if (!instruction.is(Opcode::Phi)) return possibleBits(function_, value) <= INT32_MAX;
  const auto inputs = function_.operands(value);
  return depth > 1 && inputs.size() <= kWidestPhiSearched &&
         std::ranges::all_of(inputs, [&](Value input) { return isSignedWord(input, depth - 1); });
}

bool Selector::isExtended(Value value, Extension extension, unsigned toBits) const {
  const Instruction& instruction = at(value);
  const unsigned width = instruction.type.bits();
  if (width >= toBits) return true;
  if (width == 32 && keepsWordsSigned_) {
    if (extension == Extension::Sign) return true;
  } else if (toBits <= extendedBits() && width > 1) {
    if (instruction.is(Opcode::SignExtend) && extension == Extension::Sign) return true;
    if (instruction.is(Opcode::Parameter)) {
      const Piece& piece = placement_.arguments[instruction.immediate];
      return piece.extension == extension && piece.place == Piece::Place::Register;
    }
  }
  // With its sign bit clear, a value is extended both ways.
  return significantBits(value, kSearchDepth) + (extension == Extension::Sign) <= width;
}

Value Selector::skipFreeConversions(Value value) const {
  for (;; value = at(value).operands[0]) {
    const Instruction& instruction = at(value);
    const Value operand = instruction.operands[0];
    switch (instruction.opcode) {
      case Opcode::Bitcast:
      case Opcode::Shuffle:
        if (keepsRegister(instruction)) continue;
        break;
      case Opcode::Truncate:
        if (instruction.type.isVector()) break;
        if (instruction.type == kI32 && keepsWordsSigned_ && !isSignedWord(operand, kSearchDepth))
          break;
        if (instruction.type != kI1 || significantBits(operand, kSearchDepth) <= 1) continue;
        break;
      case Opcode::ZeroExtend:
        if (!instruction.type.isVector() && isExtended(operand, Extension::Zero, kUnknown))
          continue;
        break;
      case Opcode::SignExtend:
        if (instruction.type.isVector()) break;
        if (keepsWordsSigned_ && isExtended(operand, Extension::Sign, kUnknown)) continue;
        // Sign-extending to 32 bits promises clearsUpperHalf() as well.
        if (significantBits(operand, kSearchDepth) < at(operand).type.bits()) continue;
        break;
      default: break;
    }
    return value;
  }
}

VirtualId Selector::extend(Value value, Extension extension, unsigned toBits) {
  if (isExtended(value, extension, toBits)) return use(value);
  if (const auto known = comparedConstant(value, extension))
    return constant(Type::integer(toBits), *known);
  const VirtualId extended = temporary();
  emitExtension(extended, use(value), at(value).type.bits(), toBits, extension);
  return extended;
}

/// Whether `compare` asks if x - k is small, where x is narrow and zero-extended. If x is below k,
/// the difference is then large whether it wraps at x's width or at the register's.
bool Selector::isNarrowRangeCheck(const Instruction& compare) const {
  // Every target takes so small a k as an immediate, and not as a zero-extended constant.
  constexpr int64_t kLargestStart = 2048;
  const Instruction& left = at(compare.operands[0]);
  const Instruction& limit = at(compare.operands[1]);
  if (!left.is(Opcode::Add) || !limit.is(Opcode::Constant) || isSigned(compare.condition())) {
    return false;
  }
  const int64_t start = -constantOf(left.operands[1]).value_or(0);
  return start > 0 && start <= kLargestStart && limit.signedValue() >= 0 &&
         start + limit.bits() <= lowMask(left.type.bits()) &&
         isExtended(left.operands[0], Extension::Zero, 32);
}

/// Extending both sides by their signs keeps their unsigned order too.
Extension Selector::extensionToCompare(const Instruction& compare) const {
  const Value left = compare.operands[0];
  if (at(left).type.bits() >= 32 || isNarrowRangeCheck(compare)) return Extension::None;
  const bool suitsSign =
      !isExtended(left, Extension::Zero, 32) && isExtended(left, Extension::Sign, 32);
  return isSigned(compare.condition()) || suitsSign ? Extension::Sign : Extension::Zero;
}

std::optional<int64_t> Selector::comparedConstant(Value value, Extension extension) const {
  const auto known = constantOf(value);
  return known && extension == Extension::Zero ? static_cast<int64_t>(at(value).bits()) : known;
}

void Selector::selectExtension(Value value) {
  const Instruction& instruction = at(value);
  const Value operand = instruction.operands[0];
  emitExtension(def(value), use(operand), at(operand).type.bits(), instruction.type.bits(),
                instruction.is(Opcode::SignExtend) ? Extension::Sign : Extension::Zero);
}

}  // namespace tenon
