#include "tenon/ir/debug/moved_code.h"

#include "tenon/ir/analysis/flow_graph.h"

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

}  // namespace

void displace(Function& function, Value value) {
  Location location = function.locationOf(value);
  location.isDisplaced = true;
  if (!function[value].hasEffect()) function.setLocation(value, location);
}

void displaceMovedCode(Function& function) {
  const FlowGraph graph(function);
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
