#include "tenon/regalloc/parallel_move.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr uint8_t kEmergencyBytes = 16;

}  // namespace

MoveSequencer::StorageState& MoveSequencer::stateOf(Storage place) {
  return places_[place.reg ? place.reg.index : kRegisterCount + place.slot.index];
}

void MoveSequencer::emit(std::span<const Move> moves, Position before, Position after,
                         Vector<MachineInstruction>& out) {
  out_ = &out;
  before_ = before;
  after_ = after;
  // Mostly no move writes what another reads, and so any order will do.
  RegisterSet read, written, kept;
  bool readsSlot = false;
  bool writesSlot = false;
  for (const Move& move : moves) {
    if (move.from.reg && move.from.reg == move.to.reg) {
      kept.add(move.to.reg);
      continue;
    }
    move.from.reg ? read.add(move.from.reg) : void(readsSlot |= static_cast<bool>(move.from.slot));
    move.to.reg ? written.add(move.to.reg) : void(writesSlot = true);
  }
  involved_ = read | written | kept;
  if ((read & written).empty() && !(readsSlot && writesSlot)) {
    for (const Move& move : moves) {
      if (move.from != move.to) emitOne(move);
    }
    return;
  }

  moves_.clear();
  for (const Move& move : moves) {
    if (move.from != move.to) moves_.push_back(move);
  }
  places_.resize(kRegisterCount + function_.slots.size());
  for (uint32_t i = 0; i < moves_.size(); ++i) {
    stateOf(moves_[i].to).writer = i;
    if (!moves_[i].from.isConstant()) ++stateOf(moves_[i].from).readers;
  }
  for (uint32_t i = 0; i < moves_.size(); ++i) emitReady(i);
  for (uint32_t i = 0; i < moves_.size(); ++i) {
    if (stateOf(moves_[i].to).writer == i) breakCycle(i);
  }
}

/// Makes the move if it can be made, and then each move that this sets free.
void MoveSequencer::emitReady(uint32_t move) {
  while (move != kNoMove) {
    const Move& next = moves_[move];
    StorageState& destination = stateOf(next.to);
    if (destination.writer != move || destination.readers != 0) return;
    destination.writer = kNoMove;
    emitOne(next);
    if (next.from.isConstant()) return;
    --stateOf(next.from).readers;
    move = stateOf(next.from).writer;
  }
}

bool MoveSequencer::isAmongGeneralRegisters(uint32_t move) {
  uint32_t next = move;
  do {
    if (!moves_[next].to.reg || moves_[next].to.reg.isFloat()) return false;
  } while ((next = stateOf(moves_[next].from).writer) != move);
  return true;
}

/// Each exchange fills one register for good, and passes what the first one held on to the next.
void MoveSequencer::exchangeAround(uint32_t move) {
  const Storage first = moves_[move].to;
  while (move != kNoMove) {
    const Move& next = moves_[move];
    stateOf(next.to) = {};
    move = stateOf(next.from).writer;
    if (next.from == first) continue;
    out_->push_back({{.opcode = generic::kExchange,
                      .width = static_cast<uint8_t>(function_.registerFile->wordBytes),
                      .registers = {next.to.reg, next.from.reg},
                      .cause = Cause::Move}});
  }
}

void MoveSequencer::breakCycle(uint32_t move) {
  Move first = moves_[move];
  Move last = first;
  Register spare;
  if (isAmongGeneralRegisters(move)) {
    spare = function_.registerFile->scratch;
    // The scratch register may by now hold the target of a tail call.
    if (!spare || involved_.contains(spare)) return exchangeAround(move);
  } else {
    spare = borrow(function_.virtuals[first.value].registerClass);
  }
  first.to = last.from = spare ? Storage{spare} : Storage{{}, emergencySlot(cycleSlot_)};
  involved_ |= RegisterSet::of({spare});
  emitOne(first);
  stateOf(last.to).writer = kNoMove;
  --stateOf(first.from).readers;
  emitReady(stateOf(first.from).writer);
  emitOne(last);
  if (spare) involved_.remove(spare);
}

void MoveSequencer::emitOne(const Move& move) {
  const Virtual& value = function_.virtuals[move.value];
  if (move.to.reg && move.from.reg) {
    out_->push_back({{.opcode = generic::kMove,
                      .width = value.bytes,
                      .registers = {move.to.reg, move.from.reg},
                      .cause = Cause::Move}});
  } else if (move.to.reg && move.from.slot) {
    emitLoad(move.to.reg, move.from.slot, value.bytes, move.isForCall);
  } else if (move.to.reg) {
    out_->push_back(function_.materialize(move.value, move.to.reg));
    if (value.isDefined && !value.isLoaded) out_->back().cause = Cause::Rematerialize;
  } else if (move.from.reg) {
    out_->push_back(
        slotAccess(generic::kStoreSlot, move.from.reg, move.to.slot, value.bytes, move.ofStore));
    storedWebs_.push_back(move.to.slot != cycleSlot_ ? move.keeper : VirtualId());
  } else {
    // Into a slot by way of a register, which is emptied for the purpose if none is free.
    const Register spare = borrow(value.registerClass);
    const RegisterFile& file = *function_.registerFile;
    const RegisterSet victims = (file.allocatable & RegisterSet::all(value.registerClass)) -
                                RegisterSet::of({file.framePointer});
    const Register via = spare ? spare : victims.lowest();
    const uint8_t bytes = via.isFloat() ? widestFloat() : file.wordBytes;
    if (!spare) {
      out_->push_back(
          slotAccess(generic::kStoreSlot, via, emergencySlot(victimSlot_), bytes, Cause::Spill));
      storedWebs_.push_back({});
    }
    Move load = move;
    Move store = move;
    load.to = store.from = {via};
    emitOne(load);
    emitOne(store);
    out_->back().traits |= machine_trait::kLastUse;
    if (!spare) emitLoad(via, victimSlot_, bytes, false);
  }
}

void MoveSequencer::emitLoad(Register to, SlotId slot, unsigned bytes, bool isForCall) {
  markReload(out_->emplace_back(slotAccess(generic::kLoadSlot, to, slot, bytes, {})), isForCall);
}

Register MoveSequencer::borrow(RegisterClass kind) const {
  const RegisterSet candidates = (allocation_.borrowable & RegisterSet::all(kind)) - involved_;
  return (candidates - allocation_.occupancy.takenAmong(candidates, {before_, before_ + 1}) -
          allocation_.occupancy.takenAmong(candidates, {after_, after_ + 1}))
      .lowest();
}

uint8_t MoveSequencer::widestFloat() {
  if (widestFloat_ != 0) return widestFloat_;
  for (const Virtual& value : function_.virtuals) {
    if (value.registerClass == RegisterClass::Float)
      widestFloat_ = std::max(widestFloat_, value.bytes);
  }
  return widestFloat_;
}

SlotId MoveSequencer::emergencySlot(SlotId& slot) {
  if (!slot)
    slot = function_.slots.add(
        {Slot::Kind::Spill, kEmergencyBytes, std::max(kEmergencyBytes, widestFloat())});
  return slot;
}

}  // namespace tenon
