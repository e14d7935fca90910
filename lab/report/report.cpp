#include "tenon/lab/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tenon/ir/support/error.h"

namespace tenon {
namespace {

constexpr size_t kChangedFunctionsKept = 15;

uint64_t sizeOf(const CostChange& change) {
  const auto [less, more] = std::minmax(change.cost.frameTraffic, change.before.frameTraffic);
  return more - less;
}

void checkShards(const std::vector<Report>& shards, const std::vector<std::string>& names) {
  const Report& first = shards.front();
  std::map<unsigned, size_t> fileOfShard;
  for (size_t i = 0; i < shards.size(); ++i) {
    const Report& each = shards[i];
    if (each.version != first.version || each.fingerprint != first.fingerprint ||
        each.shard.count != first.shard.count) {
      throw Error(fmt::format("'{}' and '{}' are not shards of one experiment by one Tenon",
                              names.front(), names[i]));
    }
    if (const auto [other, isNew] = fileOfShard.emplace(each.shard.index, i); !isNew) {
      throw Error(fmt::format("'{}' and '{}' are both shard {}/{}", names[other->second], names[i],
                              each.shard.index, each.shard.count));
    }
  }
  for (unsigned index = 1; index <= first.shard.count; ++index) {
    if (!fileOfShard.contains(index))
      throw Error(fmt::format("shard {}/{} is missing", index, first.shard.count));
  }
}

/// Each shard ran the baseline for itself.
void mergeBaselines(Result& kept, const Result& other) {
  if (kept.inputDigest != other.inputDigest) {
    throw Error(
        fmt::format("the shards had different inputs for {} on {}", kept.program, kept.target));
  }
  kept.checkRepeat(other);
  if (kept.isValid() && kept.unrepeatable.empty()) kept.unrepeatable = other.unrepeatable;
}

}  // namespace

std::string differenceOf(const Conduct& behaviour, const Conduct& expected) {
  if (behaviour.exitStatus != expected.exitStatus) {
    return fmt::format("exit status {} differs from {}", behaviour.exitStatus, expected.exitStatus);
  }
  for (size_t i = 0; i < expected.outputs.size(); ++i) {
    if (i >= behaviour.outputs.size() || behaviour.outputs[i].digest != expected.outputs[i].digest)
      return expected.outputs[i].name + " differs";
  }
  return {};
}

bool hasCount(const std::vector<Count>& counts, std::string_view key) {
  return std::any_of(counts.begin(), counts.end(),
                     [&](const Count& count) { return count.key == key; });
}

uint64_t countOf(const std::vector<Count>& counts, std::string_view key) {
  const auto found = std::find_if(counts.begin(), counts.end(),
                                  [&](const Count& count) { return count.key == key; });
  return found == counts.end() ? 0 : found->value;
}

double Timing::median() const {
  std::vector<double> sorted = seconds;
  std::sort(sorted.begin(), sorted.end());
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

void Cost::add(const Cost& other) {
  frameTraffic += other.frameTraffic;
  instructions += other.instructions;
  activations += other.activations;
  for (size_t i = 0; i < byCause.size(); ++i) byCause[i] += other.byCause[i];
}

std::vector<CostChange> changesBetween(const std::vector<Cost>& from, const std::vector<Cost>& to) {
  std::map<std::string_view, CostChange> byName;
  for (const Cost& cost : to) byName[cost.name] = {cost, {cost.name}};
  for (const Cost& cost : from) {
    CostChange& change = byName[cost.name];
    change.cost.name = cost.name;
    change.before = cost;
  }
  std::vector<CostChange> changes;
  for (const auto& [name, change] : byName) {
    if (change.cost.byCause != change.before.byCause) changes.push_back(change);
  }
  std::ranges::stable_sort(changes, std::greater(), sizeOf);
  return changes;
}

void Result::fail(std::string reason) {
  *this = {{std::move(reason)}, program, target, configuration, inputDigest};
}

void Result::accept(const Measurement& measurement, const Measurement& baseline) {
  if (!measurement.isValid()) return fail(measurement.failure);
  const std::string difference = differenceOf(measurement.behaviour, baseline.behaviour);
  if (!difference.empty()) return fail("mismatch with the platform build: " + difference);
  Outcome::operator=(measurement);
  breakdown = measurement.breakdown;
  changedFunctions = changesBetween(baseline.breakdown.functions, breakdown.functions);
  std::erase_if(changedFunctions, [](const CostChange& change) { return sizeOf(change) == 0; });
  changedFunctions.resize(std::min(changedFunctions.size(), kChangedFunctionsKept));
}

void Result::addSeed(size_t seed, const Outcome& run) {
  if (!isValid()) return;
  const std::string fault = run.isValid() ? differenceOf(run.behaviour, behaviour) : run.failure;
  if (!fault.empty()) return fail(fmt::format("with --allocator-seed {}: {}", seed, fault));
  seeded.push_back(run.totals);
}

void Result::checkRepeat(const Outcome& again) {
  if (!isValid()) return;
  if (!again.isValid()) return fail(again.failure);
  if (const std::string difference = differenceOf(again.behaviour, behaviour);
      !difference.empty()) {
    return fail(fmt::format("two runs of the platform build do not repeat: {} (see --ignore-lines)",
                            difference));
  }
  if (!unrepeatable.empty()) return;
  for (const auto& [key, value] : totals) {
    const uint64_t second = countOf(again.totals, key);
    if (second != value) unrepeatable.push_back({key, value, second});
  }
}

Report mergeShards(std::vector<Report> shards, const std::vector<std::string>& names) {
  checkShards(shards, names);
  std::sort(shards.begin(), shards.end(), [](const Report& one, const Report& other) {
    return one.shard.index < other.shard.index;
  });
  std::map<size_t, Result> byNumber;
  for (const Report& shard : shards) {
    for (const Result& result : shard.results) {
      const auto [kept, isNew] = byNumber.emplace(result.configuration.number, result);
      if (!isNew) mergeBaselines(kept->second, result);
    }
  }
  Report merged = shards.front();
  merged.shard = {};
  merged.results.clear();
  bool hasBaseline = false;
  for (auto& [number, result] : byNumber) {
    if (result.configuration.isBaseline) hasBaseline = result.isValid();
    if (!hasBaseline && result.isValid()) result.fail(kNoBaseline);
    merged.results.push_back(std::move(result));
  }
  return merged;
}

}  // namespace tenon
