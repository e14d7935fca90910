// Carries out an allocation: writes registers into the instructions, and inserts every move.
//
// Before an instruction come the transfers of split webs, then the copies into its fixed and tied
// registers; after it, the copies out of its fixed registers and the stores of its results. Moves
// on an edge go at the end of its source if that only jumps, and otherwise in a block of their own.
#pragma once

#include "tenon/regalloc/allocation.h"

namespace tenon {

void rewrite(MachineFunction& function, const FlowGraph& graph, const Positions& positions,
             const Webs& webs, const Allocation& allocation);

}  // namespace tenon
