// The sources of the edges into each block.
//
// A FlowGraph would do, but it also orders the blocks and drops repeated edges, and selection has
// seen to both.
#pragma once

#include <numeric>

#include "tenon/ir/machine/function.h"

namespace tenon {

class Predecessors {
 public:
  explicit Predecessors(const MachineFunction& function) : starts_(function.blocks.size() + 2) {
    // Counting two places ahead lets the filling pass turn the counts into starts.
    uint32_t* const starts = starts_.data();
    for (const BlockId block : function.blocks.ids()) {
      for (const MachineEdge& edge : function.edges(block)) ++starts[edge.target.index + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    sources_.resizeUnset(starts_.back());
    BlockId* const sources = sources_.data();
    for (const BlockId block : function.blocks.ids()) {
      for (const MachineEdge& edge : function.edges(block))
        sources[starts[edge.target.index + 1]++] = block;
    }
  }

  /// In order.
  std::span<const BlockId> of(BlockId block) const {
    return {sources_.data() + starts_[block.index], sources_.data() + starts_[block.index + 1]};
  }

 private:
  Vector<uint32_t> starts_;
  Vector<BlockId> sources_;
};

}  // namespace tenon
