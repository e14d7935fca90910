// A function's frame. From high addresses to low:
//
//     incoming arguments
//     ---------------------------- CFA: the stack pointer before the call
//     save area                    return address, saved registers; arranged by the subclass
//     guard, locals, spill slots   small ones lowest, where short offsets reach them
//     dynamic allocations
//     outgoing arguments           reserved once, for the largest call
//     ---------------------------- stack pointer
//
// The stack pointer is never realigned: alignStackObjects() has dealt with whatever needs more
// alignment than the stack has.
#pragma once

#include <cstdint>

#include "tenon/frames/convention.h"
#include "tenon/ir/machine/code_list.h"

namespace tenon {

struct FrameAddress {
  Register base;
  int64_t offset;
};

/// The cause of an instruction that saves or restores `saved`.
Cause causeOfSaving(const MachineFunction& function, Register saved, bool isRestore);

/// What a function's code writes and names.
struct FrameUse {
  RegisterSet written;  ///< In blocks from which it may return.
  RegisterSet writtenAtDeadEnds;
  IdVector<SlotId, Flag> isUsed;
};

class Frame {
 public:
  /// A prologue touches the stack at least this often, so that it cannot step over a guard page.
  static constexpr uint64_t kProbeInterval = 4096;

  /// `function` has been allocated.
  Frame(const MachineFunction& function, const Convention& convention)
      : function_(function), convention_(convention) {}
  virtual ~Frame() = default;

  const Convention& convention() const { return convention_; }

  /// Chooses the registers to save, and gives each slot its offset.
  void layOut(FrameUse use);

  /// Both describe each step with CodeList::unwind(). They keep every register that is not in
  /// savedRegisters(), but may change the condition flags. The epilogue does not return.
  virtual void writePrologue(CodeList& out) const = 0;
  virtual void writeEpilogue(CodeList& out) const = 0;

  /// The preserved registers that the function writes; also the link register if it is overwritten,
  /// and with a frame pointer both of those two.
  /// Not those that are saved separately.
  RegisterSet savedRegisters() const { return saved_; }
  /// What every exit must leave as the entry found it.
  RegisterSet mustRestore() const {
    return (convention_.preserved - function_.resultRegisters - function_.leftToCallers) |
           RegisterSet::of({registers().linkRegister});
  }
  /// Those of them that must be saved if `block` writes them.
  RegisterSet mustRestoreAfter(BlockId block) const {
    return function_.blocks[block].neverReturns ? mustRestore() - function_.negotiation.disposable
                                                : mustRestore();
  }
  /// All that a caller may find changed when the function returns.
  RegisterSet clobberedRegisters() const { return clobbered_; }
  /// From the CFA down to the stack pointer, once the prologue has run.
  uint64_t size() const { return size_; }
  /// From the CFA down to the stack pointer on entry: the return address, where a call pushes it.
  uint64_t entrySize() const { return registers().linkRegister ? 0 : registers().wordBytes; }
  /// Whether the prologue has nothing to do.
  bool isEmpty() const { return size_ == entrySize(); }
  /// Relative to the CFA. Not for the outgoing and dynamic areas.
  int64_t offsetOf(SlotId slot) const { return offsets_[slot]; }
  FrameAddress addressOf(SlotId slot, bool isInsideFrame) const;
  /// Only inside a frame that has one.
  FrameAddress addressByFramePointer(SlotId slot) const {
    return {registers().framePointer, offsets_[slot] - saveArea_.framePointerOffset};
  }

 protected:
  struct SaveArea {
    /// Includes a pushed return address, and MachineFunction::argumentSaveBytes.
    uint32_t bytes = 0;
    /// Where the frame pointer points, relative to the CFA, if there is one.
    int32_t framePointerOffset = 0;
    /// What the stack pointer must keep even in a leaf that holds nothing else.
    uint32_t leafAlignment = 1;
  };
  /// Called once, when savedRegisters() is known.
  virtual SaveArea arrangeSaveArea() = 0;

  const MachineFunction& function() const { return function_; }
  const RegisterFile& registers() const { return *function_.registerFile; }
  const SaveArea& saveArea() const { return saveArea_; }
  /// How far the prologue moves the stack pointer after the save area. May be 0.
  uint64_t bodyBytes() const { return size_ - saveArea_.bytes; }
  Cause causeOf(Register saved, bool isRestore) const {
    return causeOfSaving(function_, saved, isRestore);
  }

 private:
  uint64_t placeSlots(const IdVector<SlotId, Flag>& isUsed);
  uint64_t redZoneBytes() const;
  void requireWithinLimit(uint64_t bytes) const;

  const MachineFunction& function_;
  const Convention& convention_;
  RegisterSet saved_;
  RegisterSet clobbered_;
  SaveArea saveArea_;
  uint64_t size_ = 0;
  IdVector<SlotId, int64_t> offsets_;
};

}  // namespace tenon
