// Keeps captured variables in registers in the loops that make no calls.
//
// Nothing else can assign a scalar variable during such a loop. So it is copied on the way in to a
// local of its own, which promoteLocals() later removes. Stores go to both, so exits need no code.
#pragma once

#include "tenon/frames/nesting/plan.h"

namespace tenon::nesting {

void cacheInLoops(Nest& nest, ScopeId function, const Plan& plan);

}  // namespace tenon::nesting
