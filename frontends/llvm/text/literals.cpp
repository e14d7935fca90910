#include "tenon/frontends/llvm/text/literals.h"

#include <bit>
#include <charconv>
#include <optional>

#include "tenon/ir/support/bits.h"
#include "tenon/ir/text/numbers.h"

namespace tenon::ll {
namespace {

/// LLVM writes a half or a float as the double with the same value. Working on the bits keeps the
/// payload of a NaN. Gives nothing if the narrow format lacks the value.
std::optional<uint64_t> narrowed(uint64_t bits, Type type) {
  constexpr int kFractionBits = 52;
  constexpr int kBias = 1023;
  const int fractionBits = type == kF16 ? 10 : 23;
  const int bias = type == kF16 ? 15 : 127;
  const uint64_t sign = bits >> 63 << (type.bits() - 1);
  if (bits << 1 == 0) return sign;

  uint64_t fraction = bits & lowMask(kFractionBits);
  int exponent = static_cast<int>(bits << 1 >> (kFractionBits + 1)) - kBias;
  int dropped = kFractionBits - fractionBits;
  if (exponent == kBias + 1) {
    exponent = bias + 1;
  } else if (exponent > bias) {
    return {};
  } else if (exponent <= -bias) {
    fraction |= 1ULL << kFractionBits;
    dropped += 1 - bias - exponent;
    exponent = -bias;
  }
  if ((fraction & lowMask(dropped)) != 0) return {};
  return sign | static_cast<uint64_t>(exponent + bias) << fractionBits | fraction >> dropped;
}

std::optional<uint64_t> hexadecimal(std::string_view digits) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, 16);
  return end == digits.end() && error == std::errc() ? value : std::optional<uint64_t>();
}

std::optional<uint64_t> decimalDouble(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error != std::errc() || text.find('.') == text.npos) return {};
  return std::bit_cast<uint64_t>(value);
}

}  // namespace

WideInt readWideInteger(Scanner& in, Type type) {
  const bool isNegative = in.peek() == '-';
  const char* start = in.position() + isNegative;
  const std::string_view digits(start, std::strspn(start, "0123456789"));
  const std::optional<WideInt> natural = text::parseNatural(digits);
  if (digits.empty() || !natural || isOfClass(*digits.end(), kInName))
    in.failExpecting("an integer");
  in.advance(digits.end() - in.position());
  const WideInt magnitude = natural->zeroExtended(type.bits());
  return isNegative ? -magnitude : magnitude;
}

std::array<uint64_t, 2> readFloatBits(Scanner& in, Type type) {
  const char* start = in.position();
  const char* end = start;
  while (isOfClass(*end, kInName) || *end == '+') ++end;
  const std::string_view text(start, end);
  const auto hasForm = [&](std::string_view prefix) {
    return text.starts_with(prefix) && text.size() == prefix.size() + type.bits() / 4;
  };

  std::optional<uint64_t> low;
  std::optional<uint64_t> high = 0;
  if (type == kF80 && hasForm("0xK")) {
    high = hexadecimal(text.substr(3, 4));
    low = hexadecimal(text.substr(7));
  } else if (type == kF128 && hasForm("0xL")) {
    low = hexadecimal(text.substr(3, 16));
    high = hexadecimal(text.substr(19));
  } else if (type == kF16 && hasForm("0xH")) {
    low = hexadecimal(text.substr(3));
  } else if (type.bits() <= 64) {
    low = text.starts_with("0x") ? hexadecimal(text.substr(2)) : decimalDouble(text);
    if (low && type != kF64) low = narrowed(*low, type);
  }
  if (!low || !high) in.failExpecting("a floating-point number that its type holds exactly");
  in.advance(text.size());
  return {*low, *high};
}

}  // namespace tenon::ll
