#include "tenon/ir/analysis/loops.h"

namespace tenon {

Loops::Loops(const FlowGraph& graph, const Dominators& dominators)
    : innermost_(graph.blockCount()), positions_(graph.blockCount(), UINT32_MAX) {
  discover(graph, dominators);
  arrange(graph);
}

/// Walks back from each header's latches, inner headers first, stepping over the loops found so
/// far.
void Loops::discover(const FlowGraph& graph, const Dominators& dominators) {
  Vector<BlockId> pending;
  IdVector<LoopId, LoopId> outermost;
  const auto order = graph.order();
  for (size_t rank = order.size(); rank-- > 0;) {
    const BlockId header = order[rank];
    const auto sources = graph.predecessors(header);
    if (rank == 0 || graph.rank(sources.back()) < rank) continue;
    for (const BlockId from : sources) {
      if (dominators.dominates(header, from)) pending.push_back(from);
    }
    if (pending.empty()) continue;
    const LoopId loop = loops_.add({.header = header, .blocks = {0, 1}});
    outermost.add(loop);
    innermost_[header] = loop;
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      if (LoopId inner = innermost_[block]) {
        while (outermost[inner] != inner) inner = outermost[inner] = outermost[outermost[inner]];
        if (inner == loop) continue;
        outermost[inner] = loops_[inner].parent = loop;
        loops_[loop].isInnermost = false;
        loops_[loop].blocks.count += loops_[inner].blocks.count;
        block = loops_[inner].header;
      } else {
        innermost_[block] = loop;
        ++loops_[loop].blocks.count;
      }
      appendTo(pending, graph.predecessors(block));
    }
  }
}

/// Reverse postorder, except that a header reserves the room for its whole loop.
void Loops::arrange(const FlowGraph& graph) {
  order_.resize(graph.order().size());
  IdVector<LoopId, uint32_t> nextInLoop(loops_.size());
  uint32_t nextOutside = 0;
  const auto next = [&](LoopId loop) -> uint32_t& { return loop ? nextInLoop[loop] : nextOutside; };
  for (const BlockId block : graph.order()) {
    const LoopId id = innermost_[block];
    if (id && loops_[id].header == block) {
      Loop& loop = loops_[id];
      nextInLoop[id] = loop.blocks.first = next(loop.parent);
      next(loop.parent) += loop.blocks.count;
    }
    positions_[block] = next(id)++;
    order_[positions_[block]] = block;
  }
}

}  // namespace tenon
