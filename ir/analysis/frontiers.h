// Dominance frontiers: for each block, the joins at which its dominance ends (Cooper, Harvey and
// Kennedy 2001).
#pragma once

#include "tenon/ir/analysis/dominators.h"

namespace tenon {

/// Lists of blocks, one for each key, threaded through one array.
template <class Key>
class BlockLists {
 public:
  explicit BlockLists(size_t keys) : heads_(keys) {}
  BlockId latest(Key key) const { return heads_[key] ? nodes_[heads_[key]].block : BlockId(); }
  void add(Key key, BlockId block) { heads_[key] = nodes_.add({block, heads_[key]}); }
  template <class Visit>
  void forEach(Key key, Visit visit) const {
    for (Id<Node> node = heads_[key]; node; node = nodes_[node].next) visit(nodes_[node].block);
  }

 private:
  struct Node {
    BlockId block;
    Id<Node> next;
  };
  IdVector<Key, Id<Node>> heads_;
  IdVector<Id<Node>, Node> nodes_;
};

inline BlockLists<BlockId> findFrontiers(const FlowGraph& graph, const Dominators& dominators) {
  BlockLists<BlockId> frontiers(graph.blockCount());
  for (const BlockId join : graph.order()) {
    for (BlockId block : graph.predecessors(join)) {
      while (block != dominators.parent(join) && frontiers.latest(block) != join) {
        frontiers.add(block, join);
        block = dominators.parent(block);
      }
    }
  }
  return frontiers;
}

}  // namespace tenon
