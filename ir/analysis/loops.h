// The forest of natural loops. A cycle with several entries is no loop of its own.
#pragma once

#include "tenon/ir/analysis/dominators.h"

namespace tenon {

using LoopId = Id<struct Loop>;

struct Loop {
  BlockId header;
  LoopId parent;
  Slice blocks;  ///< In Loops::order(), inner loops included. The header is first.
  bool isInnermost = true;
};

class Loops {
 public:
  Loops(const FlowGraph& graph, const Dominators& dominators);

  const Loop& operator[](LoopId loop) const { return loops_[loop]; }
  /// A loop's id is lower than the id of the loop around it.
  IdRange<LoopId> ids() const { return loops_.ids(); }
  size_t size() const { return loops_.size(); }
  /// The innermost loop around `block`, or none.
  LoopId loopOf(BlockId block) const { return innermost_[block]; }
  bool contains(LoopId loop, BlockId block) const {
    return positions_[block] - loops_[loop].blocks.first < loops_[loop].blocks.count;
  }
  std::span<const BlockId> blocksOf(LoopId loop) const { return loops_[loop].blocks.in(order_); }
  /// The reachable blocks, each after its dominators, with every loop's blocks together.
  std::span<const BlockId> order() const { return order_; }

 private:
  void discover(const FlowGraph& graph, const Dominators& dominators);
  void arrange(const FlowGraph& graph);

  IdVector<LoopId, Loop> loops_;
  IdVector<BlockId, LoopId> innermost_;
  IdVector<BlockId, uint32_t> positions_;
  Vector<BlockId> order_;
};

}  // namespace tenon
