// Finds which value each register and slot is needed for, at each point of allocated code.
//
// It works backwards from the operands, through the moves, stores and loads. So it describes the
// code as it is, whichever allocator made it and whatever was added afterwards.
#pragma once

#include "tenon/driver/explain/explanation.h"

namespace tenon {

class ValueFlow {
 public:
  struct Need {
    Whereabouts place;
    VirtualId value;
    /// What supplies it here. In a slot, a phi's input already goes by the phi's name.
    VirtualId supplier = value;
  };
  using Needs = std::vector<Need>;  ///< By place.

  /// What one instruction does to the needs.
  struct Step {
    Needs met;     ///< By what it writes.
    Needs raised;  ///< By what it is the last to read.
    VirtualId carried;
  };

  /// `function` is allocated, but its blocks are not laid out yet.
  explicit ValueFlow(const MachineFunction& function);

  const Needs& atEndOf(BlockId block) const { return atEnds_[block]; }
  /// Turns the needs after `instruction` into those before it.
  static Step stepBack(const MachineFunction& function, const MachineInstruction& instruction,
                       Needs& needs);

 private:
  IdVector<BlockId, Needs> atEnds_;
};

}  // namespace tenon
