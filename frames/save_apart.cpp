#include "tenon/frames/save_apart.h"

#include <algorithm>

namespace tenon {
namespace {

/// A block on an edge ends in a jump, which weighs this much against a save and its restore.
constexpr float kJumpCost = 0.5F;
constexpr unsigned kMostSites = 6;

class ApartSaver {
 public:
  ApartSaver(MachineFunction& function, const SaveApartInput& input)
      : function_(function), input_(input), graph_(input.graph) {}

  void run() {
    for (const RegisterSet set : input_.busy) chosen_ |= set;
    chosen_ = chosen_ - input_.busy[kEntryBlock] -
              RegisterSet::of({function_.registerFile->linkRegister});
    if (chosen_.empty()) return;
    findUnsaved();
    dropCostly();
    if (chosen_.empty()) return;
    for (const Register reg : chosen_) {
      const unsigned bytes = reg.isFloat() ? input_.floatBytes : function_.registerFile->wordBytes;
      function_.savesApart.push_back({reg, function_.slots.add({Slot::Kind::Spill, bytes, bytes})});
    }
    for (const BlockId block : graph_.order()) rewrite(block);
  }

 private:
  void findUnsaved() {
    unsaved_.resize(function_.blocks.size());
    unsaved_[kEntryBlock] = chosen_;
    spread<Direction::Forward>(graph_, unsaved_, [&](BlockId block) { return input_.busy[block]; });
  }

  RegisterSet savedIn(BlockId block) const { return chosen_ - unsaved_[block]; }

  /// A register that every predecessor leaves unsaved is saved once, at the top of the block.
  RegisterSet savedOnEntry(BlockId block) const {
    RegisterSet arriving;
    for (const BlockId source : graph_.predecessors(block)) arriving |= savedIn(source);
    return arriving & savedIn(block);
  }

  bool endsInJump(BlockId block) const {
    return function_.code(block).back().opcode == generic::kJump;
  }
  bool isExit(BlockId block) const {
    return function_.code(block).back().has(machine_trait::kExit);
  }
  bool makesCall(BlockId block) const {
    return std::ranges::any_of(function_.code(block),
                               [](const auto& each) { return each.has(machine_trait::kCall); });
  }

  uint32_t edgeNumber(BlockId from, BlockId to) const {
    const auto successors = graph_.successors(from);
    return std::ranges::find(successors, to) - successors.begin();
  }

  void charge(RegisterSet registers, float cost, unsigned sites) {
    for (const Register reg : registers) {
      costs_[reg.index] += cost;
      sites_[reg.index] += sites;
    }
  }

  /// Only saves are charged by frequency, since a restore follows each.
  void chargeEdgesTo(BlockId block, RegisterSet onEntry) {
    RegisterSet onSplitEdges;
    for (const BlockId source : graph_.predecessors(block)) {
      const RegisterSet saves = onEntry - savedIn(source);
      const RegisterSet changes = saves | (savedIn(source) - onEntry);
      if (changes.empty()) continue;
      const MachineBlock& from = function_.blocks[source];
      if (from.endsInIndirectJump) {
        chosen_ = chosen_ - changes;
        continue;
      }
      const float frequency =
          from.frequency * function_.edges(source)[edgeNumber(source, block)].probability;
      charge(saves, frequency, 0);
      if (endsInJump(source)) {
        charge(changes, 0, 1);
      } else {
        charge(changes, frequency * kJumpCost, 0);
        onSplitEdges |= changes;
      }
    }
    charge(onSplitEdges, 0, 1);
  }

  void dropCostly() {
    for (const BlockId block : graph_.order()) {
      const RegisterSet onEntry = savedOnEntry(block);
      charge(savedIn(block) - onEntry, function_.blocks[block].frequency, 1);
      chargeEdgesTo(block, onEntry);
      if (isExit(block)) charge(savedIn(block), 0, 1);
      const RegisterSet hidden = savedIn(block) & input_.framedAtCalls;
      if (!hidden.empty() && makesCall(block)) chosen_ = chosen_ - hidden;
    }
    for (const Register reg : RegisterSet(chosen_)) {
      if (costs_[reg.index] > kMostShareOfPrologue * input_.frameFrequency ||
          sites_[reg.index] > kMostSites) {
        chosen_.remove(reg);
      }
    }
  }

  /// The code that changes which registers are saved.
  std::span<const MachineInstruction> change(RegisterSet from, RegisterSet to) {
    code_.clear();
    for (const bool isSave : {false, true}) {
      for (const auto [reg, slot] : function_.savesApart) {
        if (!(isSave ? to - from : from - to).contains(reg)) continue;
        code_.push_back(slotAccess(isSave ? generic::kStoreSlot : generic::kLoadSlot, reg, slot,
                                   function_.slots[slot].bytes,
                                   isSave ? Cause::CalleeSave : Cause::CalleeRestore));
      }
    }
    return code_;
  }

  void insertAtEnd(BlockId block, std::span<const MachineInstruction> code) {
    insertAt(function_, block, function_.code(block).size() - 1, code);
  }

  /// Edges that need the same change share one block for it, from `firstShared` on.
  void changeOnEdge(BlockId source, BlockId block, RegisterSet onEntry, size_t firstShared) {
    const RegisterSet before = savedIn(source);
    if (endsInJump(source)) return insertAtEnd(source, change(before, onEntry));
    const uint32_t number = edgeNumber(source, block);
    for (BlockId shared(firstShared); shared.index < function_.blocks.size(); ++shared.index) {
      if (function_.blocks[shared].savedApart != before) continue;
      MachineEdge& edge = function_.edges(source)[number];
      edge.target = shared;
      function_.blocks[shared].frequency += function_.blocks[source].frequency * edge.probability;
      return;
    }
    const BlockId added = function_.splitEdge(source, number, change(before, onEntry));
    function_.blocks[added].savedApart = before;
  }

  void rewrite(BlockId block) {
    const RegisterSet onEntry = savedOnEntry(block);
    function_.blocks[block].savedApart = onEntry;
    if (onEntry != savedIn(block)) insertAt(function_, block, 0, change(onEntry, savedIn(block)));
    if (isExit(block)) insertAtEnd(block, change(savedIn(block), {}));
    const size_t firstShared = function_.blocks.size();
    for (const BlockId source : graph_.predecessors(block)) {
      if (savedIn(source) != onEntry) changeOnEdge(source, block, onEntry, firstShared);
    }
  }

  MachineFunction& function_;
  const SaveApartInput& input_;
  const FlowGraph& graph_;
  RegisterSet chosen_;
  /// Those that some path reaches the end of each block without saving.
  SetsByBlock unsaved_;
  std::array<float, kRegisterCount> costs_{};
  std::array<unsigned, kRegisterCount> sites_{};
  std::vector<MachineInstruction> code_;
};

}  // namespace

void saveApart(MachineFunction& function, const SaveApartInput& input) {
  ApartSaver(function, input).run();
}

}  // namespace tenon
