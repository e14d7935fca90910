// Writes out a function's blocks as one list of the target's own instructions.
//
// Edges become branches or fall through, slots become addresses, and frame markers become the
// prologue and epilogues. Tail duplication replaces a jump to a short block by a copy of that
// block, which is also how each handler of an interpreter gets its own dispatch.
#pragma once

#include <span>

#include "tenon/targets/target.h"

namespace tenon {

CodeList linearize(MachineFunction& function, std::span<const BlockId> order, const Frame& frame,
                   const Target& target, bool isPositionIndependent);

}  // namespace tenon
