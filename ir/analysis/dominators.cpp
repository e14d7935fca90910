// One round of Cooper, Harvey and Kennedy's iteration, which is quickest and is all that a
// reducible graph needs. Both it and further rounds can take quadratic time, so irreducible graphs
// and those with long climbs go to Lengauer and Tarjan's algorithm, in its simple form.
#include "tenon/ir/analysis/dominators.h"

namespace tenon {
namespace {

constexpr uint32_t kUnknown = UINT32_MAX;

/// Element r is the rank of the parent of the block of rank r.
using ParentRanks = Vector<uint32_t>;

struct BackEdge {
  BlockId from;
  BlockId to;
};

/// Leaves out the edges from blocks that have no parent yet, and lists them. Gives nothing if that
/// takes too long.
ParentRanks findParentsInOneRound(const FlowGraph& graph, Vector<BackEdge>& skipped) {
  constexpr size_t kStepsForEachBlock = 32;
  const auto order = graph.order();
  ParentRanks parents(order.size(), kUnknown);
  parents[0] = 0;
  size_t stepsLeft = kStepsForEachBlock * order.size();
  for (uint32_t rank = 1; rank < order.size(); ++rank) {
    const auto predecessors = graph.predecessors(order[rank]);
    size_t known = predecessors.size();
    while (graph.rank(predecessors[known - 1]) >= rank) {
      skipped.push_back({predecessors[--known], order[rank]});
    }
    // Latest first, so that a join of a long chain climbs the chain once.
    uint32_t parent = graph.rank(predecessors[--known]);
    while (known != 0) {
      for (uint32_t other = graph.rank(predecessors[--known]); other != parent;) {
        const uint32_t later = std::max(parent, other);
        parent = std::min(parent, other);
        other = parents[later];
        if (--stepsLeft == 0) return {};
      }
    }
    parents[rank] = parent;
  }
  return parents;
}

/// Numbers the blocks in the preorder of a depth-first search, and works on those numbers.
class LengauerTarjan {
 public:
  explicit LengauerTarjan(const FlowGraph& graph)
      : graph_(graph), numbers_(graph.blockCount(), kUnknown) {}

  ParentRanks run() {
    search();
    for (auto number = static_cast<uint32_t>(vertices_.size()); --number > 0;) visit(number);
    ParentRanks parents(vertices_.size());
    for (Vertex& vertex : std::span(vertices_).subspan(1)) {
      if (vertex.dominator != vertex.semi) vertex.dominator = vertices_[vertex.dominator].dominator;
      parents[graph_.rank(vertex.block)] = graph_.rank(vertices_[vertex.dominator].block);
    }
    return parents;
  }

 private:
  struct Vertex {
    BlockId block;
    uint32_t parent;  ///< In the search.
    uint32_t semi;    ///< Its semidominator.
    uint32_t label;   ///< The vertex of least `semi` on the path up to `ancestor`.
    uint32_t ancestor = kUnknown;
    uint32_t dominator = 0;
    uint32_t bucket = kUnknown;  ///< The first of the vertices that it semidominates.
    uint32_t nextInBucket = kUnknown;
  };

  void search() {
    vertices_.reserve(graph_.order().size());
    Vector<std::pair<BlockId, uint32_t>> stack{{kEntryBlock, 0}};
    while (!stack.empty()) {
      const auto [block, parent] = stack.back();
      stack.pop_back();
      if (numbers_[block] != kUnknown) continue;
      const uint32_t number = numbers_[block] = static_cast<uint32_t>(vertices_.size());
      vertices_.push_back({block, parent, number, number});
      for (const BlockId next : graph_.successors(block)) {
        if (numbers_[next] == kUnknown) stack.emplace_back(next, number);
      }
    }
  }

  void visit(uint32_t number) {
    Vertex& vertex = vertices_[number];
    for (const BlockId source : graph_.predecessors(vertex.block)) {
      vertex.semi = std::min(vertex.semi, vertices_[leastAbove(numbers_[source])].semi);
    }
    vertex.nextInBucket = std::exchange(vertices_[vertex.semi].bucket, number);
    vertex.ancestor = vertex.parent;
    for (uint32_t each = std::exchange(vertices_[vertex.parent].bucket, kUnknown); each != kUnknown;
         each = vertices_[each].nextInBucket) {
      const uint32_t least = leastAbove(each);
      vertices_[each].dominator =
          vertices_[least].semi < vertices_[each].semi ? least : vertex.parent;
    }
  }

  /// The paper's EVAL, with path compression.
  uint32_t leastAbove(uint32_t number) {
    if (vertices_[number].ancestor == kUnknown) return number;
    for (uint32_t each = number; vertices_[vertices_[each].ancestor].ancestor != kUnknown;
         each = vertices_[each].ancestor) {
      path_.push_back(each);
    }
    for (; !path_.empty(); path_.pop_back()) {
      Vertex& vertex = vertices_[path_.back()];
      const Vertex& above = vertices_[vertex.ancestor];
      if (vertices_[above.label].semi < vertices_[vertex.label].semi) vertex.label = above.label;
      vertex.ancestor = above.ancestor;
    }
    return vertices_[number].label;
  }

  const FlowGraph& graph_;
  IdVector<BlockId, uint32_t> numbers_;
  Vector<Vertex> vertices_;
  Vector<uint32_t> path_;
};

}  // namespace

Dominators::Dominators(const FlowGraph& graph) : nodes_(graph.blockCount()) {
  Vector<BackEdge> skipped;
  if (const ParentRanks parents = findParentsInOneRound(graph, skipped); !parents.empty()) {
    buildTree(graph.order(), parents);
    const auto closesLoop = [&](BackEdge edge) { return dominates(edge.to, edge.from); };
    if (std::ranges::all_of(skipped, closesLoop)) return;
    nodes_.assign(graph.blockCount(), {});
  }
  buildTree(graph.order(), LengauerTarjan(graph).run());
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
