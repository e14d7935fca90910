// Which constants fit inside an instruction.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "tenon/ir/support/bits.h"

namespace tenon::arm {

/// The lowest set bits of `value` that one immediate covers: eight, from an even position.
constexpr uint32_t lowestChunk(uint32_t value) {
  return value == 0 ? 0 : value & 0xFFU << (std::countr_zero(value) & ~1);
}

/// Whether `value` is a byte rotated by an even amount.
constexpr bool isImmediate(uint32_t value) {
  // Turning by half a word joins the two ends of a byte that wraps around.
  const uint32_t turned = std::rotl(value, 16);
  return lowestChunk(value) == value || lowestChunk(turned) == turned;
}

/// The 12-bit field for an immediate, with the least rotation, as GNU as chooses.
constexpr uint32_t immediateField(uint32_t value) {
  int rotation = 0;
  while (rotation < 30 && std::rotl(value, rotation) > 0xFF) rotation += 2;
  return rotation << 7 | std::rotl(value, rotation);
}

/// The 8-bit field for the float of `bytes` bytes with these bits, if it is +-(16..31)/16 times a
/// power of two from 2^-3 to 2^4.
constexpr std::optional<uint32_t> floatImmediateField(uint64_t bits, unsigned bytes) {
  const unsigned fractionBits = bytes == 8 ? 52 : 23;
  const unsigned signBit = bytes * 8 - 1;
  const uint64_t bias = lowMask(signBit - fractionBits - 1);
  const uint64_t exponent = (bits & lowMask(signBit)) >> fractionBits;
  if ((bits & lowMask(fractionBits - 4)) != 0 || exponent + 3 - bias > 7) return std::nullopt;
  return (bits >> signBit & 1) << 7 | (bits >> (fractionBits - 4) & 0x7F);
}

}  // namespace tenon::arm
