#include "tenon/targets/x86_64/upper_halves.h"

#include <algorithm>

#include "tenon/targets/x86_64/instructions.h"

namespace tenon::x86_64 {

bool usesYmmRegisters(const MachineFunction& function) {
  return (function.source->features & kAvx) != 0 &&
         std::ranges::count(function.virtuals, kYmmBytes, &Virtual::bytes) != 0;
}

void clearUpperHalves(MachineFunction& function) {
  if (!usesYmmRegisters(function)) return;
  for (CallFacts& call : function.calls) {
    if (!call.isTail)
      call.clobbers |= function.registerFile->allocatable & RegisterSet::all(RegisterClass::Float);
  }
  const auto isYmm = [&](const Operand& each) {
    return each.value && function.virtuals[each.value].bytes == kYmmBytes;
  };
  const auto readsYmm = [&](const Operand& each) {
    return isYmm(each) && !isDefinition(each.role);
  };
  IdVector<BlockId, Flag> startsDirty(function.blocks.size());
  for (bool hasChanged = true; std::exchange(hasChanged, false);) {
    for (const BlockId block : function.blocks.ids()) {
      bool isDirty = startsDirty[block];
      for (MachineInstruction& instruction : function.code(block)) {
        const auto operands = function.operands(instruction);
        if (isDirty && instruction.has(machine_trait::kCall | machine_trait::kExit) &&
            std::ranges::none_of(operands, readsYmm)) {
          instruction.traits |= kClearsUpperHalves;
          isDirty = false;
        }
        isDirty |= std::ranges::any_of(operands, isYmm);
      }
      for (const MachineEdge& edge : function.edges(block))
        hasChanged |= isDirty && !std::exchange(startsDirty[edge.target], true);
    }
  }
}

}  // namespace tenon::x86_64
