#include "tenon/ir/support/wide_int.h"

#include <algorithm>
#include <bit>

#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/uint128.h"

namespace tenon {

WideInt::WideInt(unsigned width, uint64_t value) : WideInt(width, std::span(&value, 1)) {}

WideInt::WideInt(unsigned width, std::span<const uint64_t> source) : width_(width) {
  if (width > 64) large_.resize((width + 63) / 64);
  std::copy_n(source.begin(), std::min(source.size(), words().size()), mutableWords().begin());
  clearUnusedBits();
}

void WideInt::clearUnusedBits() { mutableWords().back() &= lowMask((width_ - 1) % 64 + 1); }

template <class WordAt>
WideInt WideInt::generate(WordAt wordAt) const {
  WideInt result(width_);
  const auto out = result.mutableWords();
  for (size_t i = 0; i < out.size(); ++i) out[i] = wordAt(i);
  result.clearUnusedBits();
  return result;
}

unsigned WideInt::significantBits() const {
  for (size_t i = words().size(); i-- > 0;) {
    if (word(i) != 0) return i * 64 + std::bit_width(word(i));
  }
  return 0;
}

unsigned WideInt::trailingZeros() const {
  for (size_t i = 0; i < words().size(); ++i) {
    if (word(i) != 0) return i * 64 + std::countr_zero(word(i));
  }
  return width_;
}

unsigned WideInt::popcount() const {
  unsigned count = 0;
  for (const uint64_t each : words()) count += std::popcount(each);
  return count;
}

WideInt WideInt::signExtended(unsigned width) const {
  return isNegative() ? ~(~*this).zeroExtended(width) : zeroExtended(width);
}

bool WideInt::operator<(const WideInt& other) const {
  return std::lexicographical_compare(words().rbegin(), words().rend(), other.words().rbegin(),
                                      other.words().rend());
}

WideInt WideInt::operator~() const {
  return generate([&](size_t i) { return ~word(i); });
}

WideInt WideInt::operator&(const WideInt& other) const {
  return generate([&](size_t i) { return word(i) & other.word(i); });
}

WideInt WideInt::operator|(const WideInt& other) const {
  return generate([&](size_t i) { return word(i) | other.word(i); });
}

WideInt WideInt::operator^(const WideInt& other) const {
  return generate([&](size_t i) { return word(i) ^ other.word(i); });
}

WideInt WideInt::operator+(const WideInt& other) const {
  Uint128 sum = 0;
  return generate([&](size_t i) {
    sum = (sum >> 64) + word(i) + other.word(i);
    return static_cast<uint64_t>(sum);
  });
}

WideInt WideInt::operator*(const WideInt& other) const {
  WideInt product(width_);
  const auto out = product.mutableWords();
  for (size_t j = 0; j < out.size(); ++j) {
    if (other.word(j) == 0) continue;
    Uint128 sum = 0;
    for (size_t i = 0; i + j < out.size(); ++i) {
      sum = (sum >> 64) + out[i + j] + Uint128{word(i)} * other.word(j);
      out[i + j] = static_cast<uint64_t>(sum);
    }
  }
  product.clearUnusedBits();
  return product;
}

WideInt WideInt::operator<<(unsigned amount) const {
  return generate([&](size_t i) {
    const Uint128 pair = Uint128{word(i - amount / 64)} << 64 | word(i - amount / 64 - 1);
    return static_cast<uint64_t>(pair << amount % 64 >> 64);
  });
}

WideInt WideInt::operator>>(unsigned amount) const {
  return generate([&](size_t i) {
    const Uint128 pair = Uint128{word(i + amount / 64 + 1)} << 64 | word(i + amount / 64);
    return static_cast<uint64_t>(pair >> amount % 64);
  });
}

WideInt WideInt::operator/(const WideInt& divisor) const {
  if (width_ <= 64) return WideInt(width_, low() / divisor.low());
  WideInt quotient(width_);
  if (*this < divisor) return quotient;
  WideInt rest = *this;
  for (unsigned place = significantBits() - divisor.significantBits() + 1; place-- > 0;) {
    const WideInt multiple = divisor << place;
    if (rest < multiple) continue;
    rest = rest - multiple;
    quotient.setBit(place);
  }
  return quotient;
}

}  // namespace tenon
