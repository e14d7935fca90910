// The simple way for a caller to keep its values: allocate as if calls clobbered nothing, then
// store each live register before every call that clobbers it, and load it straight after.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// Before allocation. Gives the calls as they were.
IdVector<CallId, CallFacts> hideClobbers(MachineFunction& function);

/// After allocation. Puts the true `calls` back, and adds the stores and loads.
void saveAroundCalls(MachineFunction& function, const IdVector<CallId, CallFacts>& calls);

}  // namespace tenon
