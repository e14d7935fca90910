#include "tenon/driver/register_budget.h"

namespace tenon {
namespace {

/// Takes preserved and clobbered registers in turn, so that a limit leaves some of each. Those that
/// calls fix come last, since an instruction's other operands cannot use them.
RegisterSet limitGeneral(RegisterSet all, const Convention& convention, unsigned limit) {
  const RegisterSet general = all & RegisterSet::all(RegisterClass::General);
  RegisterSet fixed;
  for (const Register reg : convention.arguments.general) fixed.add(reg);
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
                         unsigned limit) {
  const RegisterFile& file = *function.registerFile;
  const RegisterSet link = RegisterSet::of({file.linkRegister});
  RegisterSet usable = file.allocatable - convention.reserved;
  if (function.usesFramePointer) usable.remove(file.framePointer);
  if (limit != 0) usable = limitGeneral(usable, convention, limit);

  RegisterBudget budget{
      .costly = convention.preserved | link,
      .alreadySaved = function.usesFramePointer ? link : RegisterSet(),
      .partlyPreserved = convention.preserved & RegisterSet::all(RegisterClass::Float),
      .preservedFloatBytes = convention.preservedFloatBytes};
  budget.order.general.reserve(kRegistersPerClass);
  budget.order.floating.reserve(kRegistersPerClass);
  for (const RegisterSet part :
       {usable - budget.costly, usable & convention.preserved, usable & link}) {
    for (const Register reg : part) budget.order[reg.registerClass()].push_back(reg);
  }
  return budget;
}

}  // namespace tenon
