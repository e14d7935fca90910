// The list of targets.
#include <fmt/core.h>

#include <algorithm>
#include <array>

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

}  // namespace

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
  const auto& known = target->platform.features;
  for (const std::string_view feature : features) {
    const auto found = std::ranges::find(known, feature);
    if (found == known.end()) throw Error(fmt::format("{} has no feature '{}'", name, feature));
    target->features_ |= Features{1} << (found - known.begin());
  }
  return target;
}

std::unique_ptr<Target> Target::variant() const {
  std::unique_ptr<Target> other = makeTarget(platform.name, {});
  other->features_ = features_;
  other->registers = registers;
  other->generalRegisters = generalRegisters;
  return other;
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
