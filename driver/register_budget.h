// Works out which registers a function may use, from its target, its convention and the options.
#pragma once

#include "tenon/frames/convention.h"
#include "tenon/regalloc/allocate.h"

namespace tenon {

/// `limit` is the most general registers to use, or 0 for all.
RegisterBudget budgetFor(const MachineFunction& function, const Convention& convention,
                         unsigned limit);

}  // namespace tenon
