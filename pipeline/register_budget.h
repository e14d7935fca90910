// Works out which registers a function may use, from its target, its convention and the options.
#pragma once

#include "tenon/frames/convention.h"
#include "tenon/regalloc/allocate.h"

namespace tenon {

/// A `seed` other than 0 shuffles the registers that are equally good.
RegisterBudget budgetFor(const MachineFunction& function, const Convention& convention,
                         const Convention& platform, unsigned seed);

/// For when hideClobbers() has taken the clobbers off the function's `calls`.
void adaptToHiddenClobbers(RegisterBudget& budget, std::span<const CallFacts> calls);

/// A convention may preserve only part of each float register. In a function with wider values,
/// this makes calls clobber the registers that the budget lets those values use.
void protectWideFloats(MachineFunction& function, RegisterBudget& budget);

}  // namespace tenon
