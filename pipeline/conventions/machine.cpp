#include "tenon/pipeline/conventions/machine.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/support/error.h"
#include "tenon/pipeline/conventions/built_in.h"

namespace tenon {
namespace {

RegisterSet setOf(std::span<const Register> list) {
  RegisterSet set;
  for (const Register reg : list) set.add(reg);
  return set;
}

}  // namespace

MachineSizes machineSizesOf(const Target& target) {
  const RegisterFile& file = target.registers;
  const unsigned real = (file.allocatable.general() - file.imaginary).size();
  return {file.fewestGeneral, real, real + file.imaginary.size()};
}

std::unique_ptr<Target> roomFor(const Target& target, unsigned size) {
  const auto [fewest, real, most] = machineSizesOf(target);
  if (size == 0 || size == real) return nullptr;
  if (size < fewest || size > most) {
    throw UsageError(fmt::format("{} {} {} general registers", target.platform.name,
                                 size < fewest ? "needs at least" : "can have at most",
                                 size < fewest ? fewest : most));
  }
  std::unique_ptr<Target> machine = target.variant();
  if (size > real) machine->registers.allocatable |= target.registers.imaginary;
  machine->generalRegisters += size - real;
  return machine;
}

void keepRegistersFor(const Convention& convention, unsigned size, Target& machine) {
  RegisterFile& file = machine.registers;
  const Convention& platform = *machine.convention(ConventionName::Platform);
  const RegisterSet all = file.allocatable.general() - convention.reserved;
  const RegisterSet framePointer = RegisterSet::of({file.framePointer});
  // In a sweep of the number preserved, the machine must stay the same.
  const RegisterSet preserved =
      (convention.preservesByCount ? platform : convention).preserved & all;
  RegisterSet kept;
  /// One more of them, if there is one and there is room.
  const auto keep = [&](RegisterSet among) {
    const Register next = kept.size() < size ? ((among & all) - kept).lowest() : Register();
    kept |= RegisterSet::of({next});
    return static_cast<bool>(next);
  };
  const auto keepAll = [&](RegisterSet among) {
    while (keep(among)) {
    }
  };
  const RegisterSet carriers =
      setOf(convention.arguments.general) | setOf(convention.results.general);
  if (size > machineSizesOf(machine).real) {
    keepAll(all - file.imaginary);
    keepAll(carriers | preserved);
  }
  keepAll(file.implied | RegisterSet::of({file.linkRegister}));
  if (!convention.results.general.empty()) keep(RegisterSet::of({convention.results.general[0]}));
  // A call through a pointer needs a register that no argument takes.
  const RegisterSet spare =
      all - carriers - setOf(platform.arguments.general) - file.implied - framePointer;
  if (!file.linkRegister && !keep(spare & preserved)) keep(spare);
  // On the smallest machine, a function that has a frame pointer needs all the others.
  if (size > file.fewestGeneral) keep(framePointer);

  const unsigned share = (size * preserved.size() + all.size() / 2) / all.size();
  while ((kept & preserved).size() < share && keep(preserved - framePointer)) {
  }
  for (const auto* list : {&convention.arguments.general, &convention.results.general}) {
    for (const Register reg : *list) keep(RegisterSet::of({reg}));
  }
  keepAll(all - preserved - file.linkerScratch - framePointer);
  keepAll(all - framePointer);
  file.absent = all - kept;
}

void shrinkToFit(Convention& convention, const Target& machine) {
  const RegisterFile& file = machine.registers;
  const auto isAbsent = [&](Register reg) { return reg && file.absent.contains(reg); };
  if (convention.preservesByCount) {
    preserveFirst(convention, RegisterClass::General,
                  std::min(convention.preserved.general().size(),
                           preservableRegisters(machine).general().size()),
                  machine);
  }
  // No function changes an absent register, so no bridge need save one.
  convention.preserved = (convention.preserved - file.absent) |
                         (file.absent & machine.convention(ConventionName::Platform)->preserved);
  std::erase_if(convention.results.general, isAbsent);
  if (isAbsent(convention.resultAddress)) convention.resultAddress = {};

  std::vector<Register>& arguments = convention.arguments.general;
  std::erase_if(arguments, isAbsent);
  const RegisterSet others =
      RegisterSet::of({file.framePointer, convention.floatCount, convention.resultAddress});
  const size_t room =
      (file.allocatable.general() - file.absent - convention.reserved - others).size();
  arguments.resize(std::min(arguments.size(), std::max<size_t>(room, 1) - 1));
}

}  // namespace tenon
