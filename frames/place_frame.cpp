#include "tenon/frames/place_frame.h"

#include <algorithm>
#include <utility>

#include "tenon/frames/save_apart.h"
#include "tenon/ir/analysis/loops.h"

namespace tenon {
namespace {

/// A later prologue must be skipped this often to be worth its extra epilogues.
constexpr float kLeastSaving = 0.02F;
constexpr size_t kMostExtraEpilogues = 4;

/// What each block asks of the frame.
struct Needs {
  Needs(const MachineFunction& function, RegisterSet promised)
      : hasCallOrSlot(function.blocks.size()),
        written(function.blocks.size()),
        busy(function.blocks.size()) {
    for (const BlockId block : function.blocks.ids()) {
      for (const MachineInstruction& instruction : function.code(block)) {
        const Reference reference = instruction.reference;
        hasCallOrSlot[block] |=
            instruction.has(machine_trait::kCall) ||
            (reference.is(Reference::Kind::Slot) && reference.slot() != kIncomingSlot);
        const RegisterSet touched = function.registersTouched(instruction) & promised;
        if (touched.empty()) continue;
        busy[block] |= touched;
        if (!(touched - written[block]).empty()) {
          written[block] |= function.registersWritten(instruction) & promised;
        }
      }
      isAny |= needsFrame(block);
    }
  }

  /// Whether the prologue must open the function, and most runs write every register that it saves.
  bool leavesNoChoice(const MachineFunction& function) const {
    if (hasCallOrSlot[kEntryBlock] == 0 && written[kEntryBlock].empty()) return false;
    RegisterSet usual = RegisterSet::of({function.registerFile->linkRegister});
    RegisterSet all;
    for (const BlockId id : written.ids()) {
      const MachineBlock& block = function.blocks[id];
      all |= written[id];
      if (block.origin && !block.loopHeader && block.frequency > kMostShareOfPrologue) {
        usual |= written[id];
      }
    }
    return (all - usual).empty();
  }

  /// A register is busy on every path from a write of it to a use of it.
  void followPaths(const FlowGraph& graph) {
    const auto nothing = [](BlockId) { return RegisterSet(); };
    spread<Direction::Forward>(graph, written, nothing);
    spread<Direction::Backward>(graph, busy, nothing);
    for (const BlockId block : busy.ids()) busy[block] = busy[block] & written[block];
  }

  bool needsFrame(BlockId block) const { return hasCallOrSlot[block] != 0 || !busy[block].empty(); }

  IdVector<BlockId, Flag> hasCallOrSlot;
  SetsByBlock written;
  SetsByBlock busy;
  bool isAny = false;
};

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
  bool contains(BlockId block) const {
    return block.index >= isOutside.size() || isOutside[block] == 0;
  }

  BlockId top = kEntryBlock;
  /// Empty for the whole function. Blocks that are added for saves are all inside.
  IdVector<BlockId, Flag> isOutside;
  std::vector<BlockId> exits;  ///< The blocks outside it that its edges lead to.
};

/// False if the region would need too many epilogues, or one on an edge that cannot take it.
bool findExits(const MachineFunction& function, Region& region) {
  for (const BlockId block : function.blocks.ids()) {
    if (!region.contains(block)) continue;
    for (const MachineEdge& edge : function.edges(block)) {
      if (region.contains(edge.target)) continue;
      if (function.blocks[block].endsInIndirectJump) return false;
      if (std::count(region.exits.begin(), region.exits.end(), edge.target) != 0) continue;
      if (region.exits.size() == kMostExtraEpilogues) return false;
      region.exits.push_back(edge.target);
    }
  }
  return true;
}

bool isFramedThroughout(const MachineFunction& function) {
  return function.usesFramePointer || function.argumentSaveBytes != 0 || function.keepsFullFrame ||
         (function.storesReturnAddress && function.registerFile->linkRegister);
}

Region smallestRegion(const MachineFunction& function, const FlowGraph& graph, const Needs& needs) {
  if (isFramedThroughout(function) || needs.needsFrame(kEntryBlock)) return {};
  const Dominators dominators(graph);
  BlockId top;
  for (const BlockId block : graph.order()) {
    if ((top && dominators.dominates(top, block)) || !needs.needsFrame(block)) continue;
    top = top ? dominators.commonDominator(top, block) : block;
    if (top == kEntryBlock) break;
  }
  if (!top || top == kEntryBlock) return Region();

  const Loops loops(graph, dominators);
  while (loops.loopOf(top)) top = dominators.parent(loops[loops.loopOf(top)].header);
  if (function.blocks[top].frequency > 1 - kLeastSaving || liesOnCycle(graph, top)) {
    return Region();
  }
  Region region{top, IdVector<BlockId, Flag>(function.blocks.size(), true), {}};
  for (const BlockId block : graph.order()) {
    region.isOutside[block] = !dominators.dominates(top, block);
  }
  return findExits(function, region) ? region : Region();
}

Region shrinkWrap(MachineFunction& function, const Frame& frame, const FramePlacement& placement) {
  Needs needs(function, frame.mustRestore());
  if (!needs.isAny || needs.leavesNoChoice(function)) return {};
  const FlowGraph graph(function);
  needs.followPaths(graph);
  Region region = smallestRegion(function, graph, needs);
  saveApart(function, {.graph = graph,
                       .busy = needs.busy,
                       .frameFrequency = function.blocks[region.top].frequency,
                       .framedAtCalls = placement.framedAtCalls,
                       .floatBytes = placement.floatBytes});
  return region;
}

void insertMarker(MachineFunction& function, BlockId block, uint32_t position,
                  MachineOpcode marker) {
  const MachineInstruction instruction{{.opcode = marker}};
  insertAt(function, block, position, std::span(&instruction, 1));
}

/// Sends every edge from the region to `exit` through one epilogue.
void leaveToward(MachineFunction& function, const Region& region, BlockId exit) {
  const MachineInstruction leave{{.opcode = generic::kLeaveFrame}};
  BlockId epilogue;
  for (const BlockId block : function.blocks.ids()) {
    if (!region.contains(block)) continue;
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

void placeFrame(MachineFunction& function, Frame& frame, const FramePlacement& placement) {
  // After a longjmp, only what the prologue saved is certain to be where the exits look for it.
  const bool wraps =
      placement.shrinkWraps && function.blocks.size() > 1 && !function.callsReturnsTwice;
  Region region = wraps ? shrinkWrap(function, frame, placement) : Region();
  frame.layOut();
  if (frame.isEmpty()) region = {};
  for (const BlockId block : function.blocks.ids()) {
    function.blocks[block].isInsideFrame = region.contains(block) && block != region.top;
    if (region.contains(block) && function.code(block).back().has(machine_trait::kExit)) {
      insertMarker(function, block, function.code(block).size() - 1, generic::kLeaveFrame);
    }
  }
  insertMarker(function, region.top, 0, generic::kEnterFrame);
  for (const BlockId exit : region.exits) leaveToward(function, region, exit);
}

}  // namespace tenon
