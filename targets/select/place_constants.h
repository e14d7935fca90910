// Gives a definition to each constant that an instruction needs in a register.
//
// A constant that a loop often needs is made before the loop. Any other is made just before its
// first use in the block, and again after a call. The allocator may undo either choice, since it
// can always rematerialise a constant instead of reloading it.
#pragma once

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/machine/function.h"

namespace tenon {

/// False only if placeConstants() would leave `operand` alone.
inline bool mayNeedPlacing(const Operand& operand, const MachineFunction& function) {
  return operand.role != Role::FixedUse && operand.value &&
         !function.virtuals[operand.value].isDefined;
}

/// `users` are the few blocks with such an operand, in order. `machineBlocks` maps the blocks that
/// `flow` describes to those of `function`.
void placeConstants(MachineFunction& function, std::span<const BlockId> users,
                    const ControlFlow& flow, const IdVector<BlockId, BlockId>& machineBlocks);

}  // namespace tenon
