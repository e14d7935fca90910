// Decides who saves each register, and where, so that a path pays only for what it uses.
//
// Each preserved register that the function writes gets a region (save_regions.h): either just the
// blocks where it is busy, or those and all paths between them, whichever is entered less often. So
// does the frame, around those regions, the calls and the slots. A register whose region is entered
// about as often as the frame's is saved by the prologue; any other is saved apart.
//
// Where the convention lets a register be negotiated, the function saves it only if that is rare
// enough. Otherwise it leaves it to its callers, who then pay only if they use it.
#pragma once

#include <functional>

#include "tenon/frames/frame.h"

namespace tenon {

class SaveProblem;
using SavePolicy = std::function<void(SaveProblem&)>;

struct FramePlacement {
  /// The registers that an unwinder, which starts from a call, looks for among the prologue's.
  RegisterSet framedAtCalls;
  /// How much of a preserved float register a save must keep.
  unsigned floatBytes = 8;
  /// The function runs far less often than its callers, so it leaves them nothing that it can save.
  bool sparesCallers = false;
  /// Decides in place of all the prices, and leaves to callers whatever is negotiable.
  const SavePolicy* policy = nullptr;
};

/// Lays `frame` out, and inserts kEnterFrame, kLeaveFrame and the saves apart. Adds to
/// MachineFunction::leftToCallers.
void placeFrame(MachineFunction& function, Frame& frame, const FramePlacement& placement);

}  // namespace tenon
