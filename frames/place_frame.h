// Decides where the prologue and the epilogues run, so that a path that needs no frame builds none.
//
// The prologue opens the lowest block that dominates everything that needs the frame and lies on no
// cycle. The frame lasts through the blocks that this one dominates, and ends at their exits and on
// the edges that leave them. Runs after Frame::layOut().
#pragma once

#include "tenon/frames/frame.h"

namespace tenon {

/// Inserts kEnterFrame and kLeaveFrame, and sets MachineBlock::isInsideFrame.
void placeFrame(MachineFunction& function, const Frame& frame, bool shrinkWraps);

}  // namespace tenon
