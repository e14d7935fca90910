#include "tenon/frames/place_frame.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/analysis/loops.h"

namespace tenon {
namespace {

/// A later prologue must be skipped this often to be worth its extra epilogues.
constexpr float kLeastSaving = 0.02F;
constexpr size_t kMostExtraEpilogues = 4;

bool needsFrame(const MachineFunction& function, const Frame& frame, BlockId block) {
  const auto code = function.code(block);
  return std::any_of(code.begin(), code.end(), [&](const MachineInstruction& instruction) {
    const Reference reference = instruction.reference;
    return instruction.has(machine_trait::kCall) ||
           (reference.is(Reference::Kind::Slot) && reference.slot() != kIncomingSlot) ||
           !(function.registersTouched(instruction) & frame.savedRegisters()).empty();
  });
}

bool liesOnCycle(const FlowGraph& graph, BlockId start) {
  IdVector<BlockId, Flag> isSeen(graph.blockCount());
  for (std::vector<BlockId> pending{start}; !pending.empty() && !isSeen[start];) {
    const BlockId block = pending.back();
    pending.pop_back();
    for (const BlockId next : graph.successors(block)) {
      if (!std::exchange(isSeen[next], true)) pending.push_back(next);
    }
  }
  return isSeen[start];
}

/// The blocks that run with the frame built.
struct Region {
  BlockId top = kEntryBlock;
  IdVector<BlockId, Flag> contains;
  std::vector<BlockId> exits;  ///< The blocks outside it that its edges lead to.
};

Region wholeFunction(const MachineFunction& function) {
  return {kEntryBlock, IdVector<BlockId, Flag>(function.blocks.size(), true), {}};
}

/// False if the region would need too many epilogues, or one on an edge that cannot take it.
bool findExits(const MachineFunction& function, Region& region) {
  for (const BlockId block : function.blocks.ids()) {
    if (!region.contains[block]) continue;
    for (const MachineEdge& edge : function.edges(block)) {
      if (region.contains[edge.target]) continue;
      if (function.blocks[block].endsInIndirectJump) return false;
      if (std::count(region.exits.begin(), region.exits.end(), edge.target) != 0) continue;
      if (region.exits.size() == kMostExtraEpilogues) return false;
      region.exits.push_back(edge.target);
    }
  }
  return true;
}

Region smallestRegion(const MachineFunction& function, const Frame& frame) {
  if (function.usesFramePointer || function.callsReturnsTwice || function.argumentSaveBytes != 0 ||
      needsFrame(function, frame, kEntryBlock)) {
    return wholeFunction(function);
  }
  const FlowGraph graph(function);
  const Dominators dominators(graph);
  BlockId top;
  for (const BlockId block : graph.order()) {
    if ((top && dominators.dominates(top, block)) || !needsFrame(function, frame, block)) continue;
    top = top ? dominators.commonDominator(top, block) : block;
    if (top == kEntryBlock) break;
  }
  if (!top || top == kEntryBlock) return wholeFunction(function);

  const Loops loops(graph, dominators);
  while (loops.loopOf(top)) top = dominators.parent(loops[loops.loopOf(top)].header);
  if (function.blocks[top].frequency > 1 - kLeastSaving || liesOnCycle(graph, top)) {
    return wholeFunction(function);
  }
  Region region{top, IdVector<BlockId, Flag>(function.blocks.size()), {}};
  for (const BlockId block : graph.order())
    region.contains[block] = dominators.dominates(top, block);
  return findExits(function, region) ? region : wholeFunction(function);
}

/// Copies the block to the end of the array, with one more instruction at `position`.
void insertMarker(MachineFunction& function, BlockId block, uint32_t position,
                  MachineOpcode marker) {
  const Slice old = function.blocks[block].code;
  auto& instructions = function.instructions;
  function.blocks[block].code = {static_cast<uint32_t>(instructions.size()), old.count + 1};
  for (uint32_t i = 0; i < old.count; ++i) {
    const MachineInstruction instruction = instructions[old.first + i];
    if (i == position) instructions.push_back({{.opcode = marker, .source = instruction.source}});
    instructions.push_back(instruction);
  }
}

/// Sends every edge from the region to `exit` through one epilogue.
void leaveToward(MachineFunction& function, const Region& region, BlockId exit) {
  const MachineInstruction leave{{.opcode = generic::kLeaveFrame}};
  BlockId epilogue;
  for (const BlockId block : region.contains.ids()) {
    if (!region.contains[block]) continue;
    for (uint32_t i = 0; i < function.edges(block).size(); ++i) {
      MachineEdge& edge = function.edges(block)[i];
      if (edge.target != exit) continue;
      if (epilogue) {
        edge.target = epilogue;
        function.blocks[epilogue].frequency += function.blocks[block].frequency * edge.probability;
      } else {
        epilogue = function.splitEdge(block, i, std::span(&leave, 1));
      }
    }
  }
}

}  // namespace

void placeFrame(MachineFunction& function, const Frame& frame, bool shrinkWraps) {
  const bool isTrivial = frame.isEmpty() || !shrinkWraps;
  const Region region = isTrivial ? wholeFunction(function) : smallestRegion(function, frame);
  for (const BlockId block : region.contains.ids()) {
    function.blocks[block].isInsideFrame = region.contains[block] && block != region.top;
    if (region.contains[block] && function.code(block).back().has(machine_trait::kExit)) {
      insertMarker(function, block, function.code(block).size() - 1, generic::kLeaveFrame);
    }
  }
  insertMarker(function, region.top, 0, generic::kEnterFrame);
  for (const BlockId exit : region.exits) leaveToward(function, region, exit);
}

}  // namespace tenon
