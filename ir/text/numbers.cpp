#include "tenon/ir/text/numbers.h"

#include <algorithm>
#include <charconv>
#include <string>

namespace tenon::text {
namespace {

/// Far more than any significand has.
constexpr unsigned kQuotientBits = 128;
/// Every type overflows or underflows well inside ten to this power.
constexpr int64_t kDecimalRange = 5000;

std::optional<WideInt> parseDigits(std::string_view digits, unsigned base) {
  if (digits.empty() || digits.front() == '_') return std::nullopt;
  const unsigned width = digits.size() * 4;
  const WideInt wideBase(width, base % 16);
  WideInt value(width);
  for (const char& c : digits) {
    if (c == '_') continue;
    unsigned digit = 0;
    if (std::from_chars(&c, &c + 1, digit, base).ptr == &c) return std::nullopt;
    value = (base == 16 ? value << 4 : value * wideBase) + WideInt(width, digit);
  }
  return value;
}

WideInt powerOfTen(unsigned exponent, unsigned width) {
  WideInt power(width, 1);
  for (WideInt square(width, 10); exponent != 0; exponent /= 2, square = square * square) {
    if (exponent % 2 != 0) power = power * square;
  }
  return power;
}

/// `digits * 10^exponent`. An inexact quotient has its lowest bit set, so it is never a tie.
ExactFloat scale(const WideInt& digits, int exponent) {
  const unsigned places = std::abs(exponent);
  const unsigned width = digits.width() + places * 4 + kQuotientBits + 1;
  const WideInt power = powerOfTen(places, width);
  if (exponent >= 0) return {.significand = digits.zeroExtended(width) * power};
  const int shift =
      std::max<int>(kQuotientBits + power.significantBits() - digits.significantBits(), 0);
  const WideInt dividend = digits.zeroExtended(width) << shift;
  WideInt quotient = dividend / power;
  if (power * quotient != dividend) quotient.setBit(0);
  return {.significand = quotient, .exponent = -shift};
}

}  // namespace

std::optional<WideInt> parseNatural(std::string_view spelling) {
  const char* end = spelling.data() + spelling.size();
  uint64_t small = 0;
  const auto [stop, error] = std::from_chars(end - spelling.size(), end, small);
  if (stop == end && error == std::errc()) return WideInt(64, small);
  if (spelling.size() > kLongestNumber) return std::nullopt;
  return spelling.starts_with("0x") ? parseDigits(spelling.substr(2), 16)
                                    : parseDigits(spelling, 10);
}

std::optional<ExactFloat> parseDecimal(std::string_view spelling) {
  if (spelling.size() > kLongestNumber) return std::nullopt;
  int32_t written = 0;
  const size_t mark = spelling.find_first_of("eE");
  if (mark != std::string_view::npos) {
    std::string_view text = spelling.substr(mark + 1);
    if (text.starts_with('+')) text.remove_prefix(1);
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), written);
    if (stop != text.data() + text.size() || error != std::errc()) return std::nullopt;
  }
  std::string digits(spelling.substr(0, mark));
  std::erase(digits, '_');
  int64_t exponent = written;
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<int64_t>(digits.size() - point);
  }
  const auto value = parseDigits(digits, 10);
  if (!value) return std::nullopt;
  const auto lowest = -kDecimalRange - static_cast<int64_t>(digits.size());
  return scale(*value, static_cast<int>(std::clamp(exponent, lowest, kDecimalRange)));
}

}  // namespace tenon::text
