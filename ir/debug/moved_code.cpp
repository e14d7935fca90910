#include "tenon/ir/debug/moved_code.h"

#include "tenon/ir/debug/bindings.h"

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

/// Does nothing to one with effects, which keep their order.
void displace(Function& function, Value value) {
  Location location = function.locationOf(value);
  location.isDisplaced = true;
  if (!function[value].hasEffect()) function.setLocation(value, location);
}

/// The first in the join to which `block` leads, if it has but one edge, and that goes forward.
Location firstEffectAfter(const Function& function, const FlowGraph& graph, BlockId block) {
  const auto successors = graph.successors(block);
  if (successors.size() != 1 || graph.rank(successors[0]) <= graph.rank(block)) return {};
  for (const Value value : function.instructionsOf(successors[0])) {
    const Location own = function.locationOf(value);
    if (function[value].hasEffect() && !own.isDisplaced) return own;
  }
  return {};
}

/// Displaces what has moved up: past an effect, or out of a join to be merged by a phi there.
/// `next` is the line that follows the block, if that is known.
void displaceEarlyCode(Function& function, BlockId block, Location next) {
  for (Value value = function.blocks[block].last; value; value = function[value].previous) {
    const Instruction& each = function[value];
    const Location own = function.locationOf(value);
    if (own.isDisplaced || !own.file) continue;
    if (each.is(Opcode::Phi)) {
      for (const Value input : function.operands(value)) {
        if (function.locationOf(function.resolve(input)) == own)
          displace(function, function.resolve(input));
      }
    } else if (each.hasEffect() && !each.is(Opcode::Jump)) {
      // A call or a branch often starts on an earlier line than its operands.
      next = each.is(Opcode::Load) || each.is(Opcode::Store) ? own : Location();
    } else if (isEarlier(function.view, next, own)) {
      displace(function, value);
    }
  }
}

/// LLVM copies bindings along with a value that sinks, even past a later assignment.
void forgetSunkBindings(Function& function, Value sunk) {
  forEachIn(function.view, function.view.after(sunk), [&](BindingId id) {
    Binding& binding = function.view.bindings[id];
    if (binding.source.is(BoundValue::Kind::Computed) &&
        (binding.source.value() == sunk || binding.steps.count != 0))
      binding.source = {};
  });
}

}  // namespace

void displaceMovedCode(Function& function, const FlowGraph& graph, Vector<Value> sunk) {
  for (const Value value : sunk) displace(function, value);
  for (const BlockId block : graph.order())
    displaceEarlyCode(function, block, firstEffectAfter(function, graph, block));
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
        sunk.push_back(value);
      } else if (function[value].hasEffect() || !reached.file ||
                 isEarlier(function.view, reached, own)) {
        reached = own;
      }
    }
    atEnds[block] = reached;
  }
  for (const Value value : sunk) forgetSunkBindings(function, value);
}

}  // namespace tenon
