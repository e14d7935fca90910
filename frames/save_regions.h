// The blocks in which each register is saved, what that costs, and the code at their borders.
//
// A register is saved on each way into the blocks where it is busy. It stays saved until a path
// that never entered them joins, or the function ends. The frame is one more such register: it goes
// by the stack pointer's name, and to save it is to run the prologue.
#pragma once

#include <limits>

#include "tenon/frames/register_flow.h"

namespace tenon {

struct SaveRegions {
  /// For the registers of `among`. No call may find one of `framedAtCalls` saved.
  SaveRegions(const MachineFunction& function, const SweptGraph& graph, const SetsByBlock& busy,
              RegisterSet among, RegisterSet framedAtCalls);

  /// Takes `other`'s region for each register that it makes cheaper.
  void takeCheaper(const SaveRegions& other, float siteCost);
  float costOf(Register reg, float siteCost) const {
    if (impossible.contains(reg)) return std::numeric_limits<float>::infinity();
    return runs[reg.index] + siteCost * static_cast<float>(sites[reg.index]);
  }

  RegisterSet registers;
  /// Those whose regions have a border that cannot take code, or a call that may not lie in one.
  RegisterSet impossible;
  SetsByBlock saved;
  /// How often each is saved, for each run of the function.
  std::array<float, kRegisterCount> runs{};
  /// In how many places it is saved or restored.
  std::array<unsigned, kRegisterCount> sites{};
};

/// Adds the prologues, epilogues, stores and loads that `saved` calls for, with blocks for those on
/// edges. Sets MachineBlock::isInsideFrame and MachineBlock::savedSeparately.
void insertSaves(MachineFunction& function, const SweptGraph& graph, const SetsByBlock& saved);

}  // namespace tenon
