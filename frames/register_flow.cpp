#include "tenon/frames/register_flow.h"

namespace tenon {

SweptGraph::SweptGraph(const MachineFunction& function) : FlowGraph(function) {
  advancing_.resizeUnset(function.edgePool.size());
  arcsThrough_.resizeUnset(blockCount());
  uint32_t count = 0;
  for (uint32_t place = 0; const BlockId to : order()) {
    for (const BlockId from : predecessors(to)) {
      if (rank(from) < place) [[likely]] {
        advancing_[count++] = {from, to};
      } else {
        retreating_.push_back({from, to});
      }
    }
    arcsThrough_[to] = count;
    if (successors(to).empty() && function.code(to).back().has(machine_trait::kExit))
      exits_.push_back(to);
    ++place;
  }
  advancing_.resizeUnset(count);
}

SetsByBlock findLiveRegisters(const MachineFunction& function, const SweptGraph& graph) {
  SetsByBlock liveIn(function.blocks.size());
  SetsByBlock written(function.blocks.size());
  for (const BlockId block : graph.order()) {
    for (const MachineInstruction& instruction : function.code(block)) {
      liveIn[block] |= function.registersRead(instruction) - written[block];
      written[block] |= function.registersWritten(instruction);
    }
  }
  spread<Direction::Backward>(graph, liveIn, [&](BlockId block) { return written[block]; });
  return liveIn;
}

void insertAt(MachineFunction& function, BlockId block, uint32_t position,
              std::span<const MachineInstruction> added) {
  if (added.empty()) return;
  auto& all = function.instructions;
  const Slice moved{static_cast<uint32_t>(all.size()),
                    static_cast<uint32_t>(function.blocks[block].code.count + added.size())};
  all.resizeUnset(all.size() + moved.count);
  const auto old = std::exchange(function.blocks[block].code, moved).in(all);
  MachineInstruction* next = std::copy_n(old.begin(), position, &all[moved.first]);
  for (const MachineInstruction& each : added) joinGroup(*next++ = each, old[position]);
  std::ranges::copy(old.subspan(position), next);
}

}  // namespace tenon
