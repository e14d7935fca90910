// The passes that improve SSA code, in the order in which they run.
#pragma once

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/analysis/uses.h"
#include "tenon/ir/lower/capabilities.h"

namespace tenon {

/// Turns each local that is only loaded and stored whole into SSA values. This is also how
/// variables that the text form assigns more than once become SSA. In a huge function, some that
/// are seldom used stay in memory.
void promoteLocals(Function& function);
/// Only the locals from `firstLocal` on, which no instruction before `firstUser` names.
void promoteLocalsFrom(Function& function, LocalId firstLocal, Value firstUser);

/// Merges locals whose lifetimes are disjoint, and removes every LifetimeMarker. Those of a
/// function without locals mean nothing, and are left to legalize().
void shareLocals(Function& function);

/// Turns every Switch into jump tables, bit tests and a tree of branches.
void lowerSwitches(Function& function);

/// Leaves at most one block that ends in an IndirectJump.
void mergeIndirectJumps(Function& function);

/// Copies a shared return into the blocks where that makes a tail call.
void duplicateReturns(Function& function);

/// Afterwards no terminator has a constant to choose by, no unreachable block has instructions, and
/// phis list exactly their block's predecessors. A Label whose block is gone has no block. A loop
/// that is not entered by an IndirectJump or by unwinding has a preheader: one block outside it,
/// which leads nowhere else.
void simplifyControlFlow(Function& function);

/// The same, and readies the control flow for code generation. An invoked call then returns to a
/// block that has no phis, and that nothing else leads to. Gives the graph of what it leaves.
FlowGraph tidyControlFlow(Function& function);

/// Folds again, removes phis that have one value, and shares equal pure values and loads. This can
/// make the operand of a terminator constant.
void numberValues(Function& function, const ControlFlow& flow);

/// Removes what no effect depends on, dead cycles of phis included. Parameters stay. The passes
/// that take the counts keep them right.
UseCounts removeDeadCode(Function& function);

/// Merges narrow loads and stores into wide ones, and splits selections on compound conditions.
void combineInstructions(Function& function, const Capabilities& target, UseCounts& uses);

/// Moves pure values out of the loops that they do not vary in.
void hoistInvariants(Function& function, const ControlFlow& flow, const Capabilities& target,
                     const UseCounts& uses);

/// Makes what innermost loops derive from their induction variables cheaper to compute.
void reduceStrength(Function& function, const ControlFlow& flow, const Capabilities& target,
                    UseCounts& uses);

inline void optimizeLoops(Function& function, const ControlFlow& flow, const Capabilities& target,
                          UseCounts& uses) {
  hoistInvariants(function, flow, target, uses);
  reduceStrength(function, flow, target, uses);
}

/// Moves values toward their uses, to shorten live ranges and to keep work off paths that do not
/// need it.
void sinkValues(Function& function, const ControlFlow& flow, const Capabilities& target,
                UseCounts& uses);

/// Part of sinkValues(): reorders those of `blocks` in which that leaves far fewer values live.
void orderByPressure(Function& function, std::span<const BlockId> blocks, const UseCounts& uses);

/// The last part of sinkValues(): steps each variable after the last use of its old value.
void delayIncrements(Function& function, const ControlFlow& flow, UseCounts& uses);

}  // namespace tenon
