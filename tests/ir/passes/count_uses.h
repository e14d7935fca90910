// Counts uses afresh, to check those that the passes keep up.
#pragma once

#include "tenon/ir/analysis/uses.h"

namespace tenon {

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
