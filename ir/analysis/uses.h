// Counts the uses of values.
#pragma once

#include "tenon/ir/function.h"

namespace tenon {

/// How many operands name each value.
using UseCounts = SparedVector<Value, uint32_t>;

}  // namespace tenon
