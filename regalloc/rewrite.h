// Rewriting: an allocation says only where each web is at each position. This makes the code do so,
// by writing registers into the instructions and inserting every move. It also takes the function
// out of SSA form, as phis become copies on edges.
//
// Let v1 be in rbx, v2 in rdx, and v3 in rcx except at the call:
//
//   v2 = call f(v1)           [slot] = rcx       a transfer (transfers.h)
//                             rdi = rbx          a copy into a fixed operand
//                             call f
//                             rdx = rax          a copy out of a fixed result
//   ... v3                    rcx = [slot]       a transfer
//
// Before an instruction come the transfers of split webs, in up to two parallel moves, and then in
// one more the copies into its fixed and tied registers. After it, in one, come the copies out of
// its fixed registers and the stores of its results. Moves on an edge go at the end of its source
// if that only jumps, and otherwise in a block of their own.
//
// Invariants: afterwards each operand has a register, but for a foldable one that is read from its
// slot; and each transfer has been made once.
#pragma once

#include "tenon/regalloc/allocation.h"

namespace tenon {

void rewrite(MachineFunction& function, const Predecessors& predecessors,
             const Positions& positions, const Webs& webs, const Allocation& allocation);

}  // namespace tenon
