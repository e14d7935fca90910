// Proves that a function keeps to what it has published, and trusts its callees no further than
// they.
//
// Each argument is read from the published register, and each call passes its own where the callee
// reads them. Each call's clobber mask includes its callee's. What is published as preserved is not
// written, or checkFrame() has shown it to be restored; a tail callee preserves it too.
#pragma once

#include "tenon/frames/frame.h"
#include "tenon/frames/placement.h"

namespace tenon {

/// Throws an Error at the first fault.
void checkClobbers(const MachineFunction& function, const Frame& frame, const Convention& published,
                   const ConventionSource& conventions);

}  // namespace tenon
