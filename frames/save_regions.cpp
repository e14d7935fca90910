#include "tenon/frames/save_regions.h"

#include <algorithm>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

/// What both pricing and rewriting ask about the borders of regions.
class Borders {
 public:
  Borders(const MachineFunction& function, const SweptGraph& graph, const SetsByBlock& saved)
      : function_(function), graph_(graph), saved_(saved) {}

  /// The entry, and the blocks that differ from a predecessor, by rank. Most are neither.
  Vector<BlockId> borderBlocks() const {
    Vector<BlockId> blocks{kEntryBlock};
    const RegisterSet* const saved = saved_.data();
    for (const auto& [from, to] : graph_.advancing()) {
      if (saved[from.index] != saved[to.index] && blocks.back() != to) blocks.push_back(to);
    }
    const size_t inOrder = blocks.size();
    for (const auto [from, to] : graph_.retreating()) {
      if (saved_[from] != saved_[to]) blocks.push_back(to);
    }
    if (blocks.size() == inOrder) return blocks;
    sortBy(blocks, [&](BlockId block) { return graph_.rank(block); });
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
    return blocks;
  }
  /// A register that every predecessor leaves unsaved is saved once, at the top of the block.
  RegisterSet savedOnEntry(BlockId block) const {
    RegisterSet arriving;
    for (const BlockId source : graph_.predecessors(block)) arriving |= saved_[source];
    return arriving & saved_[block];
  }
  bool endsInJump(BlockId block) const {
    return function_.code(block).back().opcode == generic::kJump;
  }
  uint32_t edgeNumber(BlockId from, BlockId to) const {
    const auto successors = graph_.successors(from);
    return std::ranges::find(successors, to) - successors.begin();
  }

 private:
  const MachineFunction& function_;
  const SweptGraph& graph_;
  const SetsByBlock& saved_;
};

class Pricer : Borders {
 public:
  Pricer(const MachineFunction& function, const SweptGraph& graph, SaveRegions& regions)
      : Borders(function, graph, regions.saved),
        function_(function),
        graph_(graph),
        regions_(regions) {}

  void run(RegisterSet framedAtCalls) {
    for (const BlockId block : borderBlocks()) {
      const RegisterSet onEntry = savedOnEntry(block);
      charge(regions_.saved[block] - onEntry, frequencyOf(block), 1);
      chargeEdgesTo(block, onEntry);
    }
    for (const BlockId block : graph_.exits()) charge(regions_.saved[block], 0, 1);
    if (framedAtCalls.empty()) return;
    const auto isCall = [](const auto& each) { return each.has(machine_trait::kCall); };
    for (const BlockId block : graph_.order()) {
      const RegisterSet hidden = (regions_.saved[block] & framedAtCalls) - regions_.impossible;
      if (!hidden.empty() && std::ranges::any_of(function_.code(block), isCall))
        regions_.impossible |= hidden;
    }
  }

 private:
  /// A dead end runs once in a program's life, or as good as.
  float frequencyOf(BlockId block) const {
    return function_.blocks[block].neverReturns ? 0 : function_.blocks[block].frequency;
  }

  void charge(RegisterSet registers, float runs, unsigned sites) {
    for (const Register reg : registers) {
      regions_.runs[reg.index] += runs;
      regions_.sites[reg.index] += sites;
    }
  }

  /// Only saves are charged by frequency, since a restore follows each.
  void chargeEdgesTo(BlockId block, RegisterSet onEntry) {
    RegisterSet onSplitEdges;
    for (const BlockId source : graph_.predecessors(block)) {
      const RegisterSet before = regions_.saved[source];
      if (before == onEntry) continue;
      const RegisterSet saves = onEntry - before;
      const RegisterSet changes = saves | (before - onEntry);
      if (function_.blocks[source].endsInIndirectJump) regions_.impossible |= changes;
      const float frequency =
          frequencyOf(source) * function_.edges(source)[edgeNumber(source, block)].probability;
      charge(saves, frequency, 0);
      if (endsInJump(source)) {
        charge(changes, 0, 1);
      } else {
        charge(changes, frequency * cost::kEdgeBlockCost, 0);
        onSplitEdges |= changes;
      }
    }
    charge(onSplitEdges, 0, 1);
  }

  const MachineFunction& function_;
  const SweptGraph& graph_;
  SaveRegions& regions_;
};

class SaveInserter : Borders {
 public:
  SaveInserter(MachineFunction& function, const SweptGraph& graph, const SetsByBlock& saved)
      : Borders(function, graph, saved),
        function_(function),
        graph_(graph),
        saved_(saved),
        frame_(function.registerFile->stackPointer) {}

  void run() {
    for (const BlockId block : graph_.order()) setStart(block, saved_[block]);
    for (const BlockId block : graph_.exits()) insertAtEnd(block, change(saved_[block], {}));
    for (const BlockId block : borderBlocks()) {
      const RegisterSet onEntry = savedOnEntry(block);
      setStart(block, onEntry);
      if (onEntry != saved_[block]) insertAt(function_, block, 0, change(onEntry, saved_[block]));
      const size_t firstShared = function_.blocks.size();
      for (const BlockId source : graph_.predecessors(block)) {
        if (saved_[source] != onEntry) changeOnEdge(source, block, onEntry, firstShared);
      }
    }
  }

 private:
  void setStart(BlockId block, RegisterSet saved) {
    function_.blocks[block].isInsideFrame = saved.contains(frame_);
    function_.blocks[block].savedSeparately = saved - RegisterSet::of({frame_});
  }
  bool startsWith(BlockId id, RegisterSet saved) const {
    const MachineBlock& block = function_.blocks[id];
    return (block.savedSeparately | RegisterSet::of({block.isInsideFrame ? frame_ : Register()})) ==
           saved;
  }

  /// The code that changes which registers are saved.
  std::span<const MachineInstruction> change(RegisterSet from, RegisterSet to) {
    const auto transfer = [&](RegisterSet registers, MachineOpcode opcode, Cause cause) {
      for (const auto [reg, slot] : function_.separateSaves) {
        if (!registers.contains(reg)) continue;
        code_.push_back(slotAccess(opcode, reg, slot, function_.slots[slot].bytes, cause));
      }
    };
    code_.clear();
    transfer(from - to, generic::kLoadSlot, Cause::CalleeRestore);
    if (from.contains(frame_) != to.contains(frame_)) {
      code_.push_back(
          {{.opcode = to.contains(frame_) ? generic::kEnterFrame : generic::kLeaveFrame}});
    }
    transfer(to - from, generic::kStoreSlot, Cause::CalleeSave);
    return code_;
  }

  void insertAtEnd(BlockId block, std::span<const MachineInstruction> code) {
    insertAt(function_, block, function_.code(block).size() - 1, code);
  }

  /// Edges that need the same change share one block for it, from `firstShared` on.
  void changeOnEdge(BlockId source, BlockId block, RegisterSet onEntry, size_t firstShared) {
    constexpr size_t kMostCompared = 16;
    const RegisterSet before = saved_[source];
    if (endsInJump(source)) return insertAtEnd(source, change(before, onEntry));
    const uint32_t number = edgeNumber(source, block);
    const size_t end = std::min(function_.blocks.size(), firstShared + kMostCompared);
    for (BlockId shared(firstShared); shared.index < end; ++shared.index) {
      if (!startsWith(shared, before)) continue;
      MachineEdge& edge = function_.edges(source)[number];
      edge.target = shared;
      function_.blocks[shared].frequency += function_.blocks[source].frequency * edge.probability;
      return;
    }
    setStart(function_.splitEdge(source, number, change(before, onEntry)), before);
  }

  MachineFunction& function_;
  const SweptGraph& graph_;
  const SetsByBlock& saved_;
  const Register frame_;
  Vector<MachineInstruction> code_;
};

}  // namespace

SaveRegions::SaveRegions(const MachineFunction& function, const SweptGraph& graph,
                         const SetsByBlock& busy, RegisterSet among, RegisterSet framedAtCalls)
    : registers(among), saved(function.blocks.size()) {
  if (among.empty()) return;
  // First the opposite: what some path reaches the end of each block without saving.
  saved[kEntryBlock] = among - busy[kEntryBlock];
  spread<Direction::Forward>(graph, saved, [&](BlockId block) { return busy[block]; });
  for (RegisterSet& set : saved) set = among - set;
  Pricer(function, graph, *this).run(framedAtCalls);
}

void SaveRegions::takeCheaper(const SaveRegions& other, float siteCost) {
  RegisterSet taken;
  for (const Register reg : other.registers) {
    if (!(other.costOf(reg, siteCost) < costOf(reg, siteCost))) continue;
    taken.add(reg);
    impossible.remove(reg);
    runs[reg.index] = other.runs[reg.index];
    sites[reg.index] = other.sites[reg.index];
  }
  if (taken.empty()) return;
  for (const BlockId block : saved.ids()) {
    saved[block] = (saved[block] - taken) | (other.saved[block] & taken);
  }
}

void insertSaves(MachineFunction& function, const SweptGraph& graph, const SetsByBlock& saved) {
  SaveInserter(function, graph, saved).run();
}

}  // namespace tenon
