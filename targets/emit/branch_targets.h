// Marks each place that an indirect call or jump may reach, for a processor that traps at any
// other: Intel's indirect branch tracking, and Arm's branch target identification.
#pragma once

#include "tenon/targets/target.h"

namespace tenon {

/// Every function gets one, since a dispatcher may reach even one whose address is never taken.
void markBranchTargets(CodeList& code, const Target& target);

}  // namespace tenon
