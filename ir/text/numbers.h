// Gives the spelling of a number its exact value.
#pragma once

#include <optional>
#include <string_view>

#include "tenon/ir/support/float_format.h"

namespace tenon::text {

/// A longer spelling is refused, which bounds the work.
inline constexpr size_t kLongestNumber = 20000;

/// Decimal, or hexadecimal after "0x"; underscores are ignored. None if it is malformed.
std::optional<WideInt> parseNatural(std::string_view spelling);

/// A decimal number with an optional fraction and exponent, close enough to round correctly to any
/// floating-point type. None if it is malformed.
std::optional<ExactFloat> parseDecimal(std::string_view spelling);

}  // namespace tenon::text
