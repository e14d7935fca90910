// An integer of any fixed width, whose arithmetic wraps.
//
// It serves literals and the interpreter, so it is plain rather than fast. Both operands of a
// binary operation have one width.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tenon {

class WideInt {
 public:
  /// `value` is cut or zero-extended to `width` bits.
  explicit WideInt(unsigned width = 64, uint64_t value = 0);
  /// Likewise from words, lowest first.
  WideInt(unsigned width, std::span<const uint64_t> source);

  unsigned width() const { return width_; }
  /// Lowest first; the bits above the width are zero.
  std::span<const uint64_t> words() const { return width_ <= 64 ? std::span(&small_, 1) : large_; }
  uint64_t low() const { return words()[0]; }
  bool bit(unsigned index) const {
    return index < width_ && (words()[index / 64] >> index % 64 & 1);
  }
  void setBit(unsigned index) { mutableWords()[index / 64] |= 1ULL << index % 64; }
  bool isNegative() const { return bit(width_ - 1); }
  bool isZero() const { return significantBits() == 0; }
  /// The position of the highest set bit, plus one.
  unsigned significantBits() const;
  unsigned trailingZeros() const;
  unsigned popcount() const;

  /// Cut or extended to `width` bits.
  WideInt zeroExtended(unsigned width) const { return {width, words()}; }
  WideInt signExtended(unsigned width) const;
  WideInt magnitude() const { return isNegative() ? -*this : *this; }

  bool operator==(const WideInt&) const = default;
  /// Unsigned.
  bool operator<(const WideInt& other) const;
  WideInt operator~() const;
  WideInt operator-() const { return ~*this + WideInt(width_, 1); }
  WideInt operator&(const WideInt& other) const;
  WideInt operator|(const WideInt& other) const;
  WideInt operator^(const WideInt& other) const;
  WideInt operator+(const WideInt& other) const;
  WideInt operator-(const WideInt& other) const { return *this + -other; }
  WideInt operator*(const WideInt& other) const;
  /// Logical shifts, by any amount.
  WideInt operator<<(unsigned amount) const;
  WideInt operator>>(unsigned amount) const;
  /// Unsigned. The divisor is not zero.
  WideInt operator/(const WideInt& divisor) const;
  WideInt operator%(const WideInt& divisor) const { return *this - *this / divisor * divisor; }

 private:
  std::span<uint64_t> mutableWords() { return width_ <= 64 ? std::span(&small_, 1) : large_; }
  /// A number of this width whose word `i` is `wordAt(i)`, asked in rising order.
  template <class WordAt>
  WideInt generate(WordAt wordAt) const;
  /// Zero outside the number.
  uint64_t word(size_t index) const { return index < words().size() ? words()[index] : 0; }
  void clearUnusedBits();

  unsigned width_;
  uint64_t small_ = 0;
  std::vector<uint64_t> large_;
};

}  // namespace tenon
