#include "tenon/frames/save_policy.h"

namespace tenon {

SaveProblem::SaveProblem(const MachineFunction& function, const SweptGraph& graph,
                         const FrameNeeds& needs, RegisterSet written, RegisterSet framedAtCalls)
    : function_(function),
      graph_(graph),
      needs_(needs),
      written_(written),
      framedAtCalls_(framedAtCalls),
      theFrame_(function.registerFile->stackPointer),
      busy_(needs.busyRegisters(graph, written)) {}

float SaveProblem::savesApart(Register reg) const {
  return regionsOf(RegisterSet::of({reg})).costOf(reg, /*siteCost=*/0);
}

float SaveProblem::prologues() const {
  return frameAround(regionsOf(written_)).runs[theFrame_.index];
}

void SaveProblem::keepSavedBetween(Register reg) {
  SetsByBlock filled = busy_;
  fillPathsBetween(graph_, filled);
  for (const BlockId block : busy_.ids()) busy_[block] |= filled[block] & RegisterSet::of({reg});
}

SaveRegions SaveProblem::frameAround(const SaveRegions& registers) const {
  const RegisterSet frame = RegisterSet::of({theFrame_});
  SetsByBlock busy(busy_.size());
  for (const BlockId block : busy.ids()) {
    if (busy_[block].contains(theFrame_) || !registers.saved[block].empty()) busy[block] = frame;
  }
  needs_.addBusyFrame(graph_, busy);
  fillPathsBetween(graph_, busy);
  if (SaveRegions own(function_, graph_, busy, frame, {}); own.impossible.empty()) return own;
  busy[kEntryBlock] = frame;
  return {function_, graph_, busy, frame, {}};
}

SaveProblem::Solution SaveProblem::solution() const {
  SaveRegions regions = regionsOf(written_);
  const SaveRegions frame = frameAround(regions);
  for (const BlockId block : busy_.ids()) regions.saved[block] |= frame.saved[block];
  // For one that is busy from the start, the prologue is the same place.
  return {std::move(regions.saved),
          (separate_ & registers()) - regions.impossible - busy_[kEntryBlock]};
}

}  // namespace tenon
