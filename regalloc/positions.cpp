#include "tenon/regalloc/positions.h"

namespace tenon {

Positions::Positions(const MachineFunction& function) : points_(function.instructions.size() + 1) {
  starts_.reserve(function.blocks.size() + 1);
  claims_.reserve(function.instructions.size() / 4 + 4);
  double calls = 0;
  uint32_t index = 0;
  for (const BlockId block : function.blocks.ids()) {
    starts_.push_back(readPosition(index));
    for (const MachineInstruction& instruction : function.code(block)) {
      points_[index] = {block, static_cast<uint32_t>(claims_.size())};
      RegisterSet fixed;
      const auto operands = function.operands(instruction);
      // Fixed operands come last.
      for (auto last = operands.rbegin(); last != operands.rend() && isFixed(last->role); ++last) {
        fixed |= RegisterSet::of({last->reg});
      }
      const RegisterSet clobbered = fixed | function.clobbersOf(instruction);
      if (!clobbered.empty()) claims_.push_back({index, 0, fixed, clobbered, calls});
      if (instruction.has(machine_trait::kCall)) calls += function.blocks[block].frequency;
      ++index;
    }
  }
  starts_.push_back(readPosition(index));
  const auto count = static_cast<uint32_t>(claims_.size());
  points_[index] = {{}, count};
  claims_.push_back({index, count, {}, {}, calls});

  for (uint32_t i = count; i-- > 0;) {
    uint32_t next = i + 1;
    while (next < count && (claims_[next].clobbered - claims_[i].clobbered).empty()) {
      next = claims_[next].nextWider;
    }
    claims_[i].nextWider = next;
  }
}

}  // namespace tenon
