// Finds the blocks that need each preserved register saved, and those that need the frame.
#pragma once

#include "tenon/frames/frame.h"
#include "tenon/frames/register_flow.h"

namespace tenon {

class FrameNeeds {
 public:
  FrameNeeds(const MachineFunction& function, const Frame& frame);

  /// Of the registers that the frame must restore.
  RegisterSet written(BlockId block) const { return written_[block]; }
  const FrameUse& use() const { return use_; }
  RegisterSet readByExits() const { return readByExits_; }
  /// Whether the block needs the frame for something other than a saved register.
  bool hasCallOrSlot(BlockId block) const { return uses_[block] != 0; }

  /// Where each of `among` is written, or holds something that was written and is still wanted.
  SetsByBlock busyRegisters(const SweptGraph& graph, RegisterSet among) const;
  /// Marks with the stack pointer the blocks with a call, and those in which a slot may be live.
  void addBusyFrame(const SweptGraph& graph, SetsByBlock& busy) const;

 private:
  enum Use : uint8_t {
    kCalls = 1,
    kStoresSpill = 2,
    kLoadsSpill = 4,  ///< One that the block has not just stored.
    kNamesLocal = 8,
    kWritesUnsaved = 16,  ///< A dead end does, and no epilogue may undo that.
  };
  bool mayReachLocal(BlockId block) const;

  const MachineFunction& function_;
  SetsByBlock written_;
  SetsByBlock exposed_;  ///< What each block reads before it writes it.
  FrameUse use_;
  IdVector<BlockId, uint8_t> uses_;
  RegisterSet readByExits_;
};

/// Adds to each register's blocks all those on a path from one of them to another. No path enters
/// the result twice. Gives the registers that gained a block.
RegisterSet fillPathsBetween(const SweptGraph& graph, SetsByBlock& busy);

}  // namespace tenon
