#include "tenon/ir/vectors.h"

#include <algorithm>

#include "tenon/ir/analysis/known_bits.h"

namespace tenon {
namespace {

/// The value of type `to` that starts at bit `low` of `pieces`.
Value bitsFrom(Builder& builder, std::span<const Value> pieces, uint64_t low, Type to) {
  const uint64_t width = builder.typeOf(pieces[0]).bits();
  const Type bits = Type::integer(to.bits());
  Value sum;
  for (size_t index = low / width; index < pieces.size() && index * width < low + to.bits();
       ++index) {
    // One undefined lane must not make its neighbours undefined.
    if (builder.function()[pieces[index]].is(Opcode::Undefined)) continue;
    const auto distance = static_cast<int64_t>(index * width - low);
    Value part = builder.asIntegers(pieces[index]);
    if (distance < 0) part = builder.binary(Opcode::LShr, part, -distance);
    part = builder.resize(part, bits, Extension::Zero);
    if (distance > 0) part = builder.binary(Opcode::Shl, part, distance);
    sum = sum ? builder.binary(Opcode::Or, sum, part) : part;
  }
  return builder.convert(Opcode::Bitcast, sum ? sum : builder.constant(bits, 0), to);
}

/// The least that `count` gives for a lane of the constant, which it sees at the top of a word.
unsigned leastOfLanes(const Function& function, Value constant, auto count) {
  const Type type = function.typeOf(constant);
  unsigned least = type.laneBits();
  for (unsigned lane = 0; lane < type.lanes(); ++lane) {
    least = std::min<unsigned>(
        least, count(laneOfConstant(function, constant, lane) << (64 - type.laneBits())));
  }
  return least;
}

}  // namespace

std::optional<uint64_t> uniformConstant(const Function& function, Value value) {
  if (!isVectorConstant(function, value)) return {};
  const uint64_t first = laneOfConstant(function, value, 0);
  for (unsigned lane = 1; lane < function.typeOf(value).lanes(); ++lane) {
    if (laneOfConstant(function, value, lane) != first) return {};
  }
  return first;
}

Value besideConstant(const Function& function, Value value, Opcode opcode, uint64_t bits) {
  if (!value || !function[value].is(opcode)) return {};
  const auto [other, constant, unused] = function[value].operands;
  const uint64_t lane = bits & lowMask(function.typeOf(value).laneBits());
  return uniformConstant(function, function.resolve(constant)) == lane ? function.resolve(other)
                                                                       : Value();
}

Value unclamped(const Function& function, Value value, unsigned bits, bool isSigned) {
  using enum Opcode;
  const uint64_t most = lowMask(bits - isSigned), least = isSigned ? ~most : 0;
  if (const Value raised = besideConstant(function, value, SMax, least))
    return besideConstant(function, raised, SMin, most);
  Value lowered = besideConstant(function, value, SMin, most);
  if (!lowered && !isSigned) lowered = besideConstant(function, value, UMin, most);
  return besideConstant(function, lowered, SMax, least);
}

unsigned knownLeadingZeros(const Function& function, Value value, unsigned depth) {
  using enum Opcode;
  const Instruction& instruction = function[value];
  const unsigned width = instruction.type.laneBits();
  if (instruction.is(WideConstant))
    return leastOfLanes(function, value, [](uint64_t bits) { return std::countl_zero(bits); });
  if (depth == 0) return 0;
  const auto [x, y, z] = instruction.operands;
  const auto of = [&](Value operand) { return knownLeadingZeros(function, operand, depth - 1); };
  switch (instruction.opcode) {
    case And:
    case UMin: return std::max(of(x), of(y));
    case Or:
    case Xor:
    case UMax:
    case SMin:
    case SMax: return std::min(of(x), of(y));
    case Add: return std::max(std::min(of(x), of(y)), 1U) - 1;
    case Mul: return std::max(of(x) + of(y), width) - width;
    case Select: return std::min(of(y), of(z));
    case LShr: return std::min<uint64_t>(of(x) + uniformConstant(function, y).value_or(0), width);
    case Shl:
      return of(x) - std::min<uint64_t>(of(x), uniformConstant(function, y).value_or(width));
    case USubSat: return of(x);
    case UMulHigh: return std::min(of(x) + of(y), width);
    case SignExtend: return of(x) == 0 ? 0 : width - function.typeOf(x).laneBits() + of(x);
    case ZeroExtend: return width - function.typeOf(x).laneBits() + of(x);
    case Splat: return width - std::bit_width(possibleBits(function, x));
    default: return 0;
  }
}

unsigned knownSignBits(const Function& function, Value value, unsigned depth) {
  using enum Opcode;
  const Instruction& instruction = function[value];
  const unsigned width = instruction.type.laneBits();
  if (instruction.is(WideConstant)) {
    return leastOfLanes(function, value, [](uint64_t bits) {
      return std::max(std::countl_zero(bits), std::countl_one(bits));
    });
  }
  if (depth == 0) return 1;
  const auto [x, y, z] = instruction.operands;
  const auto of = [&](Value operand) { return knownSignBits(function, operand, depth - 1); };
  const unsigned zeros = std::max(knownLeadingZeros(function, value, depth), 1U);
  switch (instruction.opcode) {
    case Compare:
    case FCompare: return width;
    case And:
    case Or:
    case Xor:
    case SMin:
    case SMax: return std::max(std::min(of(x), of(y)), zeros);
    case Add:
    case Sub: return std::max(std::min(of(x), of(y)) - 1, zeros);
    case Mul: return std::max(std::max(of(x) + of(y), width + 2) - width - 1, zeros);
    case Select: return std::min(of(y), of(z));
    case AShr: return std::min<uint64_t>(of(x) + uniformConstant(function, y).value_or(0), width);
    case SignExtend: return width - function.typeOf(x).laneBits() + of(x);
    case Splat:
      return function[x].is(SignExtend)
                 ? width - function.typeOf(function[x].operands[0]).bits() + 1
                 : zeros;
    default: return zeros;
  }
}

std::vector<Value> regroup(Builder& builder, std::span<const Value> pieces, Type to, size_t count) {
  const Type from = builder.typeOf(pieces[0]);
  if (from == to && count == pieces.size()) return {pieces.begin(), pieces.end()};
  // Going by way of words keeps most shifts narrow.
  if (std::min(from.bits(), to.bits()) < 64 && std::max(from.bits(), to.bits()) > 64) {
    const size_t words = (pieces.size() * from.bits() + 63) / 64;
    return regroup(builder, regroup(builder, pieces, kI64, words), to, count);
  }
  std::vector<Value> result(count);
  for (size_t index = 0; index < count; ++index) {
    result[index] = bitsFrom(builder, pieces, index * to.bits(), to);
  }
  return result;
}

}  // namespace tenon
