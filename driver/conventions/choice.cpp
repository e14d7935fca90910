#include "tenon/driver/conventions/choice.h"

namespace tenon {

ConventionLimits conventionLimitsOf(const Target& target) {
  const RegisterFile& file = target.registers;
  const Convention& platform = *target.convention(ConventionName::Platform);
  const RegisterSet all = file.allocatable - file.linkerScratch - platform.reserved -
                          RegisterSet::of({file.linkRegister, platform.tailCallTarget});
  const unsigned general = (all & RegisterSet::all(RegisterClass::General)).size();
  return {general, all.size() - general, static_cast<unsigned>(platform.arguments.general.size())};
}

ConventionChoice chooseConvention(const CompileOptions& options) {
  return {*options.target->convention(ConventionName::Platform)};
}

}  // namespace tenon
