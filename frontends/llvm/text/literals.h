// Number literals that need more than one machine integer's arithmetic.
#pragma once

#include <array>
#include <cstdint>

#include "tenon/frontends/llvm/text/scanner.h"
#include "tenon/ir/support/wide_int.h"
#include "tenon/ir/type.h"

namespace tenon::ll {

/// A decimal integer in two's complement.
WideInt readWideInteger(Scanner& in, Type type);

/// The bit pattern of a floating-point literal, lowest word first.
std::array<uint64_t, 2> readFloatBits(Scanner& in, Type type);

}  // namespace tenon::ll
