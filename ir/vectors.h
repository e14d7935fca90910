// The lanes of vector constants, and the moving of bits between vectors and scalars.
#pragma once

#include <optional>
#include <vector>

#include "tenon/ir/builder.h"

namespace tenon {

inline bool isVectorConstant(const Function& function, Value value) {
  return function[value].is(Opcode::WideConstant) && function.typeOf(value).isVector();
}

/// Zero-extended.
inline uint64_t laneOfConstant(const Function& function, Value constant, unsigned lane) {
  const unsigned bits = function.typeOf(constant).laneBits();
  return function.words(constant)[lane * bits / 64] >> lane * bits % 64 & lowMask(bits);
}

/// The vector whose lanes hold the low bits of `bitsOf(lane)`.
Value constantOfLanes(Function& function, Type type, auto bitsOf) {
  const unsigned bits = type.laneBits();
  std::vector<uint64_t> words((type.bits() + 63) / 64);
  for (unsigned lane = 0; lane < type.lanes(); ++lane)
    words[lane * bits / 64] |= (bitsOf(lane) & lowMask(bits)) << lane * bits % 64;
  return function.constant(type, words);
}

/// What each lane of `value` holds, zero-extended, if it is a vector of one constant.
std::optional<uint64_t> uniformConstant(const Function& function, Value value);
inline bool isAllZeros(const Function& function, Value value) {
  return uniformConstant(function, value) == 0;
}
inline bool isAllOnes(const Function& function, Value value) {
  return uniformConstant(function, value) == lowMask(function.typeOf(value).laneBits());
}
/// Whether `value` is plainly a vector of equal lanes.
inline bool isUniform(const Function& function, Value value) {
  return function[value].is(Opcode::Splat) || uniformConstant(function, value);
}

/// The other operand, if `value` is `opcode` with a vector of this constant; otherwise none.
Value besideConstant(const Function& function, Value value, Opcode opcode, uint64_t bits);
/// The signed vector that `value` clamps to the range of `bits` bits; or none.
Value unclamped(const Function& function, Value value, unsigned bits, bool isSigned);

/// The picks of a Shuffle whose lane n is `pickFor(n)`.
template <class Each = Pick>
std::vector<Each> picksBy(size_t count, auto pickFor) {
  std::vector<Each> picks(count);
  for (int lane = 0; Each& pick : picks) pick = static_cast<Each>(pickFor(lane++));
  return picks;
}

/// Of each lane of an integer vector: at least how many of its top bits are zero; and are equal.
unsigned knownLeadingZeros(const Function& function, Value value, unsigned depth = 4);
unsigned knownSignBits(const Function& function, Value value, unsigned depth = 4);

/// Lays `pieces`, which are scalars of one type, end to end from the lowest bit, and cuts the bits
/// into `count` scalars of type `to`. Missing bits are zero, and spare ones are dropped.
std::vector<Value> regroup(Builder& builder, std::span<const Value> pieces, Type to, size_t count);

}  // namespace tenon
