#include "tenon/lab/tuning/candidate.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/pipeline/conventions/built_in.h"
#include "tenon/pipeline/conventions/convention_file.h"

namespace tenon {
namespace {

/// Hardly any function has parameters for more.
constexpr size_t kMostArgumentRegisters = 10;

unsigned countIn(RegisterSet registers, RegisterClass kind) {
  return (registers & RegisterSet::all(kind)).size();
}

/// The platform's, then its temporaries, then its preserved registers.
std::vector<Register> argumentOrderOf(const Target& target) {
  const Convention& platform = *target.convention(ConventionName::Platform);
  std::vector<Register> order = platform.arguments.general;
  RegisterSet rest = preservableRegisters(target).general();
  rest = rest - RegisterSet::of({target.registers.framePointer, platform.tailCallTarget,
                                 platform.resultAddress});
  for (const Register reg : order) rest.remove(reg);
  for (const RegisterSet part : {rest - platform.preserved, rest & platform.preserved}) {
    for (const Register reg : part) order.push_back(reg);
  }
  order.resize(std::min(order.size(), kMostArgumentRegisters));
  return order;
}

}  // namespace

std::string labelOf(const Candidate& candidate) {
  const auto& [general, floats, arguments] = candidate.common;
  std::string label = fmt::format("callee-saved={} callee-saved-fp={} arg-registers={}", general,
                                  floats, arguments);
  for (const auto& [name, split] : candidate.functions) {
    label += fmt::format(" {}={}/{}/{}", name, split.preservedGeneral, split.preservedFloats,
                         split.arguments);
  }
  return label;
}

SearchSpace::SearchSpace(const Target& target)
    : target_(target), argumentOrder_(argumentOrderOf(target)) {
  const Convention& platform = *target.convention(ConventionName::Platform);
  const ConventionLimits limits = conventionLimitsOf(target);
  const RegisterSet preserved = platform.preserved & preservableRegisters(target);
  platform_ = {countIn(preserved, RegisterClass::General), countIn(preserved, RegisterClass::Float),
               limits.argumentRegisters};
  most_ = {limits.preservedGeneral, limits.preservedFloats,
           static_cast<unsigned>(argumentOrder_.size())};
}

std::vector<RegisterSplit> SearchSpace::neighbours(const RegisterSplit& from, bool isCoarse) const {
  std::vector<RegisterSplit> splits;
  for (unsigned RegisterSplit::* number :
       {&RegisterSplit::preservedGeneral, &RegisterSplit::arguments,
        &RegisterSplit::preservedFloats}) {
    // Passing arguments on the stack pays too seldom to be tried in large steps.
    const int least = isCoarse && number == &RegisterSplit::arguments ? platform_.arguments : 0;
    for (const int step : isCoarse ? std::vector{2, -2, 4, -4, 8, -8} : std::vector{1, -1}) {
      RegisterSplit split = from;
      split.*number = std::clamp<int>(from.*number + step, least, most_.*number);
      if (split != from && std::ranges::count(splits, split) == 0) splits.push_back(split);
    }
  }
  return splits;
}

std::vector<RegisterSplit> SearchSpace::extremes(const RegisterSplit& from) const {
  std::vector<RegisterSplit> splits{{most_.preservedGeneral, from.preservedFloats, from.arguments},
                                    {0, from.preservedFloats, from.arguments}};
  std::erase(splits, from);
  return splits;
}

Convention SearchSpace::conventionOf(const RegisterSplit& split) const {
  Convention convention = builtInConvention(target_, "platform");
  preserveFirst(convention, RegisterClass::General, split.preservedGeneral, target_);
  preserveFirst(convention, RegisterClass::Float, split.preservedFloats, target_);
  convention.arguments.general = argumentOrder_;
  keepFirst(convention.arguments.general, split.arguments);
  return convention;
}

std::string SearchSpace::fileOf(const Candidate& candidate) const {
  ConventionChoice choice{conventionOf(candidate.common)};
  for (const auto& [name, split] : candidate.functions) {
    if (split != candidate.common) choice.overrides.emplace(name, conventionOf(split));
  }
  return printConventionFile(choice, target_);
}

}  // namespace tenon
