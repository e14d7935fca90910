// Proves an allocation right, whichever allocator made it, in the manner of regalloc2's checker.
//
// The checker runs the final code on names instead of numbers. Each register and slot holds the set
// of SSA values that it is known to equal; moves copy sets, clobbers empty them, and where paths
// meet only what both agree on survives. Once nothing changes, every operand must find its value in
// the place from which the instruction reads it.
#pragma once

#include "tenon/regalloc/allocate.h"

namespace tenon {

/// Throws an Error at the first operand that may not hold its value.
void checkAllocation(const MachineFunction& function, const RegisterBudget& budget);

}  // namespace tenon
