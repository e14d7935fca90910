#include "tenon/frames/check_frame.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/frames/register_flow.h"

namespace tenon {
namespace {

/// What may have happened to the promised registers, on any path so far.
struct History {
  RegisterSet changed;  ///< Written since they were saved.
  RegisterSet lost;     ///< Changed, then restored.
  /// The spill slots that have not been stored to since a frame was left, in order.
  std::vector<SlotId> stale;
  bool operator==(const History&) const = default;
};

class FrameChecker {
 public:
  FrameChecker(const MachineFunction& function, const Frame& frame)
      : function_(function), frame_(frame), onEntry_(function.blocks.size()) {}

  void run() {
    const MachineBlock& entry = function_.blocks[kEntryBlock];
    require(!entry.isInsideFrame && entry.savedSeparately.empty(), "the entry assumes a frame");
    const FlowGraph graph(function_);
    for (bool isStale = true; isStale;) {
      isStale = false;
      for (const BlockId block : graph.order()) {
        checkBlock(block);
        for (const BlockId next : graph.successors(block)) {
          isStale |= flowInto(next) && graph.rank(next) <= graph.rank(block);
        }
      }
    }
  }

 private:
  void require(bool holds, const char* fault) const {
    if (holds) return;
    throw function_.source->internalError(
        fmt::format("frame check failed in block {}: {}", block_.index, fault));
  }

  void checkBlock(BlockId block) {
    block_ = block;
    isInside_ = function_.blocks[block].isInsideFrame;
    savedSeparately_ = function_.blocks[block].savedSeparately;
    history_ = onEntry_[block];
    require(!function_.blocks[block].neverReturns ||
                !function_.code(block).back().has(machine_trait::kExit),
            "a dead end returns");
    for (const MachineInstruction& instruction : function_.code(block)) step(instruction);
  }

  /// Says whether `next` has learnt something.
  bool flowInto(BlockId next) {
    require(function_.blocks[next].isInsideFrame == isInside_, "an edge loses track of the frame");
    require(function_.blocks[next].savedSeparately == savedSeparately_,
            "an edge loses track of a save");
    require(!function_.blocks[block_].neverReturns || function_.blocks[next].neverReturns,
            "a dead end has a way out");
    const History old = onEntry_[next];
    onEntry_[next] = {old.changed | history_.changed, old.lost | history_.lost};
    std::ranges::set_union(old.stale, history_.stale, std::back_inserter(onEntry_[next].stale));
    return onEntry_[next] != old;
  }

  void restore(RegisterSet registers) {
    history_.lost |= history_.changed & registers;
    history_.changed = history_.changed - registers;
  }

  void changeFrame(bool isEntering) {
    require(isInside_ != isEntering, "the frame is built or left twice");
    require(savedSeparately_.empty(), "the frame is left while a register is saved separately");
    isInside_ = isEntering;
    if (isEntering) return;
    restore(frame_.savedRegisters());
    history_.stale.clear();
    for (const SlotId slot : function_.slots.ids()) {
      if (function_.slots[slot].kind == Slot::Kind::Spill) history_.stale.push_back(slot);
    }
  }

  void accessSlot(const MachineInstruction& access) {
    const bool wasStale = std::erase(history_.stale, access.symbolic.slot()) != 0;
    // A vector register may be filled from a slot that holds nothing yet.
    const bool mayBeUnset = access.registers[0] &&
                            function_.registerFile->vectorSlots.contains(access.registers[0]) &&
                            access.opcode == generic::kLoadSlot;
    require(!wasStale || mayBeUnset || access.opcode == generic::kStoreSlot,
            "a slot is read after its frame was left");
  }

  void transferSeparately(const MachineInstruction& instruction, const SeparateSave& save) {
    const bool isSave = instruction.opcode == generic::kStoreSlot;
    require((isSave || instruction.opcode == generic::kLoadSlot) &&
                instruction.registers[0] == save.reg &&
                instruction.width == function_.slots[save.slot].bytes,
            "the slot of a saved register is used for something else");
    require(savedSeparately_.contains(save.reg) != isSave, "a register is saved or restored twice");
    isSave ? savedSeparately_.add(save.reg) : savedSeparately_.remove(save.reg);
    if (!isSave) restore(RegisterSet::of({save.reg}));
  }

  void step(const MachineInstruction& instruction) {
    if (instruction.opcode == generic::kEnterFrame || instruction.opcode == generic::kLeaveFrame) {
      return changeFrame(instruction.opcode == generic::kEnterFrame);
    }
    if (const Symbolic symbolic = instruction.symbolic; symbolic.isSlot()) {
      require(isInside_ || symbolic.slot() == kIncomingSlot, "a slot is used without a frame");
      const auto save =
          std::ranges::find(function_.separateSaves, symbolic.slot(), &SeparateSave::slot);
      if (save != function_.separateSaves.end()) return transferSeparately(instruction, *save);
      accessSlot(instruction);
    }
    require(isInside_ || !instruction.has(machine_trait::kCall), "a call is made without a frame");
    require(!isInside_ || !instruction.has(machine_trait::kExit), "an exit keeps the frame");
    require((function_.registersRead(instruction) & history_.lost).empty(),
            "a value is read after its register was restored");

    const RegisterSet written = function_.registersWritten(instruction);
    require(!function_.usesFramePointer || !written.contains(function_.registerFile->framePointer),
            "the frame pointer is overwritten");
    const RegisterSet promised = written & frame_.mustRestoreAfter(block_);
    const RegisterSet saved =
        isInside_ ? frame_.savedRegisters() | savedSeparately_ : RegisterSet();
    require((promised - saved).empty(), "a preserved register is written but not saved");
    history_.changed |= promised;
    history_.lost = history_.lost - written;
  }

  const MachineFunction& function_;
  const Frame& frame_;
  IdVector<BlockId, History> onEntry_;
  BlockId block_ = kEntryBlock;
  bool isInside_ = false;
  RegisterSet savedSeparately_;
  History history_;
};

}  // namespace

void checkFrame(const MachineFunction& function, const Frame& frame) {
  FrameChecker(function, frame).run();
}

}  // namespace tenon
