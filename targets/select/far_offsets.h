// Lets accesses whose offsets are out of range share one nearer base, as in a large struct.
//
//   load [s + 5936]; store [s + 5940]    becomes    t = s + 5888; load [t + 48]; store [t + 52]
//
// Runs between selection and allocation. What it leaves, expansion reaches by a scratch register.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

struct OffsetRules {
  /// Adds its `immediate` to a register.
  MachineOpcode addition;
  /// Whether `access` can have this offset.
  bool (*fits)(const Operation& access, int64_t offset);
  /// What to add to a base, for accesses from `offset` up. One `addition` can do that.
  int32_t (*anchorFor)(int32_t offset);
};

void shareFarOffsets(MachineFunction& function, const OffsetRules& rules);

}  // namespace tenon
