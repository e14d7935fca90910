#include "tenon/frames/frame_needs.h"

#include <algorithm>

namespace tenon {
namespace {

RegisterSet noBarrier(BlockId /*block*/) { return {}; }

}  // namespace

FrameNeeds::FrameNeeds(const MachineFunction& function, const Frame& frame)
    : function_(function),
      written_(function.blocks.size()),
      readFirst_(function.blocks.size()),
      uses_(function.blocks.size()) {
  IdVector<SlotId, BlockId> storedIn(function.slots.size());
  for (const BlockId block : function.blocks.ids()) {
    RegisterSet written;
    uint8_t uses = 0;
    for (const MachineInstruction& instruction : function.code(block)) {
      readFirst_[block] |= registersRead(function, instruction) - written;
      written |= function.registersWritten(instruction);
      if (instruction.has(machine_trait::kCall)) uses |= kCalls;
      const Reference reference = instruction.reference;
      if (!reference.is(Reference::Kind::Slot) || reference.slot() == kIncomingSlot) continue;
      if (function.slots[reference.slot()].kind != Slot::Kind::Spill) {
        uses |= kNamesLocal;
      } else if (instruction.opcode == generic::kStoreSlot) {
        uses |= kStoresSpill;
        storedIn[reference.slot()] = block;
      } else if (storedIn[reference.slot()] != block) {
        uses |= kLoadsSpill | kStoresSpill;
      }
    }
    const MachineInstruction& last = function.code(block).back();
    if (last.has(machine_trait::kExit)) readByExits_ |= registersRead(function, last);
    written_[block] = written & frame.mustRestoreAfter(block);
    if (written_[block] != (written & frame.mustRestore())) uses |= kWritesUnsaved;
    uses_[block] = uses;
  }
}

SetsByBlock FrameNeeds::busyRegisters(const FlowGraph& graph, RegisterSet among) const {
  SetsByBlock changed(written_.size());
  SetsByBlock live(written_.size());
  for (const BlockId block : live.ids()) {
    changed[block] = written_[block] & among;
    live[block] = readFirst_[block] & among;
  }
  spread<Direction::Forward>(graph, changed, noBarrier);
  spread<Direction::Backward>(graph, live, [&](BlockId block) { return written_[block]; });
  for (const BlockId block : live.ids()) {
    live[block] = (live[block] & changed[block]) | (written_[block] & among);
  }
  return live;
}

/// Any access through a pointer may.
bool FrameNeeds::mayReachLocal(BlockId block) const {
  return std::ranges::any_of(function_.code(block), [&](const MachineInstruction& each) {
    if (each.hasMemory() || each.has(machine_trait::kCall)) return true;
    if (!each.source || each.opcode < generic::kFirstTargetOpcode) return false;
    const Instruction& source = (*function_.source)[each.source];
    return source.is(Opcode::Load) || (source.hasEffect() && source.next);
  });
}

void FrameNeeds::addBusyFrame(const FlowGraph& graph, SetsByBlock& busy) const {
  // Two bits of a set stand for all the spill slots and for all the locals.
  constexpr RegisterSet kSpills{1};
  constexpr RegisterSet kLocals{2};
  const auto where = [&](BlockId block, Use use, RegisterSet bit) {
    return (uses_[block] & use) != 0 ? bit : RegisterSet();
  };
  SetsByBlock filled(uses_.size());
  SetsByBlock wanted(uses_.size());
  for (const BlockId block : uses_.ids()) {
    filled[block] = where(block, kStoresSpill, kSpills) | where(block, kNamesLocal, kLocals);
  }
  spread<Direction::Forward>(graph, filled, noBarrier);
  for (const BlockId block : uses_.ids()) {
    wanted[block] = where(block, kLoadsSpill, kSpills) | where(block, kNamesLocal, kLocals);
    if (!(filled[block] & kLocals).empty() && mayReachLocal(block)) wanted[block] |= kLocals;
  }
  spread<Direction::Backward>(graph, wanted, noBarrier);

  const Register frame = function_.registerFile->stackPointer;
  for (const BlockId block : graph.order()) {
    if (hasCallOrSlot(block) || !(filled[block] & wanted[block]).empty()) busy[block].add(frame);
    if (!function_.blocks[block].neverReturns || !busy[block].contains(frame)) continue;
    for (const BlockId next : graph.successors(block)) busy[next].add(frame);
  }
}

void fillPathsBetween(const FlowGraph& graph, SetsByBlock& busy) {
  SetsByBlock after = busy;
  spread<Direction::Forward>(graph, after, noBarrier);
  spread<Direction::Backward>(graph, busy, noBarrier);
  for (const BlockId block : busy.ids()) busy[block] = busy[block] & after[block];
}

}  // namespace tenon
