// What a short look at a value's definition tells about its bits.
#pragma once

#include "tenon/ir/function.h"

namespace tenon {

/// The bits of the integer `value` that may be set; so also a bound on it as an unsigned number.
/// All of them for a type wider than 64 bits.
uint64_t possibleBits(const Function& function, Value value, unsigned depth = 3);

}  // namespace tenon
