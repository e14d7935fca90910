#include "tenon/regalloc/tactics.h"

#include <algorithm>
#include <limits>

#include "tenon/ir/cost_model.h"

namespace tenon {
namespace {

using enum Tactics::Order;

constexpr auto kOtherTactics = std::to_array<Tactics>({
    {CrossersLast, 2.2F, 50},
    {ByCost, 0.5F, 2000},
    {ByStart, 2.2F, 5},
});

double overheadOf(const MachineFunction& function, const MachineInstruction& instruction) {
  if (instruction.isAddedCopy())
    return instruction.is(generic::kLoadSlot, generic::kStoreSlot) ? 1 : cost::kPlainInstruction;
  const bool isFolded = function.accesses(instruction, Slot::Kind::Spill);
  return isFolded ? 1 - cost::kPlainInstruction : 0;
}

}  // namespace

Tactics tacticsFor(const MachineFunction& function) {
  constexpr float kNever = std::numeric_limits<float>::infinity();
  if (const uint64_t runs = function.source->entryCount.value_or(0); runs != 0)
    return {.leastHotCost = cost::kLeastHotAccesses / static_cast<float>(runs)};
  if (function.source->isCold) return {.leastHotCost = kNever, .splitsSlowPaths = false};
  const auto isHeader = [](const MachineBlock& block) { return static_cast<bool>(block.loopEnd); };
  if (std::ranges::none_of(function.blocks, isHeader)) return {.leastHotCost = kNever};
  return {.leastHotCost = cost::kLeastHotCost};
}

std::span<const Tactics> otherTacticsFor(const MachineFunction& function, double overhead) {
  const double executed = overhead * static_cast<double>(function.source->entryCount.value_or(0));
  const bool matters =
      executed > cost::kRunsWorthARetry * static_cast<double>(function.instructions.size());
  return matters ? kOtherTactics : std::span<const Tactics>();
}

double overheadOf(const MachineFunction& function, const RegisterBudget& budget) {
  double total = 0;
  std::array<float, kRegisterCount> chances{};
  for (const BlockId id : function.blocks.ids()) {
    const MachineBlock& block = function.blocks[id];
    double inBlock = block.edgeSource ? cost::kPlainInstruction : 0;
    RegisterSet written;
    for (const MachineInstruction& instruction : function.code(id)) {
      inBlock += overheadOf(function, instruction);
      written |= function.registersWritten(instruction);
    }
    total += inBlock * block.frequency;
    for (const Register reg : written) {
      chances[reg.index] = std::max(chances[reg.index], block.chance);
    }
  }
  for (const Register reg : budget.costly - budget.alreadySaved) {
    total += 2 * chances[reg.index];
  }
  return total;
}

}  // namespace tenon
