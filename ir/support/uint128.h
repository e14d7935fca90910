// An unsigned integer of 128 bits, which compilers for 32-bit machines do not have.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

namespace tenon {

/// Behaves as the compiler's own type does. Shifts are by less than 128.
class PortableUint128 {
 public:
  constexpr PortableUint128() = default;
  template <std::integral T>
  constexpr PortableUint128(T value)
      : high_(std::signed_integral<T> && int64_t(value) < 0 ? UINT64_MAX : 0), low_(value) {}
  constexpr explicit operator uint64_t() const { return low_; }

 private:
  using Self = PortableUint128;
  constexpr PortableUint128(uint64_t high, uint64_t low) : high_(high), low_(low) {}

 public:
  friend constexpr auto operator<=>(Self, Self) = default;
  friend constexpr Self operator~(Self x) { return {~x.high_, ~x.low_}; }
  friend constexpr Self operator&(Self x, Self y) { return {x.high_ & y.high_, x.low_ & y.low_}; }
  friend constexpr Self operator|(Self x, Self y) { return {x.high_ | y.high_, x.low_ | y.low_}; }
  friend constexpr Self operator<<(Self x, unsigned n) {
    if (n >= 64) return {x.low_ << (n - 64), 0};
    return {x.high_ << n | x.low_ >> 1 >> (63 - n), x.low_ << n};
  }
  friend constexpr Self operator>>(Self x, unsigned n) {
    if (n >= 64) return {0, x.high_ >> (n - 64)};
    return {x.high_ >> n, x.low_ >> n | x.high_ << 1 << (63 - n)};
  }
  friend constexpr Self operator+(Self x, Self y) {
    const uint64_t low = x.low_ + y.low_;
    return {x.high_ + y.high_ + (low < x.low_), low};
  }
  friend constexpr Self operator-(Self x) { return ~x + 1; }
  friend constexpr Self operator-(Self x, Self y) { return x + -y; }
  friend constexpr Self operator*(Self x, Self y) {
    const uint64_t a = x.low_ >> 32, b = uint32_t(x.low_), c = y.low_ >> 32, d = uint32_t(y.low_);
    return Self(x.high_ * y.low_ + x.low_ * y.high_ + a * c, b * d) + ((Self(a * d) + b * c) << 32);
  }
  friend constexpr Self operator/(Self x, Self y) {
    Self quotient;
    for (unsigned n = 128; n-- > 0;) {
      if ((x >> n) < y) continue;
      x -= y << n;
      quotient += Self(1) << n;
    }
    return quotient;
  }
  friend constexpr Self operator%(Self x, Self y) { return x - x / y * y; }
  constexpr Self& operator+=(Self other) { return *this = *this + other; }
  constexpr Self& operator-=(Self other) { return *this = *this - other; }
  constexpr Self& operator*=(Self other) { return *this = *this * other; }
  constexpr Self& operator++() { return *this += 1; }

 private:
  uint64_t high_ = 0;  ///< First, for comparisons.
  uint64_t low_ = 0;
};

#ifdef __SIZEOF_INT128__
using Uint128 = __uint128_t;
#else
using Uint128 = PortableUint128;
#endif

}  // namespace tenon
