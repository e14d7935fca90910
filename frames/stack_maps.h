// Describes each call of a function to a collector: where the frame's references are, and how to
// get from the frame to its caller's. docs/stack-maps.md gives the format.
#pragma once

#include <span>

#include "tenon/frames/frame.h"

namespace tenon {

/// Makes each collecting call clobber every general register. Its function then has whatever a
/// collector must find in memory, its callers' registers included. Runs before allocation.
void clobberAtCollectingCalls(MachineFunction& function);

/// Fills CodeList::stackMaps, and binds a label at each return address. Runs after whatever else
/// changes `code`, which was made from the blocks in `order`.
void addStackMaps(CodeList& code, const Frame& frame, std::span<const BlockId> order);

}  // namespace tenon
