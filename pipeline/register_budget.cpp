#include "tenon/pipeline/register_budget.h"

#include <algorithm>

namespace tenon {
namespace {

RegisterSet argumentRegistersOf(const Convention& convention) {
  RegisterSet set = RegisterSet::of({convention.resultAddress});
  for (const Register reg : convention.arguments.general) set.add(reg);
  for (const Register reg : convention.arguments.floating) set.add(reg);
  return set;
}

/// Takes preserved and clobbered registers in turn, so that a limit leaves some of each. Those that
/// calls fix come last, since an instruction's other operands cannot use them.
RegisterSet limitGeneral(RegisterSet all, const Convention& convention, const Convention& platform,
                         unsigned limit) {
  const RegisterSet general = all & RegisterSet::all(RegisterClass::General);
  RegisterSet fixed = argumentRegistersOf(convention) | argumentRegistersOf(platform) |
                      RegisterSet::of({platform.floatCount});
  for (const Register reg : convention.results.general) fixed.add(reg);
  RegisterSet kept;
  while (kept.size() < limit && kept != general) {
    const RegisterSet rest = general - kept;
    const RegisterSet preserved = rest & convention.preserved;
    const RegisterSet temporaries = rest - preserved - fixed;
    const RegisterSet clobbered = temporaries.empty() ? rest - preserved : temporaries;
    const bool takesPreserved = clobbered.empty() || (!preserved.empty() && kept.size() % 2 == 0);
    kept.add((takesPreserved ? preserved : clobbered).lowest());
  }
  return (all - general) | kept;
}

}  // namespace

RegisterBudget budgetFor(const MachineFunction& function, const Convention& convention,
                         const Convention& platform, unsigned limit) {
  const RegisterFile& file = *function.registerFile;
  const RegisterSet link = RegisterSet::of({file.linkRegister});
  RegisterSet usable = file.allocatable - convention.reserved;
  if (function.usesFramePointer) usable.remove(file.framePointer);
  if (limit != 0) usable = limitGeneral(usable, convention, platform, limit);

  const auto [negotiable, disposable, carriers] = function.negotiation;
  const RegisterSet promised =
      convention.preserved - disposable - function.resultRegisters - function.leftToCallers;
  const bool savesLink = function.usesFramePointer || function.policy.keepsFullFrame ||
                         function.policy.storesReturnAddress;
  RegisterBudget budget{
      .costly = promised | link,
      .alreadySaved = savesLink ? link : RegisterSet(),
      .partlyPreserved = platform.preserved & RegisterSet::all(RegisterClass::Float),
      .preservedFloatBytes = platform.preservedFloatBytes};
  budget.keepsArguments = !(promised & argumentRegistersOf(convention)).empty();
  budget.carriers = carriers;
  budget.order.general.reserve(kRegistersPerClass);
  budget.order.floating.reserve(kRegistersPerClass);
  for (const RegisterSet part : {usable - budget.costly, usable & promised & negotiable,
                                 (usable & promised) - negotiable, usable & link}) {
    for (const Register reg : part) budget.order[reg.registerClass()].push_back(reg);
  }
  return budget;
}

void adaptToHiddenClobbers(RegisterBudget& budget, std::span<const CallFacts> calls) {
  // A stray call of another convention does not spoil a register for all the rest.
  std::array<size_t, kRegisterCount> counts{};
  size_t returning = 0;
  for (const CallFacts& call : calls) {
    returning += !call.isTail;
    for (const Register reg : call.clobbers) ++counts[reg.index];
  }
  for (uint8_t index = 0; index < kRegisterCount; ++index) {
    if (2 * counts[index] < returning) budget.bestAcrossCalls.add({index});
  }
}

void protectWideFloats(MachineFunction& function, const Convention& platform) {
  const auto isWide = [&](const Virtual& value) {
    return value.registerClass == RegisterClass::Float &&
           value.bytes > platform.preservedFloatBytes;
  };
  if (std::ranges::none_of(function.virtuals, isWide)) return;
  const RegisterSet floats =
      function.registerFile->allocatable & RegisterSet::all(RegisterClass::Float);
  for (CallFacts& call : function.calls) {
    if (!call.isTail) call.clobbers |= floats - platform.preserved;
  }
}

}  // namespace tenon
