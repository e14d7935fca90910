// Shrink-wrapping (Chow 1988): decides who saves each callee-saved register, and where, so that a
// path pays only for what it uses. Runs after allocation, and lays the frame out.
//
//   entry:  if (cached) return hit;     // needs no frame, so runs no prologue
//   miss:   prologue                    // saves rbx, which most runs from here write
//           if (rare) { save r12; ...; restore r12 }       // separate shrink-wrapping
//           epilogue
//
// Each callee-saved register that the function writes gets a region (save_regions.h): either just
// the blocks where it is busy, or those and all paths between them, whichever is entered less
// often. So does the frame, around those regions, the calls and the slots. A register whose region
// is entered about as often as the frame's is saved by the prologue; any other is saved separately.
//
// Where the convention lets a register be negotiated, the function saves it only if that is rare
// enough. Otherwise it leaves it to its callers, who then pay only if they use it.
//
// Invariants: a block that calls or names a slot is inside the frame, and so is each separate
// save's region; a block that writes a register which must be restored is inside its region, or the
// frame's if the prologue saves it. check_frame.h proves as much of the finished code.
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

/// Lays `frame` out, and inserts kEnterFrame, kLeaveFrame and the separate saves. Adds to
/// MachineFunction::leftToCallers.
void placeFrame(MachineFunction& function, Frame& frame, const FramePlacement& placement);

}  // namespace tenon
