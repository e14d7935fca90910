// Turns references into plain integers, once no pass will move an instruction again.
//
// Until then their type keeps every pass from doing arithmetic on them. A derived reference is
// split into the reference that it came from and an offset, and the two are added again directly
// before each use. So its object stays alive, and only whole references are ever live at a call.
#pragma once

#include <vector>

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/analysis/uses.h"
#include "tenon/ir/lower/capabilities.h"

namespace tenon {

/// Gives the values that were references. Also makes the references in locals start as null.
std::vector<Value> lowerReferences(Function& function, const ControlFlow& flow,
                                   const Capabilities& target, UseCounts& uses);

}  // namespace tenon
