#include "tenon/frames/frame.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/limits.h"

namespace tenon {

void Frame::layOut(FrameUse use) {
  saved_ =
      (use.written | (use.writtenAtDeadEnds - function_.negotiation.disposable)) & mustRestore();
  clobbered_ = (use.written - mustRestore()) | function_.resultRegisters | function_.leftToCallers |
               RegisterSet::of({registers().linkRegister});
  use.isUsed.resize(function_.slots.size());
  for (const SeparateSave& save : function_.separateSaves) {
    saved_.remove(save.reg);
    use.isUsed[save.slot] = true;
  }
  const bool isFull = function_.makesCalls || function_.policy.keepsFullFrame;
  if (isFull || function_.policy.storesReturnAddress)
    saved_ |= RegisterSet::of({registers().linkRegister});
  if (function_.usesFramePointer) {
    saved_ |= RegisterSet::of({registers().framePointer, registers().linkRegister});
  }
  saveArea_ = arrangeSaveArea();

  const uint64_t slotsEnd = placeSlots(use.isUsed);
  const uint64_t outgoing = alignUp(function_.slots[kOutgoingSlot].bytes,
                                    function_.movesStackPointer ? convention_.stackAlignment : 1);
  const bool staysBelow = !isFull && !function_.movesStackPointer && outgoing == 0 &&
                          slotsEnd - saveArea_.bytes <= redZoneBytes();
  size_ = staysBelow ? alignUp(saveArea_.bytes, saveArea_.leafAlignment)
                     : alignUp(slotsEnd + outgoing, convention_.stackAlignment);
  requireWithinLimit(size_ + function_.slots[kIncomingSlot].bytes);
  offsets_[kDynamicSlot] = static_cast<int64_t>(outgoing);
}

void Frame::requireWithinLimit(uint64_t bytes) const {
  if (bytes <= kLargestOffset) return;
  throw function_.source->error(
      fmt::format("the frame is larger than the limit of {} bytes", kLargestOffset));
}

uint64_t Frame::redZoneBytes() const {
  // Inline assembly may push.
  return function_.source->forbidsRedZone || !function_.assemblies.empty()
             ? 0
             : convention_.redZoneBytes;
}

/// Gives the distance from the CFA down to the lowest slot.
uint64_t Frame::placeSlots(const IdVector<SlotId, Flag>& isUsed) {
  offsets_.assign(function_.slots.size(), 0);
  Vector<SlotId> order;
  for (const SlotId slot : function_.slots.ids()) {
    const bool isNeeded = isUsed[slot] || function_.slots[slot].isPinned ||
                          function_.slots[slot].kind == Slot::Kind::Keepsake;
    if (slot > kDynamicSlot && isNeeded) order.push_back(slot);
  }
  const auto key = [&](SlotId id) {
    const Slot& slot = function_.slots[id];
    return std::tuple(slot.kind == Slot::Kind::Guard, slot.kind == Slot::Kind::Local, slot.bytes,
                      id);
  };
  std::sort(order.begin(), order.end(), [&](SlotId a, SlotId b) { return key(a) > key(b); });

  uint64_t depth = saveArea_.bytes;
  for (const SlotId id : order) {
    const Slot& slot = function_.slots[id];
    requireWithinLimit(std::max(slot.bytes, depth));
    depth = alignUp(depth + slot.bytes, std::min(slot.alignment, convention_.stackAlignment));
    offsets_[id] = -static_cast<int64_t>(depth);
  }
  return depth;
}

FrameAddress Frame::addressOf(SlotId slot, bool isInsideFrame) const {
  const Register stackPointer = registers().stackPointer;
  if (slot == kOutgoingSlot || slot == kDynamicSlot) return {stackPointer, offsets_[slot]};
  if (isInsideFrame && function_.movesStackPointer) return addressByFramePointer(slot);
  return {stackPointer, offsets_[slot] + static_cast<int64_t>(isInsideFrame ? size_ : entrySize())};
}

Cause causeOfSaving(const MachineFunction& function, Register saved, bool isRestore) {
  const RegisterFile& registers = *function.registerFile;
  if (saved == registers.linkRegister) return Cause::ReturnAddress;
  if (saved == registers.framePointer && function.usesFramePointer) return Cause::FramePointer;
  return isRestore ? Cause::CalleeRestore : Cause::CalleeSave;
}

}  // namespace tenon
