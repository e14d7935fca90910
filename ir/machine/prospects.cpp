#include "tenon/ir/machine/prospects.h"

#include <algorithm>

namespace tenon {
namespace {

/// A block in a loop is reached no more often than the loop is entered.
void findChances(MachineFunction& function) {
  auto& blocks = function.blocks;
  for (MachineBlock& block : blocks) block.chance = 0;
  for (const BlockId id : blocks.ids()) {
    MachineBlock& block = blocks[id];
    const BlockId around = block.loopHeader == id ? block.outerHeader : block.loopHeader;
    const float reached = block.loopHeader == id ? block.chance : block.frequency;
    block.chance = std::min(reached, around ? blocks[around].chance : 1);
    for (const MachineEdge& edge : function.edges(id)) {
      if (edge.target > id) blocks[edge.target].chance += block.frequency * edge.probability;
    }
  }
}

/// One sweep, so a cycle counts as a way out.
void findDeadEnds(MachineFunction& function) {
  for (size_t index = function.blocks.size(); index-- > 0;) {
    const BlockId id(index);
    const auto edges = function.edges(id);
    function.blocks[id].neverReturns =
        edges.empty() ? !function.code(id).back().has(machine_trait::kExit)
                      : std::ranges::all_of(edges, [&](const MachineEdge& edge) {
                          return function.blocks[edge.target].neverReturns;
                        });
  }
}

}  // namespace

void weighProspects(MachineFunction& function) {
  findChances(function);
  if (function.policy.neglectsDeadEnds) findDeadEnds(function);
}

}  // namespace tenon
