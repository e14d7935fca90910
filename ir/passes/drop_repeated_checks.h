// Settles each branch on a comparison that a dominating branch has made already.
//
// A safe language checks the same reference or index again and again. Clang's output has no such
// repeats, so only a function that says that it has checks pays for the search.
#pragma once

#include "tenon/ir/analysis/control_flow.h"

namespace tenon {

/// Whether it gave any Branch a constant condition, for tidyControlFlow() to remove.
bool dropRepeatedChecks(Function& function, const ControlFlow& flow);

}  // namespace tenon
