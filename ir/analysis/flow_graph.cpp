#include "tenon/ir/analysis/flow_graph.h"

#include <algorithm>
#include <numeric>

namespace tenon {

void FlowGraph::searchBlocks() {
  struct Visit {
    BlockId block;
    uint32_t next;  ///< One past the successor to try next.
  };
  Vector<Visit> stack;
  stack.resizeUnset(blockCount());
  size_t depth = 0;
  size_t unfinished = blockCount();
  // Taking the last successor first leaves the first one first in the reversed order.
  ranks_[kEntryBlock] = 0;
  for (Visit visit{kEntryBlock, successorStart_[1]};;) {
    if (visit.next == successorStart_[visit.block.index]) {
      order_[--unfinished] = visit.block;
      if (depth == 0) break;
      visit = stack[--depth];
    } else if (const BlockId next = successors_[--visit.next]; !isReachable(next)) {
      ranks_[next] = 0;
      stack[depth++] = visit;
      visit = {next, successorStart_[next.index + 1]};
    }
  }
  order_.erase(order_.begin(), order_.begin() + unfinished);
}

void FlowGraph::orderBlocks(Order order) {
  ranks_.resize(successorStart_.size() - 1, kUnreachable);
  order_.resizeUnset(blockCount());
  if (order == Order::Searched) {
    searchBlocks();
  } else {
    for (const BlockId block : ranks_.ids()) order_[block.index] = block;
  }
  for (uint32_t rank = 0; rank < order_.size(); ++rank) ranks_[order_[rank]] = rank;
}

void FlowGraph::collectPredecessors() {
  struct Link {
    BlockId from;
    BlockId to;
  };
  Vector<Link> links;
  links.resizeUnset(successors_.size() + 1);
  size_t count = 0;
  IdVector<BlockId, BlockId> latestSource(blockCount());
  // Counting two places ahead lets the filling pass turn the counts into starts.
  predecessorStart_.resize(blockCount() + 2);
  for (const BlockId from : order_) {
    forEachOfFew(successors(from), [&](bool, BlockId to) {
      const bool isNew = std::exchange(latestSource[to], from) != from;
      links[count] = {from, to};
      count += isNew;
      predecessorStart_[to.index + 2] += isNew;
    });
  }
  links.resizeUnset(count);
  std::partial_sum(predecessorStart_.begin(), predecessorStart_.end(), predecessorStart_.begin());
  predecessors_.resizeUnset(links.size());
  for (const auto [from, to] : links) predecessors_[predecessorStart_[to.index + 1]++] = from;
}

}  // namespace tenon
