// The blocks that the entry reaches, in reverse postorder, with their predecessors.
//
// It serves SSA and machine functions alike: anything with `blocks` and `edges(block)`.
#pragma once

#include <span>

#include "tenon/ir/function.h"

namespace tenon {

class FlowGraph {
 public:
  template <class AnyFunction>
  explicit FlowGraph(const AnyFunction& function) {
    readEdges(function);
    orderBlocks();
    collectPredecessors();
  }

  /// A new block, which comes directly after `previous` in the order.
  struct Insertion {
    BlockId block;
    BlockId previous;
  };
  /// Catches up with edits that leave the remaining blocks in their order, and so needs no search.
  /// Empty blocks leave the order.
  void update(const Function& function, std::span<const Insertion> insertions);

  /// Counts unreachable blocks too: the size of an array indexed by BlockId.
  size_t blockCount() const { return ranks_.size(); }
  std::span<const BlockId> order() const { return order_; }
  bool isReachable(BlockId block) const { return ranks_[block] != kUnreachable; }
  /// The block's position in order().
  uint32_t rank(BlockId block) const { return ranks_[block]; }
  /// One for each edge.
  std::span<const BlockId> successors(BlockId block) const {
    return {successors_.data() + successorStart_[block.index],
            successors_.data() + successorStart_[block.index + 1]};
  }
  /// The reachable ones, each once, by rising rank.
  std::span<const BlockId> predecessors(BlockId block) const {
    return predecessorsOf_[block].in(predecessors_);
  }

 private:
  static constexpr uint32_t kUnreachable = UINT32_MAX;

  template <class AnyFunction>
  void readEdges(const AnyFunction& function) {
    const size_t blocks = function.blocks.size();
    successorStart_.resizeUnset(blocks + 1);
    // There is always room for two edges of each block to come, so one or two take no branch.
    successors_.resizeUnset(2 * blocks);
    uint32_t count = 0;
    for (const BlockId block : function.blocks.ids()) {
      successorStart_[block.index] = count;
      const auto edges = function.edges(block);
      if (edges.size() - 1 < 2) {
        successors_[count] = edges.front().target;
        successors_[count + 1] = edges.back().target;
        count += edges.size();
      } else if (!edges.empty()) {
        successors_.resizeUnset(successors_.size() + edges.size());
        for (const auto& edge : edges) successors_[count++] = edge.target;
      }
    }
    successorStart_.back() = count;
    successors_.resizeUnset(count);
  }
  void searchBlocks();
  void orderBlocks();
  void collectPredecessors();

  Vector<BlockId> order_;
  IdVector<BlockId, uint32_t> ranks_;
  Vector<BlockId> successors_;
  Vector<uint32_t> successorStart_;
  Vector<BlockId> predecessors_;
  IdVector<BlockId, Slice> predecessorsOf_;
};

}  // namespace tenon
