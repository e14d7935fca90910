// Which constants fit into an instruction, and how. `width` is the operand size in bytes.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "tenon/ir/support/bits.h"

namespace tenon::aarch64 {

/// Of add, sub and cmp: 12 bits, perhaps shifted by 12.
constexpr bool isAddImmediate(uint64_t value) {
  return fitsUnsigned(value, 12) || (value & ~0xFFF000ULL) == 0;
}

constexpr uint64_t magnitudeOf(int64_t value) {
  return value < 0 ? -static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// The fields N, immr and imms, in place, of a pattern that repeats one rotated run of ones.
constexpr std::optional<uint32_t> encodeLogical(uint64_t value, unsigned width) {
  if (width == 4) value = (value & lowMask(32)) * 0x100000001;
  if (value == 0 || ~value == 0) return std::nullopt;
  // With a whole run at the bottom, the zeros at the top are the rest of one period.
  const int rotation = std::countr_zero(value & (value + 1));
  const uint64_t aligned = std::rotr(value, rotation);
  const int ones = std::countr_one(aligned);
  const int period = ones + std::countl_zero(aligned);
  if (std::rotr(value, period) != value) return std::nullopt;
  const uint32_t immr = -rotation & (period - 1);
  const uint32_t imms = (-2 * period | (ones - 1)) & 63;
  return (period / 64) << 22 | immr << 16 | imms << 10;
}

/// The movz, movn or orr that makes `value`, without its size bit and its register.
constexpr std::optional<uint32_t> encodeMove(uint64_t value, unsigned width) {
  constexpr uint32_t kMovz = 0x52800000, kMovn = 0x12800000, kOrrZero = 0x320003E0;
  for (const uint32_t opcode : {kMovz, kMovn}) {
    const uint64_t bits = (opcode == kMovz ? value : ~value) & lowMask(width * 8);
    const unsigned chunk = bits == 0 ? 0 : std::countr_zero(bits) / 16;
    if (fitsUnsigned(bits >> chunk * 16, 16)) return opcode | chunk << 21 | bits >> chunk * 16 << 5;
  }
  if (const auto pattern = encodeLogical(value, width)) return kOrrZero | *pattern;
  return std::nullopt;
}

/// fmov's 8 bits: a sign, 3 bits of exponent and 4 of fraction.
constexpr std::optional<uint32_t> encodeFloat(uint64_t bits, unsigned width) {
  const unsigned zeros = width == 8 ? 48 : 19;
  const unsigned copies = width == 8 ? 8 : 5;
  const uint64_t exponentTop = bits >> (zeros + 6) & lowMask(copies + 1);
  if ((bits & lowMask(zeros)) != 0) return std::nullopt;
  if (exponentTop != lowMask(copies) && exponentTop != 1ULL << copies) return std::nullopt;
  return (bits >> (width * 8 - 1) & 1) << 7 | (bits >> zeros & 0x7F);
}

constexpr bool isScaledOffset(int64_t offset, unsigned width) {
  return (offset & (width - 1)) == 0 && offset >= 0 && offset < 4096 * int64_t{width};
}
/// Also the range of a step, before or after the access.
constexpr bool isUnscaledOffset(int64_t offset) { return fitsSigned(offset, 9); }
constexpr bool isAccessOffset(int64_t offset, unsigned width) {
  return isScaledOffset(offset, width) || isUnscaledOffset(offset);
}
constexpr bool isPairOffset(int64_t offset, unsigned width) {
  return (offset & (width - 1)) == 0 && fitsSigned(offset >> std::countr_zero(width), 7);
}

/// One of the forms of `movi`, `mvni` and the vector `fmov`.
struct VectorImmediate {
  uint8_t byte;
  uint8_t laneBytes;  ///< With 8, each bit of `byte` stands for a byte.
  uint8_t shift = 0;
  bool isInverted = false;
  bool isFloat = false;
};

/// For a vector with `word` in each 64 bits.
constexpr std::optional<VectorImmediate> encodeVector(uint64_t word) {
  if (word == repeated(word, 8)) return {{static_cast<uint8_t>(word), 1}};
  for (const uint8_t bytes : {2, 4}) {
    for (uint8_t shift = 0; shift < 8 * bytes; shift += 8) {
      for (const uint64_t bits : {word, ~word}) {
        const auto byte = static_cast<uint8_t>(bits >> shift);
        if (bits == repeated(uint64_t{byte} << shift, 8 * bytes))
          return {{byte, bytes, shift, bits != word}};
      }
    }
  }
  for (const uint8_t bytes : {4, 8}) {
    const auto byte = word == repeated(word, 8 * bytes)
                          ? encodeFloat(word & lowMask(8 * bytes), bytes)
                          : std::nullopt;
    if (byte) return {{.byte = static_cast<uint8_t>(*byte), .laneBytes = bytes, .isFloat = true}};
  }
  const uint64_t lowBits = word & repeated(1, 8);
  if (lowBits * UINT8_MAX != word) return {};
  return {{static_cast<uint8_t>(lowBits * 0x0102040810204080 >> 56), 8}};
}

}  // namespace tenon::aarch64
