// Finds where references are at each call, from the allocated code alone.
//
// A register or a slot holds a live reference if what is in it can reach an operand that is marked
// as one, through any moves, spills and reloads. That finds every copy that matters and no other,
// whichever allocator made the code, and wherever saves were put.
#pragma once

#include <span>
#include <vector>

#include "tenon/frames/frame.h"

namespace tenon {

struct LiveReferences {
  RegisterSet registers;
  std::vector<int32_t> slots;  ///< Relative to the CFA, rising.

  bool operator==(const LiveReferences&) const = default;
};

/// Whether `operation` is a call that the IR makes. No other can lead to a collection.
inline bool isSafepoint(const MachineFunction& function, const Operation& operation) {
  return operation.has(machine_trait::kCall) && function.calls[operation.call].instruction;
}

/// What outlasts each safepoint of the blocks in `order`. The references in locals are not listed.
std::vector<LiveReferences> findLiveReferences(const MachineFunction& function, const Frame& frame,
                                               std::span<const BlockId> order);

}  // namespace tenon
