// Makes registers right on the edge by which a call unwinds.
//
// To the allocator, an invoked call comes back either way, and its kInvoke then chooses an edge.
// In truth the unwinder skips what lies between the two, and restores only the registers that the
// platform preserves, however many more the callee would have.
//
//   as allocated               made true
//   call f                     [slot] = rsi; call f; invoke
//   rbx = rax; r12 = [v]       returned:  rbx = rax; r12 = [v]
//   invoke                     unwound:   rsi = [slot]; r12 = [v]
//
// Here `f` is known to leave rsi alone, and the landing pad reads rsi and r12.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// Before allocation. A function that catches, and then returns, must give its caller back the
/// registers that the unwinder has lost. So such calls clobber them, and the frame saves them.
void clobberAtCatchingCalls(MachineFunction& function);

/// After allocation. Afterwards each kInvoke directly follows its call.
void separateLandingPads(MachineFunction& function);

}  // namespace tenon
