// The dominator tree of the reachable blocks.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"

namespace tenon {

class Dominators {
 public:
  explicit Dominators(const FlowGraph& graph);

  /// The immediate dominator; none for the entry.
  BlockId parent(BlockId block) const { return nodes_[block].parent; }
  /// Every block dominates itself.
  bool dominates(BlockId above, BlockId below) const {
    return nodes_[below].preorder - nodes_[above].preorder < nodes_[above].subtreeSize;
  }
  /// The reachable blocks in a preorder of the tree, with siblings by rising rank.
  Vector<BlockId> preorder(const FlowGraph& graph) const {
    Vector<BlockId> blocks(graph.order().size());
    for (const BlockId block : graph.order()) blocks[nodes_[block].preorder] = block;
    return blocks;
  }
  /// Where `block` stands in preorder().
  uint32_t preorderNumber(BlockId block) const { return nodes_[block].preorder; }
  /// The lowest block that dominates both.
  BlockId commonDominator(BlockId first, BlockId second) const {
    while (!dominates(first, second)) first = parent(first);
    return first;
  }

 private:
  struct Node {
    BlockId parent;
    uint32_t preorder = 0;
    uint32_t subtreeSize = 1;
  };
  void buildTree(std::span<const BlockId> order, std::span<const uint32_t> parents);

  IdVector<BlockId, Node> nodes_;
};

}  // namespace tenon
