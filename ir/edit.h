// Edits to a function's blocks and edges that keep its phis right.
#pragma once

#include <span>

#include "tenon/ir/analysis/flow_graph.h"

namespace tenon {

/// The first instruction of `block` that is no phi, parameter or landing pad.
Value firstOrdinary(const Function& function, BlockId block);
/// None if `block` has none.
Value landingPadOf(const Function& function, BlockId block);
/// Where code goes that is to follow `value` and its results. After an invoked call, that is in a
/// new block on the edge by which it returns.
Value placeAfter(Function& function, Value value);

/// Calls `visit` with each phi of `block`. It may remove that phi.
template <class Visit>
void forEachPhi(const Function& function, BlockId block, Visit visit) {
  for (Value value = function.blocks[block].first; function[value].is(Opcode::Phi);)
    visit(std::exchange(value, function[value].next));
}

inline bool hasPhis(const Function& function, BlockId block) {
  return function[function.blocks[block].first].is(Opcode::Phi);
}

/// Whether it is a Branch, a Switch or a JumpTable.
inline bool choosesByNumber(const Instruction& terminator) {
  return terminator.is(Opcode::Branch) | terminator.is(Opcode::Switch) |
         terminator.is(Opcode::JumpTable);
}
/// Which edge such a terminator of `block` takes if its operand has these bits.
size_t edgeTakenFor(const Function& function, BlockId block, uint64_t bits);
/// Leaves `block` only this edge. The phis at the others keep their inputs, for
/// removeUnreachableBlocks() to drop.
void turnIntoJump(Function& function, BlockId block, size_t edge);

/// What `phi` takes from the predecessor `from`, or none.
Value phiInput(const Function& function, Value phi, BlockId from);

/// The phis of `block` now take from `to` what they took from `from`.
void retargetPhis(Function& function, BlockId block, BlockId from, BlockId to);

/// The phis of `block` take from `to` what they took from `from`. If `to` is none, that just goes.
struct PhiRetarget {
  BlockId block;
  BlockId from;
  BlockId to;
  auto operator<=>(const PhiRetarget&) const = default;
};
/// Makes all the changes at once, since one block may have thousands. An input may move to several
/// blocks, of which its old one may be one.
void retargetPhis(Function& function, std::span<PhiRetarget> changes);

/// Moves `instruction`, all that follows it and the edges to a new block, which it returns. The old
/// block is left without a terminator. The cost is that of what moves, so make many splits of one
/// block from its end backwards.
BlockId splitBlockBefore(Function& function, Value instruction);

/// Leads every edge from `from` to `to` through one new block, which it returns. `from` must not
/// end in an IndirectJump, nor `to` be a landing pad.
BlockId splitEdge(Function& function, BlockId from, BlockId to);

/// Empties the blocks that `graph` does not reach, takes them out of their Labels, and drops each
/// phi input that comes from no predecessor. `graph` stays right.
void removeUnreachableBlocks(Function& function, const FlowGraph& graph);

/// Finishes Function::resolveAliases() for a pass that has resolved operands on its way down the
/// dominator tree. Only a phi can name a value that is visited after it.
void resolvePhis(Function& function, const FlowGraph& graph);

/// For `value`, which is to run at the time of `before`. Unless it may fault, it becomes part of
/// that one's line.
void displace(Function& function, Value value, Value before);

/// Unlinks `value`, and links it again before `before`.
inline void moveBefore(Function& function, Value value, Value before) {
  // Its bindings would stay behind.
  if (function[value].next == function.startOf(before)) return;
  if (function.module->keepsLocations) displace(function, value, before);
  function.remove(value);
  function.insert(value, function[before].block, function.startOf(before));
}

}  // namespace tenon
