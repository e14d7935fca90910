// The list of targets.
#include <algorithm>
#include <array>

#include "tenon/targets/aarch64/target.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/riscv64/target.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon {

std::span<const Target* const> allTargets() {
  static const std::array kTargets{
      &x86_64::target(),
      &aarch64::target(),
      &arm::target(),
      &riscv64::target(),
  };
  return kTargets;
}

const Target* findTarget(std::string_view name) {
  for (const Target* target : allTargets()) {
    const auto matches = [&](std::string_view known) {
      return name.starts_with(known) && (name.size() == known.size() || name[known.size()] == '-');
    };
    const Platform& platform = target->platform;
    if (matches(platform.name) ||
        std::any_of(platform.aliases.begin(), platform.aliases.end(), matches)) {
      return target;
    }
  }
  return nullptr;
}

}  // namespace tenon
