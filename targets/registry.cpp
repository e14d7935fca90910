// The list of targets.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tenon/ir/system.h"
#include "tenon/targets/aarch64/target.h"
#include "tenon/targets/arm/target.h"
#include "tenon/targets/riscv64/target.h"
#include "tenon/targets/x86_64/target.h"

namespace tenon {

namespace {

template <class Kind>
std::unique_ptr<Target> make() {
  return std::make_unique<Kind>();
}

constexpr std::array kMakers{make<x86_64::X86Target>, make<aarch64::Aarch64>, make<arm::ArmTarget>,
                             make<riscv64::Riscv64>};

RegisterSet registersWithJobsIn(const Convention& convention) {
  RegisterSet set = RegisterSet::of({convention.resultAddress, convention.tailCallTarget});
  for (const Register reg : convention.arguments.general) set.add(reg);
  for (const Register reg : convention.results.general) set.add(reg);
  return set;
}

}  // namespace

Landing landingOn(const Target& target, const Module& module) {
  const Convention& platform = *target.convention(ConventionName::Platform);
  // The first two result registers. An imagined convention may have fewer.
  std::vector<Register> carriers = platform.results.general;
  const RegisterFile& file = target.registers;
  RegisterSet others = file.allocatable.general() - platform.reserved -
                       RegisterSet::of({file.framePointer, file.linkRegister});
  for (const Register reg : carriers) others.remove(reg);
  for (; carriers.size() < 2; others.remove(carriers.back())) carriers.push_back(others.lowest());
  RegisterSet restored = platform.preserved - RegisterSet::of({carriers[0], carriers[1]});
  // Glue would bring back a reference as it was before any collection since.
  if (module.usesReferences)
    restored = restored & target.physical->convention(ConventionName::Platform)->preserved;
  return {.carriers = {carriers[0], carriers[1]}, .restored = restored};
}

std::span<const Target* const> allTargets() {
  static const auto kTargets = [] {
    std::array<const Target*, kMakers.size()> targets{};
    // They last as long as the process, whose other static objects may point to them.
    std::ranges::transform(kMakers, targets.begin(), [](auto maker) { return maker().release(); });
    return targets;
  }();
  return kTargets;
}

std::unique_ptr<Target> makeTarget(std::string_view name,
                                   std::span<const std::string_view> features) {
  const size_t number = std::ranges::find(allTargets(), findTarget(name)) - allTargets().begin();
  if (number == kMakers.size()) throw Error(fmt::format("there is no target '{}'", name));
  std::unique_ptr<Target> target = kMakers[number]();
  const auto& known = target->dialect.system->features;
  for (const std::string_view feature : features) {
    const auto found = std::ranges::find(known, feature, &Feature::name);
    if (found == known.end()) throw Error(fmt::format("{} has no feature '{}'", name, feature));
    target->features_ = applyList(known, feature, target->features_);
  }
  return target;
}

std::unique_ptr<Target> Target::variant() const {
  std::unique_ptr<Target> other = makeTarget(platform.name, {});
  other->features_ = features_;
  other->registers = registers;
  other->conventions_ = conventions_;
  static_cast<Capabilities&>(*other) = *this;
  return other;
}

std::unique_ptr<Target> restrictTarget(const Target& target, const Demands& demands) {
  std::unique_ptr<Target> restricted = target.variant();
  restricted->isStrictlyAligned = demands.isStrictlyAligned;
  restricted->avoidsFloatRegisters = demands.avoidsFloatRegisters;
  RegisterFile& file = restricted->registers;
  if (demands.avoidsFloatRegisters) {
    restricted->widestCopy = {};
    file.vectorSlots = {};
  }
  const RegisterSet fixed = demands.fixedRegisters;
  const RegisterSet needed = RegisterSet::of({file.framePointer, file.linkRegister}) |
                             (file.linkerScratch - file.allocatable) |
                             registersWithJobsIn(*target.convention(ConventionName::Platform));
  if (const Register reg = (fixed & needed).lowest()) {
    throw Error(fmt::format("the register '{}' cannot be reserved, since calls or frames need it",
                            file.names[reg.index]));
  }
  file.allocatable = file.allocatable - fixed;
  for (std::optional<Convention>& convention : restricted->conventions_) {
    if (convention) convention->preserved = convention->preserved - fixed;
    if (convention && !(registersWithJobsIn(*convention) & fixed).empty()) convention.reset();
  }
  return restricted;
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
