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
  bool operator==(const History&) const = default;
};

class FrameChecker {
 public:
  FrameChecker(const MachineFunction& function, const Frame& frame)
      : function_(function), frame_(frame), onEntry_(function.blocks.size()) {}

  void run() {
    const MachineBlock& entry = function_.blocks[kEntryBlock];
    require(!entry.isInsideFrame && entry.savedApart.empty(), "the entry assumes a frame");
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
    throw function_.source->error(
        fmt::format("frame check failed in block {}: {}", block_.index, fault));
  }

  void checkBlock(BlockId block) {
    block_ = block;
    isInside_ = function_.blocks[block].isInsideFrame;
    savedApart_ = function_.blocks[block].savedApart;
    history_ = onEntry_[block];
    for (const MachineInstruction& instruction : function_.code(block)) step(instruction);
  }

  /// Says whether `next` has learnt something.
  bool flowInto(BlockId next) {
    require(function_.blocks[next].isInsideFrame == isInside_, "an edge loses track of the frame");
    require(function_.blocks[next].savedApart == savedApart_, "an edge loses track of a save");
    const History old = onEntry_[next];
    onEntry_[next] = {old.changed | history_.changed, old.lost | history_.lost};
    return onEntry_[next] != old;
  }

  void restore(RegisterSet registers) {
    history_.lost |= history_.changed & registers;
    history_.changed = history_.changed - registers;
  }

  void changeFrame(bool isEntering) {
    require(isInside_ != isEntering, "the frame is built or left twice");
    require(savedApart_.empty(), "the frame is left while a register is saved apart");
    isInside_ = isEntering;
    if (!isEntering) restore(frame_.savedRegisters());
  }

  void transferApart(const MachineInstruction& instruction, const SaveApart& save) {
    const bool isSave = instruction.opcode == generic::kStoreSlot;
    require((isSave || instruction.opcode == generic::kLoadSlot) &&
                instruction.registers[0] == save.reg &&
                instruction.width == function_.slots[save.slot].bytes,
            "the slot of a saved register is used for something else");
    require(savedApart_.contains(save.reg) != isSave, "a register is saved or restored twice");
    isSave ? savedApart_.add(save.reg) : savedApart_.remove(save.reg);
    if (!isSave) restore(RegisterSet::of({save.reg}));
  }

  void step(const MachineInstruction& instruction) {
    if (instruction.opcode == generic::kEnterFrame || instruction.opcode == generic::kLeaveFrame) {
      return changeFrame(instruction.opcode == generic::kEnterFrame);
    }
    if (const Reference reference = instruction.reference; reference.is(Reference::Kind::Slot)) {
      require(isInside_ || reference.slot() == kIncomingSlot, "a slot is used without a frame");
      const auto save = std::ranges::find(function_.savesApart, reference.slot(), &SaveApart::slot);
      if (save != function_.savesApart.end()) return transferApart(instruction, *save);
    }
    require(isInside_ || !instruction.has(machine_trait::kCall), "a call is made without a frame");
    require(!isInside_ || !instruction.has(machine_trait::kExit), "an exit keeps the frame");
    require((registersRead(function_, instruction) & history_.lost).empty(),
            "a value is read after its register was restored");

    const RegisterSet written = function_.registersWritten(instruction);
    require(!function_.usesFramePointer || !written.contains(function_.registerFile->framePointer),
            "the frame pointer is overwritten");
    const RegisterSet promised = written & frame_.mustRestoreAfter(block_);
    const RegisterSet saved = isInside_ ? frame_.savedRegisters() | savedApart_ : RegisterSet();
    require((promised - saved).empty(), "a preserved register is written but not saved");
    history_ = {history_.changed | promised, history_.lost - written};
  }

  const MachineFunction& function_;
  const Frame& frame_;
  IdVector<BlockId, History> onEntry_;
  BlockId block_ = kEntryBlock;
  bool isInside_ = false;
  RegisterSet savedApart_;
  History history_;
};

}  // namespace

void checkFrame(const MachineFunction& function, const Frame& frame) {
  FrameChecker(function, frame).run();
}

}  // namespace tenon
