// Finds which value each register and slot is needed for, at each point of allocated code.
//
// It works backwards from the operands, through the moves, stores and loads. So it describes the
// code as it is, whichever allocator made it and whatever was added afterwards. Stack maps,
// debug information and `tenon explain` read it. The allocation checker takes no fact from it, and
// only drops those that it says are not needed.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// A register, by its index; from kRegisterCount on, a slot.
using Whereabouts = Id<struct WhereaboutsTag>;

inline bool isSlot(Whereabouts place) { return place.index >= kRegisterCount; }
inline Whereabouts whereaboutsOf(Register reg) { return Whereabouts(reg.index); }
inline Whereabouts whereaboutsOf(SlotId slot) { return Whereabouts(kRegisterCount + slot.index); }
inline SlotId slotAt(Whereabouts place) { return SlotId(place.index - kRegisterCount); }

class ValueFlow {
 public:
  /// A collector must find each argument on the stack, where a reader is shown only their area.
  enum class Subject : uint8_t { AllValues, References };

  struct Need {
    Whereabouts place;
    VirtualId value;
    /// What supplies it here. In a slot, a phi's input already goes by the phi's name.
    VirtualId supplier = value;
    int32_t offset = 0;  ///< Within a slot.
  };
  using Needs = Vector<Need>;  ///< By place, then by offset.

  /// What one instruction does to the needs.
  struct Step {
    Needs met;     ///< By what it writes.
    Needs raised;  ///< By what it is the last to read.
    VirtualId carried;
  };

  /// `function` is allocated.
  explicit ValueFlow(const MachineFunction& function, Subject subject = Subject::AllValues);

  /// There, a phi goes by its own name.
  const Needs& atStartOf(BlockId block) const { return atStarts_[block]; }
  const Needs& atEndOf(BlockId block) const { return atEnds_[block]; }
  /// Turns the needs after `instruction` into those before it.
  Step stepBack(const MachineFunction& function, const MachineInstruction& instruction,
                Needs& needs) const;

 private:
  /// `step` may be null.
  void stepBack(const MachineFunction& function, const MachineInstruction& instruction,
                Needs& needs, Step* step) const;

  Subject subject_;
  IdVector<BlockId, Needs> atStarts_;
  IdVector<BlockId, Needs> atEnds_;
};

}  // namespace tenon
