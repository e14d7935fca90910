#include "tenon/targets/emit/layout.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

enum class Heat : uint8_t { Hot, Warm, Cold };

/// The order in which chains go. Without counts, nothing is known to be merely warm.
Heat heatOf(const MachineFunction& function, BlockId block) {
  const Function& source = *function.source;
  const float frequency = function.blocks[block].frequency;
  if (source.prominence == 0) return frequency < cost::kColdFrequency ? Heat::Cold : Heat::Hot;
  if (block == kEntryBlock || frequency * source.prominence >= cost::kHotProminence)
    return Heat::Hot;
  return 2 * frequency * static_cast<float>(*source.entryCount) < 1 ? Heat::Cold : Heat::Warm;
}

/// Gives which blocks remain.
IdVector<BlockId, Flag> bypassEmptyBlocks(MachineFunction& function) {
  IdVector<BlockId, BlockId> forward(function.blocks.size());
  IdVector<BlockId, Flag> remains(function.blocks.size(), true);
  const auto destination = [&](BlockId block) {
    BlockId end = block;
    while (forward[end]) end = forward[end];
    if (end != block) forward[block] = end;
    return end;
  };
  for (size_t index = function.blocks.size(); index-- > 1;) {
    const BlockId block(index);
    if (function.code(block).front().opcode != generic::kJump) continue;
    const BlockId target = destination(function.edges(block)[0].target);
    if (target == block) continue;
    forward[block] = target;
    remains[block] = false;
  }
  for (MachineEdge& edge : function.edgePool) edge.target = destination(edge.target);
  for (Label& label : function.labels) {
    if (label.block) label.block = destination(label.block);
  }
  return remains;
}

/// From here on a call knows its landing pad, and the edge to that takes no instruction.
void turnInvokesIntoJumps(MachineFunction& function) {
  for (const BlockId block : function.blocks.ids()) {
    if (!function.invokes(block)) continue;
    const auto code = function.code(block);
    function.calls[code[function.lastCallIn(block)].call].landingPad =
        LabelId(function.edges(block)[kUnwindEdge].target.index);
    code.back().opcode = generic::kJump;
  }
}

struct Candidate {
  float benefit;
  BlockId from;
  BlockId to;
};

Vector<Candidate> fallThroughCandidates(const MachineFunction& function,
                                        const IdVector<BlockId, Flag>& remains) {
  Vector<Candidate> candidates;
  candidates.reserve(function.edgePool.size());
  const float jumpBonus =
      function.source->prominence == 0 ? cost::kGuessedJumpBonus : cost::kJumpBonus;
  for (const BlockId from : function.blocks.ids()) {
    const MachineInstruction& last = function.code(from).back();
    const bool isJump = last.opcode == generic::kJump;
    if (!remains[from] || !(isJump || last.has(machine_trait::kBranch))) continue;
    const MachineBlock& block = function.blocks[from];
    for (const MachineEdge& edge : function.edges(from).first(isJump ? 1 : 2)) {
      float benefit = block.frequency * edge.probability * (isJump ? jumpBonus : 1);
      if (!isJump && edge.target == block.loopHeader) benefit *= cost::kBackBranchShare;
      candidates.push_back({benefit, from, edge.target});
    }
  }
  sortBy(candidates, [](const Candidate& each) { return greatestFirst(each.benefit); });
  return candidates;
}

/// Where a block stood before allocation added blocks at the end.
BlockId naturalPlace(const MachineFunction& function, BlockId block) {
  return function.blocks[block].edgeSource ? function.blocks[block].edgeSource : block;
}

}  // namespace

Vector<BlockId> layOutBlocks(MachineFunction& function) {
  if (function.blocks.size() == 1) return {kEntryBlock};
  const IdVector<BlockId, Flag> remains = bypassEmptyBlocks(function);
  if (function.landing) turnInvokesIntoJumps(function);

  struct Link {
    BlockId next;
    BlockId otherEnd;  ///< Of its chain; kept right only at the two ends.
    bool hasPrevious = false;
  };
  const bool knowsWhatIsCold = function.source->prominence != 0 || function.landing;
  IdVector<BlockId, Link> links(function.blocks.size());
  for (const BlockId block : links.ids()) links[block].otherEnd = block;
  for (const auto& [benefit, from, to] : fallThroughCandidates(function, remains)) {
    if (links[from].next || links[to].hasPrevious || links[from].otherEnd == to) continue;
    // A block that never runs would take the chain after it along to the end.
    if (knowsWhatIsCold && heatOf(function, from) == Heat::Cold &&
        heatOf(function, to) != Heat::Cold)
      continue;
    links[from].next = to;
    links[to].hasPrevious = true;
    const BlockId head = links[from].otherEnd;
    const BlockId tail = links[to].otherEnd;
    links[head].otherEnd = tail;
    links[tail].otherEnd = head;
  }

  Vector<std::tuple<Heat, BlockId, BlockId>> chains;
  for (const BlockId head : links.ids()) {
    if (!remains[head] || links[head].hasPrevious) continue;
    chains.emplace_back(heatOf(function, head), naturalPlace(function, head), head);
  }
  std::sort(chains.begin(), chains.end());
  Vector<BlockId> order;
  order.reserve(function.blocks.size());
  for (const auto& [heat, place, head] : chains) {
    for (BlockId block = head; block; block = links[block].next) order.push_back(block);
  }
  return order;
}

}  // namespace tenon
