// Lets idle vector registers stand in for spill slots, after allocation.
//
// A *lease* gives one slot one vector register throughout a loop, or throughout the function. Loads
// and stores of the slot become moves. The register is filled on the way in and after each call
// that clobbers it, and if the slot is stored to, written back on the way out and before such
// calls. An operand that reads the slot straight from memory goes on doing so, which rules out
// stores.
//
// No instruction is added except at those borders, so a lease is taken only where they are rare.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// Uses those of `vectors` that the function does not touch.
void spillToVectors(MachineFunction& function, RegisterSet vectors);

}  // namespace tenon
