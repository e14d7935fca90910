#include "tenon/ir/debug/moved_code.h"

namespace tenon {
namespace {

/// Compares the two in the innermost function that has both, or calls that lead to them.
bool isEarlier(const SourceView& view, Location first, Location second) {
  while (first.scope != second.scope && first.scope && second.scope) {
    Location& inner = first.scope > second.scope ? first : second;
    const SourceScope& scope = view.scopes[inner.scope];
    if (scope.call.file) inner = scope.call;
    inner.scope = scope.parent;
  }
  return first.file == second.file && first.line < second.line;
}

/// Displaces what has moved up: past an effect, or out of a join to be merged by a phi there.
void displaceEarlyCode(Function& function, BlockId block) {
  Location next;
  for (Value value = function.blocks[block].last; value; value = function[value].previous) {
    const Instruction& each = function[value];
    const Location own = function.locationOf(value);
    if (own.isDisplaced || !own.file) continue;
    if (each.is(Opcode::Phi)) {
      for (const Value input : function.operands(value)) {
        if (function.locationOf(function.resolve(input)) == own)
          displace(function, function.resolve(input));
      }
    } else if (each.hasEffect()) {
      // A call or a branch often starts on an earlier line than its operands.
      next = each.is(Opcode::Load) || each.is(Opcode::Store) ? own : Location();
    } else if (isEarlier(function.view, next, own)) {
      displace(function, value);
    }
  }
}

}  // namespace

void displace(Function& function, Value value) {
  Location location = function.locationOf(value);
  location.isDisplaced = true;
  if (!function[value].hasEffect()) function.setLocation(value, location);
}

void displaceMovedCode(Function& function, const FlowGraph& graph) {
  for (const BlockId block : graph.order()) displaceEarlyCode(function, block);
  IdVector<BlockId, Location> atEnds(function.blocks.size());
  for (const BlockId block : graph.order()) {
    Location reached;
    for (const BlockId from : graph.predecessors(block)) {
      if (!reached.file || isEarlier(function.view, reached, atEnds[from])) reached = atEnds[from];
    }
    for (const Value value : function.instructionsOf(block)) {
      const Location own = function.locationOf(value);
      if (own.isDisplaced || !own.file || function[value].is(Opcode::Phi)) continue;
      if (!function[value].hasEffect() && isEarlier(function.view, own, reached)) {
        displace(function, value);
      } else if (function[value].hasEffect() || !reached.file ||
                 isEarlier(function.view, reached, own)) {
        reached = own;
      }
    }
    atEnds[block] = reached;
  }
}

}  // namespace tenon
