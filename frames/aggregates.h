// How the ABI documents classify a C struct or union.
#pragma once

#include <array>
#include <optional>

#include "tenon/ir/signature.h"

namespace tenon {

/// System V AMD64, section 3.2.3: the type that carries each eightbyte, or none for class MEMORY.
/// An eightbyte has no type if it is padding, or the rest of an f80 or an f128.
std::optional<std::array<Type, 2>> classifyEightbytes(const Aggregate& aggregate);

/// AAPCS32 and AAPCS64: the one float type that fills a homogeneous floating-point aggregate of up
/// to four members. Void for any other aggregate.
Type homogeneousFloatOf(const Aggregate& aggregate);

}  // namespace tenon
