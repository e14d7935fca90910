// Counts the uses of values.
#pragma once

#include "tenon/ir/function.h"

namespace tenon {

/// How many operands name each value.
using UseCounts = SparedVector<Value, uint32_t>;

/// Counts the operands of dead instructions too.
inline UseCounts countUses(const Function& function) {
  UseCounts uses(function.instructions.size());
  for (const Value value : function.instructions.ids()) {
    if (!function[value].block) continue;
    for (const Value operand : function.operands(value)) ++uses[operand];
  }
  return uses;
}

}  // namespace tenon
