// The simple way for a caller to keep its values: allocate as if calls clobbered nothing, then
// store each live register before every call that clobbers it, and load it straight after.
#pragma once

#include <vector>

#include "tenon/ir/machine/function.h"

namespace tenon {

/// Before allocation. Gives what each call clobbered, in the order of the code.
std::vector<RegisterSet> hideClobbers(MachineFunction& function);

/// After allocation. Gives the calls their `clobbers` back, and adds the stores and loads.
void saveAroundCalls(MachineFunction& function, std::span<const RegisterSet> clobbers);

}  // namespace tenon
