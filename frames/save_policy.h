// Where one function saves its preserved registers and builds its frame, as a problem for a policy
// from outside the tree.
//
// It starts at the least that is right: the frame only around the blocks that need it, with every
// register saved by the prologue. A policy can only widen a region, or save a register separately,
// so whatever it decides is right too.
#pragma once

#include "tenon/frames/frame_needs.h"
#include "tenon/frames/save_regions.h"

namespace tenon {

class SaveProblem {
 public:
  SaveProblem(const MachineFunction& function, const SweptGraph& graph, const FrameNeeds& needs,
              RegisterSet written, RegisterSet framedAtCalls);

  const MachineFunction& function() const { return function_; }
  const FlowGraph& graph() const { return graph_; }
  /// The preserved registers that the function writes, and so must save.
  RegisterSet registers() const {
    return written_ - RegisterSet::of({function_.registerFile->linkRegister});
  }
  /// Those that must be saved throughout `block`.
  RegisterSet busyIn(BlockId block) const { return busy_[block] & registers(); }

  // For each run of the function, as things stand. Each takes a walk over the blocks.

  /// How often `reg` would be saved if it were saved separately. Infinite if it cannot be.
  float savesApart(Register reg) const;
  float prologues() const;

  /// Makes `reg` busy in `block`, so that it is saved there or earlier.
  void keepSavedIn(Register reg, BlockId block) { busy_[block].add(reg); }
  /// Makes it busy on every path between two busy blocks, so that no run saves it twice.
  void keepSavedBetween(Register reg);
  void keepFrameIn(BlockId block) { keepSavedIn(theFrame_, block); }
  /// Saves `reg` on each way into its busy blocks, and not in the prologue; if that can be done.
  void saveApart(Register reg) { separate_.add(reg); }

  struct Solution {
    SetsByBlock saved;  ///< As in SaveRegions.
    RegisterSet separate;
  };
  Solution solution() const;

 private:
  SaveRegions regionsOf(RegisterSet among) const {
    return {function_, graph_, busy_, among, framedAtCalls_};
  }
  SaveRegions frameAround(const SaveRegions& registers) const;

  const MachineFunction& function_;
  const SweptGraph& graph_;
  const FrameNeeds& needs_;
  RegisterSet written_;
  RegisterSet framedAtCalls_;
  Register theFrame_;
  SetsByBlock busy_;
  RegisterSet separate_;
};

}  // namespace tenon
