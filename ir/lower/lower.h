// Rewrites what a target cannot select in terms of what it can.
#pragma once

#include "tenon/ir/lower/capabilities.h"

namespace tenon {

/// Afterwards `function` holds only what Capabilities promises. Switches are gone before this runs,
/// and parameters, arguments and results already have types that the target has.
void legalize(Function& function, const Capabilities& target);

}  // namespace tenon
