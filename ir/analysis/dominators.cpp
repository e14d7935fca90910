// Cooper, Harvey and Kennedy's iteration over reverse postorder. A reducible graph needs one round.
#include "tenon/ir/analysis/dominators.h"

namespace tenon {
namespace {

constexpr uint32_t kUnknown = UINT32_MAX;

uint32_t meet(const Vector<uint32_t>& parents, uint32_t first, uint32_t second) {
  while (first != second) {
    const uint32_t later = std::max(first, second);
    first = std::min(first, second);
    second = parents[later];
  }
  return first;
}

struct BackEdge {
  BlockId from;
  BlockId to;
};

/// Works on ranks: element r is the rank of the parent of the block of rank r. Lists the edges from
/// blocks that have no parent yet, and says whether any parent changed.
bool improveParents(const FlowGraph& graph, Vector<uint32_t>& parents, Vector<BackEdge>& skipped) {
  const auto order = graph.order();
  bool hasChanged = false;
  for (uint32_t rank = 1; rank < order.size(); ++rank) {
    const auto predecessors = graph.predecessors(order[rank]);
    size_t known = predecessors.size();
    while (parents[graph.rank(predecessors[known - 1])] == kUnknown) {
      skipped.push_back({predecessors[--known], order[rank]});
    }
    // Latest first, so that a join of a long chain climbs the chain once.
    uint32_t parent = graph.rank(predecessors[--known]);
    while (known != 0) parent = meet(parents, parent, graph.rank(predecessors[--known]));
    hasChanged |= std::exchange(parents[rank], parent) != parent;
  }
  return hasChanged;
}

}  // namespace

Dominators::Dominators(const FlowGraph& graph) : nodes_(graph.blockCount()) {
  Vector<uint32_t> parents(graph.order().size(), kUnknown);
  parents[0] = 0;
  Vector<BackEdge> skipped;
  improveParents(graph, parents, skipped);
  buildTree(graph.order(), parents);
  const auto closesLoop = [&](BackEdge edge) { return dominates(edge.to, edge.from); };
  if (std::ranges::all_of(skipped, closesLoop)) return;
  while (improveParents(graph, parents, skipped)) {
  }
  nodes_.assign(graph.blockCount(), {});
  buildTree(graph.order(), parents);
}

void Dominators::buildTree(std::span<const BlockId> order, std::span<const uint32_t> parents) {
  for (size_t rank = order.size(); rank-- > 1;) {
    Node& node = nodes_[order[rank]];
    node.parent = order[parents[rank]];
    nodes_[node.parent].subtreeSize += node.subtreeSize;
  }
  Vector<uint32_t> nextFree(order.size(), 1);
  for (size_t rank = 1; rank < order.size(); ++rank) {
    Node& node = nodes_[order[rank]];
    node.preorder = nextFree[parents[rank]];
    nextFree[parents[rank]] += node.subtreeSize;
    nextFree[rank] = node.preorder + 1;
  }
}

}  // namespace tenon
