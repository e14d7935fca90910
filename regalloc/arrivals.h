// Lets a function's arguments arrive wherever allocation wants them.
#pragma once

#include "tenon/regalloc/allocate.h"
#include "tenon/regalloc/allocation.h"

namespace tenon {

/// Unties the entry from each register of `carriers`, and lists those in MachineFunction::arrivals.
void releaseArrivals(MachineFunction& function, RegisterSet carriers);

/// Gives each its web's first register, or another carrier where that will not do.
void settleArrivals(MachineFunction& function, const Webs& webs, const Allocation& allocation,
                    const RegisterBudget& budget);

}  // namespace tenon
