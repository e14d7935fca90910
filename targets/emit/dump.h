// The text of `--emit mir` and `--emit frames`. These are for people, and are never read back.
#pragma once

#include <string>

#include "tenon/frames/placement.h"
#include "tenon/targets/target.h"

namespace tenon {

/// Such as "slot3", or "incoming" for the arguments on the stack.
std::string nameOf(SlotId slot);

/// Each operand as its value and, after allocation, its register.
std::string dumpMachineFunction(const MachineFunction& function, const Target& target);

/// One line of that, without its indentation, its cause and its end.
std::string dumpMachineInstruction(const MachineFunction& function,
                                   const MachineInstruction& instruction, const Target& target);

/// Where arguments and results travel, what is saved, and each slot from high addresses to low.
std::string dumpFrame(const MachineFunction& function, const Frame& frame,
                      const Convention& convention);

}  // namespace tenon
