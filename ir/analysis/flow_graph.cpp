#include "tenon/ir/analysis/flow_graph.h"

#include <utility>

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

void FlowGraph::orderBlocks() {
  ranks_.resize(successorStart_.size() - 1, kUnreachable);
  order_.resizeUnset(blockCount());
  searchBlocks();
  for (uint32_t rank = 0; rank < order_.size(); ++rank) ranks_[order_[rank]] = rank;
}

void FlowGraph::collectPredecessors() {
  // Each block gets room for all the edges that name it, and one place more to write to in vain.
  predecessorsOf_.assign(blockCount(), {});
  for (const BlockId to : successors_) ++predecessorsOf_[to].first;
  uint32_t room = 0;
  for (Slice& slice : predecessorsOf_) room += std::exchange(slice.first, room) + 1;
  predecessors_.resizeUnset(room);
  const auto link = [&](BlockId from, BlockId to, bool isNew) {
    Slice& slice = predecessorsOf_[to];
    const uint32_t count = std::exchange(slice.count, slice.count + isNew);
    predecessors_[slice.first + count] = from;
  };
  for (const BlockId from : order_) {
    const auto targets = successors(from);
    if (targets.size() - 1 < 2) {
      const BlockId first = targets.front(), second = targets.back();
      link(from, first, true);
      link(from, second, second != first);
      continue;
    }
    for (const BlockId to : targets)
      link(from, to, predecessors(to).empty() || predecessors(to).back() != from);
  }
}

void FlowGraph::update(const Function& function, std::span<const Insertion> insertions) {
  IdVector<BlockId, BlockId> inserted(function.blocks.size());  // Directly after each block.
  for (const auto [block, previous] : insertions)
    inserted[block] = std::exchange(inserted[previous], block);
  const Vector<BlockId> old = std::move(order_);
  order_.reserve(old.size() + insertions.size());
  ranks_.assign(function.blocks.size(), kUnreachable);
  for (const BlockId first : old) {
    for (BlockId block = first; block; block = inserted[block]) {
      if (!function.blocks[block].last) continue;
      ranks_[block] = static_cast<uint32_t>(order_.size());
      order_.push_back(block);
    }
  }
  readEdges(function);
  collectPredecessors();
}

}  // namespace tenon
