// Shrink-wraps preserved registers one by one.
//
// A register is busy in the blocks that lie on a path from a write of it to a use of it. No path
// enters those blocks twice, so a save on each way in runs at most once. The register stays saved
// until a path that never entered them joins, or the function ends. Where those saves run much
// less often than the prologue, and are few, the register is saved apart from the frame.
#pragma once

#include "tenon/frames/frame.h"
#include "tenon/frames/register_flow.h"

namespace tenon {

/// The prologue saves a register in fewer bytes, and often in fewer instructions. So a save apart
/// may run at most this often for each run of the prologue.
inline constexpr float kMostShareOfPrologue = 0.6F;

struct SaveApartInput {
  const FlowGraph& graph;
  /// The preserved registers that are busy in each block.
  const SetsByBlock& busy;
  /// How often the prologue runs.
  float frameFrequency;
  /// Those that no call may find saved apart.
  RegisterSet framedAtCalls;
  unsigned floatBytes;
};

/// Adds the stores and loads, with blocks for those on edges. Sets MachineFunction::savesApart and
/// MachineBlock::savedApart.
void saveApart(MachineFunction& function, const SaveApartInput& input);

}  // namespace tenon
