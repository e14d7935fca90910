#include "tenon/pipeline/profile/apply_profile.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <numeric>

namespace tenon {
namespace {

/// An edge that was never taken weighs 1, and so counts as taken once in this many trainings.
constexpr double kWeightOfOneRun = 64;
/// Leaves room to add and to double a block's weights.
constexpr double kMostWeightOfBlock = 1 << 30;

/// Without the numbers that tell apart the local names of files that were joined into one module.
std::string_view stemOf(std::string_view name) {
  for (;;) {
    const size_t last = name.find_last_not_of("0123456789");
    if (last == name.npos || last + 1 == name.size() || name[last] != '.') return name;
    name = name.substr(0, last);
  }
}

bool fits(const FunctionProfile& counts, const Function& function) {
  return std::ranges::all_of(counts.branches, [&](const FunctionProfile::Branch& branch) {
    return branch.block.index < function.blocks.size() &&
           function.edges(branch.block).size() == branch.counts.count;
  });
}

void setWeights(std::span<Edge> edges, std::span<const uint64_t> counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (total == 0) return;
  const double scale = std::min(kWeightOfOneRun, kMostWeightOfBlock / total);
  for (size_t i = 0; i < edges.size(); ++i) {
    edges[i].weight = std::max(static_cast<uint32_t>(static_cast<double>(counts[i]) * scale), 1U);
  }
}

void setFrequencies(Function& function, BlockId block, std::span<const uint64_t> counts) {
  function.countedFrequencies.resize(function.blocks.size());
  const bool areOfTargets = function[function.blocks[block].last].is(Opcode::IndirectJump);
  const auto note = [&](BlockId counted, double count) {
    function.countedFrequencies[counted] =
        static_cast<float>(count / static_cast<double>(*function.entryCount));
  };
  if (!areOfTargets) return note(block, std::accumulate(counts.begin(), counts.end(), 0.0));
  for (size_t i = 0; i < counts.size(); ++i)
    note(function.edges(block)[i].target, static_cast<double>(counts[i]));
}

}  // namespace

class AppliedProfile::Bodies final : public BodySource {
 public:
  Bodies(const Module& module, std::shared_ptr<const Profile> profile)
      : profile_(std::move(profile)), module_(module), isMismatched_(module.functions.size()) {
    for (const auto& [name, shapes] : profile_->functions()) {
      for (const FunctionProfile& counts : shapes) {
        byStem_.insert({stemOf(name), &counts});
        branches_ = std::accumulate(counts.counts.begin(), counts.counts.end(), branches_);
      }
    }
    for (const Definition& definition : module.functions) {
      originals_.push_back({definition, module.symbols[definition.symbol].name});
    }
  }

  void read(uint32_t index, Function& function) const override {
    const auto& [definition, name] = originals_[index];
    definition.source->read(definition.index, function);
    const FunctionProfile* counts = find(name, flowShapeOf(function));
    if (counts == nullptr || !fits(*counts, function)) {
      isMismatched_[index] = profile_->functions().contains(name);
      return;
    }
    function.entryCount = counts->entries;
    function.prominence = static_cast<float>(static_cast<double>(counts->entries) / branches_);
    function.isCold |= counts->entries == 0;
    for (const FunctionProfile::Branch& branch : counts->branches) {
      setWeights(function.edges(branch.block), counts->countsOf(branch));
      if (counts->entries != 0) setFrequencies(function, branch.block, counts->countsOf(branch));
    }
  }

  bool listMentions(uint32_t index, std::vector<Mention>& mentions) const override {
    const Definition& definition = originals_[index].definition;
    return definition.source->listMentions(definition.index, mentions);
  }

  void reportMismatches(const Warn& warn) const {
    bool isAnyNamed = originals_.empty();
    for (size_t index = 0; index < originals_.size(); ++index) {
      const auto& [definition, name] = originals_[index];
      isAnyNamed = isAnyNamed || byStem_.contains(stemOf(name));
      if (!isMismatched_[index]) continue;
      warn(fmt::format("{}warning: the profile does not match '{}', which is compiled without it",
                       placeOf(definition.location), name));
    }
    if (!isAnyNamed) {
      warn(fmt::format("{}warning: the profile names no function of this module",
                       placeOf(originals_.front().definition.location)));
    }
  }

 private:
  struct Original {
    Definition definition;
    std::string name;
  };

  /// Of the records with this shape and stem: the one with this very name, or else the busiest.
  const FunctionProfile* find(std::string_view name, FlowShape shape) const {
    if (const auto named = profile_->functions().find(name); named != profile_->functions().end()) {
      const auto found = std::ranges::find(named->second, shape, &FunctionProfile::shape);
      if (found != named->second.end()) return &*found;
      const FunctionProfile& only = named->second.front();
      if (named->second.size() == 1 && isOfVectors(shape) && !isOfVectors(only.shape)) return &only;
    }
    const FunctionProfile* best = nullptr;
    for (auto [each, end] = byStem_.equal_range(stemOf(name)); each != end; ++each) {
      const FunctionProfile& counts = *each->second;
      if (counts.shape == shape && (best == nullptr || counts.entries > best->entries)) {
        best = &counts;
      }
    }
    return best;
  }

  std::string placeOf(Location at) const {
    return at.file ? fmt::format("{}:{}:{}: ", module_.files[at.file], at.line, uint32_t{at.column})
                   : "";
  }

  std::shared_ptr<const Profile> profile_;
  const Module& module_;
  double branches_ = 1;
  std::vector<Original> originals_;
  std::multimap<std::string_view, const FunctionProfile*> byStem_;
  mutable std::vector<std::atomic<bool>> isMismatched_;
};

AppliedProfile::AppliedProfile(Module& module, std::shared_ptr<const Profile> profile) {
  if (!profile) return;
  bodies_ = std::make_shared<Bodies>(module, std::move(profile));
  for (uint32_t index = 0; Definition& definition : module.functions) {
    definition.source = bodies_;
    definition.index = index++;
  }
}

void AppliedProfile::reportMismatches(const Warn& warn) const {
  if (bodies_) bodies_->reportMismatches(warn);
}

}  // namespace tenon
