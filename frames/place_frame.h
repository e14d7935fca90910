// Decides where the prologue and the epilogues run, so that a path that needs no frame builds none.
//
// The prologue opens the lowest block that dominates everything that needs the frame and lies on no
// cycle. The frame lasts through the blocks that this one dominates, and ends at their exits and on
// the edges that leave them. Within it, save_apart.h saves single registers later still.
#pragma once

#include "tenon/frames/frame.h"

namespace tenon {

struct FramePlacement {
  /// If not, the prologue opens the function, and saves every register that needs it.
  bool shrinkWraps = true;
  /// The registers that an unwinder, which starts from a call, looks for among the prologue's.
  RegisterSet framedAtCalls;
  /// How much of a preserved float register a save must keep.
  unsigned floatBytes = 8;
};

/// Lays `frame` out, inserts kEnterFrame and kLeaveFrame, and sets MachineBlock::isInsideFrame.
void placeFrame(MachineFunction& function, Frame& frame, const FramePlacement& placement);

}  // namespace tenon
