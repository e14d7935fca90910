// Says of each block how likely a run of the function is to reach it, and whether it can return.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// Sets MachineBlock::chance, and where the policy allows MachineBlock::neverReturns. Blocks are in
/// the order that selection gave them.
void weighProspects(MachineFunction& function);

}  // namespace tenon
