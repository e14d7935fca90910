// Proves that every exit leaves the registers that the convention promises as the entry found them.
//
// Every path must alternate between building and leaving the frame, and end outside it. Likewise,
// inside the frame, between saving and restoring each register that is saved separately. A promised
// register may be written only while it is saved, and what was written to it may not be read once
// it is restored. Outside the frame there is no slot and no call, and no spill outlasts it. Only a
// dead end may write a disposable register unsaved.
#pragma once

#include "tenon/frames/frame.h"

namespace tenon {

/// Throws an Error at the first fault. Runs after placeFrame().
void checkFrame(const MachineFunction& function, const Frame& frame);

}  // namespace tenon
