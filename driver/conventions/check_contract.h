// Proves that a function keeps its contract, and asks no more of its callees than theirs.
//
// Each argument is read from the register that the contract names, and each call passes its own
// where the callee's does. No call is thought to keep more than its callee promises. What the
// contract calls preserved is not written, or checkFrame() has shown it to be restored; a tail
// callee preserves it too.
#pragma once

#include "tenon/frames/frame.h"
#include "tenon/frames/placement.h"

namespace tenon {

/// Throws an Error at the first fault.
void checkContract(const MachineFunction& function, const Frame& frame, const Convention& contract,
                   const ConventionSource& conventions);

}  // namespace tenon
