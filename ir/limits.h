// The sizes beyond which input is refused. docs/limits.md lists them all.
#pragma once

#include <cstdint>

namespace tenon {

inline constexpr uint32_t kLargestAlignment = 1U << 30;
/// How far into a datum its last byte that is not zero may lie.
inline constexpr uint64_t kLargestInitializer = 1U << 30;
/// Of all that an object file stores. Code reaches no further than this on x86-64.
inline constexpr uint64_t kMostStoredBytes = 1U << 31;
/// Of a frame, and of a constant offset from an address. It leaves 32 bits room for small
/// additions.
inline constexpr int64_t kLargestOffset = (1U << 31) - (1U << 20);
/// Of the structs that one call passes and returns.
inline constexpr uint64_t kMostPassedBytes = 1U << 30;

}  // namespace tenon
