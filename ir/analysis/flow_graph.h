// The blocks that the entry reaches, in reverse postorder, with their predecessors.
//
// It serves SSA and machine functions alike: anything with `blocks` and `edges(block)`.
#pragma once

#include <span>
#include <vector>

#include "tenon/ir/function.h"

namespace tenon {

class FlowGraph {
 public:
  template <class AnyFunction>
  explicit FlowGraph(const AnyFunction& function) {
    successorStart_.reserve(function.blocks.size() + 1);
    successors_.reserve(function.blocks.size() * 2);
    for (const BlockId block : function.blocks.ids()) {
      successorStart_.push_back(static_cast<uint32_t>(successors_.size()));
      for (const auto& edge : function.edges(block)) successors_.push_back(edge.target);
    }
    successorStart_.push_back(static_cast<uint32_t>(successors_.size()));
    orderBlocks();
    collectPredecessors();
  }

  /// Counts unreachable blocks too: the size of an array indexed by BlockId.
  size_t blockCount() const { return ranks_.size(); }
  std::span<const BlockId> order() const { return order_; }
  bool isReachable(BlockId block) const { return ranks_[block] != kUnreachable; }
  /// The block's position in order().
  uint32_t rank(BlockId block) const { return ranks_[block]; }
  /// One for each edge.
  std::span<const BlockId> successors(BlockId block) const {
    return between(successors_, successorStart_, block);
  }
  /// The reachable ones, each once, by rising rank.
  std::span<const BlockId> predecessors(BlockId block) const {
    return between(predecessors_, predecessorStart_, block);
  }

 private:
  static constexpr uint32_t kUnreachable = UINT32_MAX;

  static std::span<const BlockId> between(const std::vector<BlockId>& pool,
                                          const std::vector<uint32_t>& starts, BlockId block) {
    return {pool.data() + starts[block.index], pool.data() + starts[block.index + 1]};
  }
  void orderBlocks();
  void collectPredecessors();

  std::vector<BlockId> order_;
  IdVector<BlockId, uint32_t> ranks_;
  std::vector<BlockId> successors_;
  std::vector<uint32_t> successorStart_;
  std::vector<BlockId> predecessors_;
  std::vector<uint32_t> predecessorStart_;
};

}  // namespace tenon
