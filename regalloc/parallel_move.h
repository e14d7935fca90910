// Turns moves that happen all at once into a sequence of instructions (Rideau, Serpette and Leroy
// 2008).
//
// A move is made once nothing still reads its destination. What is left then is cycles, each of
// which is broken by setting one value aside in a free register, or is made by exchanges. Only
// where neither will do does a value wait in memory.
#pragma once

#include "tenon/regalloc/allocation.h"

namespace tenon {

/// A register or a slot. With neither, a constant.
struct Storage {
  Register reg;
  SlotId slot;

  bool isConstant() const { return !reg && !slot; }
  bool operator==(const Storage&) const = default;
};

/// Says of a load from a spill slot, or of an instruction that one is folded into, why it is there.
inline void markReload(Operation& load, bool isForCall) {
  load.cause = isForCall ? Cause::CallerRestore : Cause::Reload;
  if (!isForCall) load.traits |= machine_trait::kPressure;
}

struct Move {
  Storage from;
  Storage to;
  VirtualId value;
  VirtualId keeper = value;  ///< The web whose slot `to` is.
  bool isForCall = false;    ///< A call drove it out of its register, and no lack of registers.
  Cause ofStore = Cause::Spill;
};

class MoveSequencer {
 public:
  MoveSequencer(MachineFunction& function, const Allocation& allocation)
      : function_(function), allocation_(allocation) {}

  /// Destinations differ. Registers that are free at both `before` and `after` may be borrowed.
  void emit(std::span<const Move> moves, Position before, Position after,
            Vector<MachineInstruction>& out);
  /// For each store so far, in order, the web whose slot it fills; none for a scratch slot.
  std::span<const VirtualId> storedWebs() const { return storedWebs_; }

 private:
  static constexpr uint32_t kNoMove = UINT32_MAX;
  struct StorageState {
    uint32_t readers = 0;
    uint32_t writer = kNoMove;
  };

  StorageState& stateOf(Storage place);
  void emitReady(uint32_t move);
  void breakCycle(uint32_t move);
  bool isAmongGeneralRegisters(uint32_t move);
  void exchangeAround(uint32_t move);
  void emitOne(const Move& move);
  void emitLoad(Register to, SlotId slot, unsigned bytes, bool isForCall);
  Register borrow(RegisterClass kind) const;
  uint8_t widestFloat();
  SlotId emergencySlot(SlotId& slot);

  MachineFunction& function_;
  const Allocation& allocation_;
  Vector<MachineInstruction>* out_ = nullptr;
  Position before_ = 0;
  Position after_ = 0;
  RegisterSet involved_;
  Vector<Move> moves_;
  Vector<StorageState> places_;
  Vector<VirtualId> storedWebs_;
  SlotId cycleSlot_;
  SlotId victimSlot_;
  uint8_t widestFloat_ = 0;
};

}  // namespace tenon
