#include "tenon/lab/tuning/judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tenon/lab/experiment/jobs.h"
#include "tenon/lab/experiment/subject.h"

namespace tenon {
namespace {

/// Of one program's activations.
constexpr double kLeastBusyShare = 1e-3;

/// A convention file is UTF-8, which a symbol need not be.
bool isAscii(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

Judge::Judge(Plan plan, const ExperimentOptions& options, std::string_view key)
    : plan_(std::move(plan)),
      options_(options),
      key_(key),
      space_(*plan_.series.front().workload.target),
      frontEnd_(plan_, options.threads) {
  recordStandardInput(plan_, frontEnd_, options);
  for (const auto& [workload, trials] : plan_.series) {
    programs_.push_back({workload, trials.front()});
  }
  std::vector<Measurement> repeats(programs_.size());
  runJobs("baselines", 2 * programs_.size(), options.threads, [&](size_t number) {
    Contestant& program = programs_[number / 2];
    (number % 2 == 0 ? program.reference : repeats[number / 2]) = measure(program, program.trial);
  });
  for (size_t number = 0; Contestant& program : programs_) {
    Result& baseline = program.baseline;
    baseline = blankResult(program.workload, program.trial, frontEnd_);
    baseline.accept(program.reference, program.reference);
    baseline.checkRepeat(repeats[number++]);
    if (!baseline.isValid()) {
      throw Error(fmt::format("cannot tune {}: {}", baseline.program, baseline.failure));
    }
    for (const Cost& cost : program.reference.breakdown.functions)
      program.functions.insert(cost.name);
  }
}

Measurement Judge::measure(const Contestant& program, const Trial& trial) const {
  const Workload& workload = program.workload;
  return Subject{workload, frontEnd_.inputsOf(workload, trial), trial, options_.limits}.count();
}

Result Judge::resultOf(Contestant& program, const Candidate& candidate) {
  const std::string file = space_.fileOf(candidate);
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = program.byFile.find(file); known != program.byFile.end()) {
      return known->second;
    }
  }
  const TemporaryDirectory directory;
  Trial trial = program.trial;
  trial.options.convention = directory.add("candidate.toml", file);
  trial.options.warn = nullptr;  // An entry that has no effect gains nothing, and is not chosen.
  Result result{{}, program.baseline.program, program.baseline.target};
  result.inputDigest = program.baseline.inputDigest;
  result.configuration = {.label = labelOf(candidate),
                          .settings = trial.configuration.settings,
                          .calleeSaved = candidate.common.preservedGeneral};
  try {
    result.accept(measure(program, trial), program.reference);
  } catch (const std::exception& error) {
    result.fail(error.what());
  }
  const std::lock_guard lock(mutex_);
  return program.byFile.emplace(file, std::move(result)).first->second;
}

std::optional<double> Judge::score(const Candidate& candidate) {
  double logarithms = 0;
  for (Contestant& program : programs_) {
    // A step for one program's function then costs no run of the others.
    Candidate part = candidate;
    std::erase_if(part.functions,
                  [&](const auto& each) { return !program.functions.contains(each.first); });
    const Result result = resultOf(program, part);
    if (!result.isValid()) return {};
    logarithms += std::log1p(countOf(result.totals, key_)) -
                  std::log1p(countOf(program.baseline.totals, key_));
  }
  return std::exp(logarithms / static_cast<double>(programs_.size()));
}

std::vector<std::string> Judge::busiestFunctions() const {
  std::map<std::string, double> shares;
  for (const Contestant& program : programs_) {
    const auto all = static_cast<double>(countOf(program.baseline.totals, "activations"));
    for (const Cost& cost : program.reference.breakdown.functions) {
      shares[cost.name] += static_cast<double>(cost.activations) / all;
    }
  }
  std::vector<std::string> names;
  for (const auto& [name, share] : shares) {
    if (share >= kLeastBusyShare && isAscii(name)) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(), [&](const auto& name) { return shares[name]; });
  return names;
}

std::vector<Result> Judge::resultsOf(const std::vector<Finalist>& finalists) {
  runJobs("checking", programs_.size() * finalists.size(), options_.threads, [&](size_t number) {
    resultOf(programs_[number / finalists.size()], finalists[number % finalists.size()].candidate);
  });
  std::vector<Result> results;
  const auto add = [&](Result result) {
    result.configuration.number = results.size();
    for (auto& [option, value] : result.configuration.settings) {
      if (option == "convention") value = result.configuration.label;
    }
    results.push_back(std::move(result));
  };
  for (Contestant& program : programs_) {
    add(program.baseline);
    for (const auto& [label, candidate] : finalists) {
      Result result = resultOf(program, candidate);
      result.configuration.label = label;
      add(std::move(result));
    }
    const auto failed = std::ranges::find_if(
        program.byFile, [](const auto& each) { return !each.second.isValid(); });
    if (failed != program.byFile.end()) add(failed->second);
  }
  return results;
}

}  // namespace tenon
