// Arithmetic on bit widths and alignments.
#pragma once

#include <cstdint>

namespace tenon {

/// Multiplying by this spreads a key over the high bits, for hashing.
inline constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

/// The lowest `bits` bits set; all of them from 64 up.
constexpr uint64_t lowMask(unsigned bits) { return bits >= 64 ? ~0ULL : (1ULL << bits) - 1; }

constexpr bool isLowMask(uint64_t mask) { return mask != 0 && (mask & (mask + 1)) == 0; }

/// Reads the lowest `bits` bits, from 1 to 64, as a signed number.
constexpr int64_t signExtend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

constexpr bool fitsSigned(int64_t value, unsigned bits) { return signExtend(value, bits) == value; }
constexpr bool fitsUnsigned(uint64_t value, unsigned bits) { return value <= lowMask(bits); }

/// `alignment` is a power of two.
template <class T>
constexpr T alignUp(T value, uint64_t alignment) {
  return static_cast<T>((value + alignment - 1) & ~(alignment - 1));
}

/// The low `bits` bits of `value`, over and over. `bits` is a power of two.
constexpr uint64_t repeated(uint64_t value, unsigned bits) {
  return (value & lowMask(bits)) * (UINT64_MAX / lowMask(bits));
}

}  // namespace tenon
