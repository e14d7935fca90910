// Dataflow over sets of physical registers, for code that has been allocated.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/machine/function.h"

namespace tenon {

using SetsByBlock = IdVector<BlockId, RegisterSet>;

enum class Direction : uint8_t { Forward, Backward };

/// Lets each register of each block's set spread along edges, into every block for which
/// `barrierOf` does not list it.
template <Direction Way>
void spread(const FlowGraph& graph, SetsByBlock& sets, auto barrierOf) {
  constexpr bool kIsForward = Way == Direction::Forward;
  const auto order = graph.order();
  for (bool isStale = true; isStale;) {
    isStale = false;
    for (size_t i = 0; i < order.size(); ++i) {
      const size_t rank = kIsForward ? i : order.size() - 1 - i;
      const RegisterSet set = sets[order[rank]];
      if (set.empty()) continue;
      for (const BlockId next :
           kIsForward ? graph.successors(order[rank]) : graph.predecessors(order[rank])) {
        const RegisterSet fresh = set - sets[next] - barrierOf(next);
        if (fresh.empty()) continue;
        sets[next] |= fresh;
        isStale |= (graph.rank(next) < rank) == kIsForward;
      }
    }
  }
}

/// Copies the block to the end of the array, with `added` before instruction number `position`.
inline void insertAt(MachineFunction& function, BlockId block, uint32_t position,
                     std::span<const MachineInstruction> added) {
  if (added.empty()) return;
  const Slice old = function.blocks[block].code;
  auto& all = function.instructions;
  function.blocks[block].code = {static_cast<uint32_t>(all.size()),
                                 static_cast<uint32_t>(old.count + added.size())};
  for (uint32_t i = 0; i < old.count; ++i) {
    const MachineInstruction instruction = all[old.first + i];
    for (size_t n = 0; i == position && n < added.size(); ++n) {
      joinGroup(all.emplace_back(added[n]), instruction);
    }
    all.push_back(instruction);
  }
}

}  // namespace tenon
