// The blocks that the entry reaches, in reverse postorder, with their predecessors.
//
// It serves SSA and machine functions alike: anything with `blocks` and `edges(block)`.
#pragma once

#include <span>

#include "tenon/ir/function.h"

namespace tenon {

class FlowGraph {
 public:
  /// Selection numbers its blocks in an order that serves as well as a search's.
  enum class Order : uint8_t { Searched, AsNumbered };

  template <class AnyFunction>
  explicit FlowGraph(const AnyFunction& function, Order order = Order::Searched) {
    successorStart_.resizeUnset(function.blocks.size() + 1);
    successors_.reserve(function.blocks.size() * 2);
    for (const BlockId block : function.blocks.ids()) {
      successorStart_[block.index] = static_cast<uint32_t>(successors_.size());
      forEachOfFew(function.edges(block),
                   [&](bool isReal, const auto& edge) { successors_.pushIf(isReal, edge.target); });
    }
    successorStart_.back() = static_cast<uint32_t>(successors_.size());
    orderBlocks(order);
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

  /// Visits a lone edge twice, the second time as not real, so that one or two take no branch.
  template <class AnyEdge, class Visit>
  static void forEachOfFew(std::span<const AnyEdge> edges, Visit visit) {
    if (edges.size() - 1 >= 2) {
      for (const AnyEdge& edge : edges) visit(true, edge);
      return;
    }
    visit(true, edges.front());
    visit(edges.size() == 2, edges.back());
  }
  static std::span<const BlockId> between(const Vector<BlockId>& pool,
                                          const Vector<uint32_t>& starts, BlockId block) {
    return {pool.data() + starts[block.index], pool.data() + starts[block.index + 1]};
  }
  void searchBlocks();
  void orderBlocks(Order order);
  void collectPredecessors();

  Vector<BlockId> order_;
  IdVector<BlockId, uint32_t> ranks_;
  Vector<BlockId> successors_;
  Vector<uint32_t> successorStart_;
  Vector<BlockId> predecessors_;
  Vector<uint32_t> predecessorStart_;
};

}  // namespace tenon
