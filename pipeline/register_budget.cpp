#include "tenon/pipeline/register_budget.h"

#include <algorithm>
#include <random>

namespace tenon {
namespace {

RegisterSet argumentRegistersOf(const Convention& convention) {
  RegisterSet set = RegisterSet::of({convention.resultAddress});
  for (const Register reg : convention.arguments.general) set.add(reg);
  for (const Register reg : convention.arguments.floating) set.add(reg);
  return set;
}

/// Adds `part` to the budget's order, by the registers' roles and not by their names, so that
/// renaming them changes nothing.
void addInOrder(RegisterSet part, const RegisterFile& file, const Convention& convention,
                RegisterBudget& budget) {
  const auto take = [&](Register reg) {
    if (!part.contains(reg)) return;
    budget.order[reg.registerClass()].push_back(reg);
    part.remove(reg);
  };
  if (part.empty()) return;
  const PerClass<size_t> before{budget.order.general.size(), budget.order.floating.size()};
  for (const Register reg : file.implied& part) take(reg);
  for (const auto* lists : {&convention.results, &convention.arguments}) {
    for (const Register reg : lists->general) take(reg);
    for (const Register reg : lists->floating) take(reg);
  }
  if (convention.resultAddress) take(convention.resultAddress);
  for (const Register reg : part - file.linkerScratch - RegisterSet::of({file.framePointer}))
    take(reg);
  for (const Register reg : RegisterSet(part)) take(reg);
  if (budget.seed == 0) return;
  for (const RegisterClass kind : {RegisterClass::General, RegisterClass::Float})
    std::ranges::shuffle(std::span(budget.order[kind]).subspan(before[kind]),
                         std::minstd_rand(budget.seed));
}

}  // namespace

RegisterBudget budgetFor(const MachineFunction& function, const Convention& convention,
                         const Convention& platform, unsigned seed) {
  const RegisterFile& file = *function.registerFile;
  const RegisterSet link = RegisterSet::of({file.linkRegister});
  RegisterSet usable = file.allocatable - file.absent - convention.reserved;
  if (function.usesFramePointer) usable.remove(file.framePointer);
  // One function may reserve most of a small machine.
  for (const Register reg :
       file.absent - convention.reserved - RegisterSet::of({file.framePointer})) {
    if (usable.general().size() < file.fewestGeneral) usable.add(reg);
  }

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
  budget.seed = seed;
  for (const RegisterSet part : {usable - budget.costly, usable & promised & negotiable,
                                 (usable & promised) - negotiable, usable & link}) {
    addInOrder(part, file, convention, budget);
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

void protectWideFloats(MachineFunction& function, RegisterBudget& budget) {
  const auto isWide = [&](const Virtual& value) {
    return value.registerClass == RegisterClass::Float && value.bytes > budget.preservedFloatBytes;
  };
  if (std::ranges::none_of(function.virtuals, isWide)) return;
  // A convention may reserve nearly all of those, and one instruction takes up to four.
  constexpr int kFewest = 4;
  const auto isWhole = [&](Register reg) { return !budget.partlyPreserved.contains(reg); };
  if (std::ranges::count_if(budget.order.floating, isWhole) < kFewest) budget.partlyPreserved = {};
  const RegisterSet floats =
      function.registerFile->allocatable & RegisterSet::all(RegisterClass::Float);
  for (CallFacts& call : function.calls) {
    if (!call.isTail) call.clobbers |= floats - budget.partlyPreserved;
  }
}

}  // namespace tenon
