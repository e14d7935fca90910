// Proves that every exit leaves the registers that the convention promises as the entry found them.
//
// Every path must alternate between building and leaving the frame, and end outside it. Inside, a
// promised register may be written only if it is saved. Outside, none may be written, no saved one
// may carry a value, and there is no slot and no call.
#pragma once

#include "tenon/frames/frame.h"

namespace tenon {

/// Throws an Error at the first fault. Runs after placeFrame().
void checkFrame(const MachineFunction& function, const Frame& frame);

}  // namespace tenon
