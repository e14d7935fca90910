// Cooper, Harvey and Kennedy's iteration over reverse postorder. A reducible graph needs one round.
#include "tenon/ir/analysis/dominators.h"

namespace tenon {
namespace {

constexpr uint32_t kUnknown = UINT32_MAX;

uint32_t meet(const std::vector<uint32_t>& parents, uint32_t first, uint32_t second) {
  while (first != second) {
    while (first > second) first = parents[first];
    while (second > first) second = parents[second];
  }
  return first;
}

/// Works on ranks: element r is the rank of the parent of the block of rank r.
std::vector<uint32_t> findParents(const FlowGraph& graph) {
  const auto order = graph.order();
  std::vector<uint32_t> parents(order.size(), kUnknown);
  parents[0] = 0;
  for (bool again = true, hasCycle = false; again; again &= hasCycle) {
    again = false;
    for (uint32_t rank = 1; rank < order.size(); ++rank) {
      uint32_t parent = kUnknown;
      const auto predecessors = graph.predecessors(order[rank]);
      // Latest first, so that a join of a long chain climbs the chain once.
      for (size_t i = predecessors.size(); i-- > 0;) {
        const uint32_t from = graph.rank(predecessors[i]);
        hasCycle |= from >= rank;
        if (parents[from] == kUnknown) continue;
        parent = parent == kUnknown ? from : meet(parents, parent, from);
      }
      again |= parents[rank] != parent;
      parents[rank] = parent;
    }
  }
  return parents;
}

}  // namespace

Dominators::Dominators(const FlowGraph& graph) : nodes_(graph.blockCount()) {
  const auto order = graph.order();
  const std::vector<uint32_t> parents = findParents(graph);
  for (size_t rank = order.size(); rank-- > 1;) {
    Node& node = nodes_[order[rank]];
    node.parent = order[parents[rank]];
    nodes_[node.parent].subtreeSize += node.subtreeSize;
  }
  std::vector<uint32_t> nextFree(order.size(), 1);
  for (size_t rank = 1; rank < order.size(); ++rank) {
    Node& node = nodes_[order[rank]];
    node.preorder = nextFree[parents[rank]];
    nextFree[parents[rank]] += node.subtreeSize;
    nextFree[rank] = node.preorder + 1;
  }
}

}  // namespace tenon
