#include "tenon/ir/analysis/flow_graph.h"

#include <algorithm>
#include <numeric>

namespace tenon {

void FlowGraph::orderBlocks() {
  const size_t count = successorStart_.size() - 1;
  ranks_.assign(count, kUnreachable);
  order_.reserve(count);

  struct Visit {
    BlockId block;
    uint32_t remaining;
  };
  std::vector<Visit> stack;
  stack.reserve(count);
  const auto enter = [&](BlockId block) {
    ranks_[block] = 0;
    stack.push_back({block, static_cast<uint32_t>(successors(block).size())});
  };
  // Taking the last successor first leaves the first one first in the reversed order.
  for (enter(kEntryBlock); !stack.empty();) {
    Visit& visit = stack.back();
    if (visit.remaining == 0) {
      order_.push_back(visit.block);
      stack.pop_back();
    } else if (const BlockId next = successors(visit.block)[--visit.remaining];
               !isReachable(next)) {
      enter(next);
    }
  }
  std::reverse(order_.begin(), order_.end());
  for (uint32_t rank = 0; rank < order_.size(); ++rank) ranks_[order_[rank]] = rank;
}

void FlowGraph::collectPredecessors() {
  IdVector<BlockId, BlockId> latestSource;
  const auto forEachDistinctEdge = [&](auto visit) {
    latestSource.assign(blockCount(), BlockId());
    for (const BlockId from : order_) {
      for (const BlockId to : successors(from)) {
        if (latestSource[to] != from) visit(from, to);
        latestSource[to] = from;
      }
    }
  };
  // Counting two places ahead lets the filling pass turn the counts into starts.
  predecessorStart_.assign(blockCount() + 2, 0);
  forEachDistinctEdge([&](BlockId, BlockId to) { ++predecessorStart_[to.index + 2]; });
  std::partial_sum(predecessorStart_.begin(), predecessorStart_.end(), predecessorStart_.begin());
  predecessors_.resize(predecessorStart_.back());
  forEachDistinctEdge(
      [&](BlockId from, BlockId to) { predecessors_[predecessorStart_[to.index + 1]++] = from; });
}

}  // namespace tenon
