#include "tenon/lab/experiment/subject.h"

#include <map>

#include "tenon/lab/counts/counts.h"
#include "tenon/pipeline/conventions/choice.h"

namespace tenon {
namespace {

constexpr std::chrono::milliseconds kInputPatience{100};
constexpr size_t kMostInputAhead = size_t{16} << 20;

std::vector<Count> totalsOf(const Counts& counts) {
  std::vector<Count> totals;
  totals.reserve(kTotalsKeys.size());
  for (const TotalsKey& key : kTotalsKeys)
    totals.push_back({std::string(key.name), counts.totals.*key.member});
  totals.push_back({"frame_traffic_without_bridges", counts.withoutBridges.frameTraffic});
  totals.push_back({"instructions_without_bridges", counts.withoutBridges.instructions});
  if (counts.windows.windows != 0) {
    totals.insert(totals.end(), {{"window_overflows", counts.windows.overflows},
                                 {"window_underflows", counts.windows.underflows},
                                 {"window_traffic", counts.windows.traffic()}});
  }
  return totals;
}

/// A function and its bridge count as one, so that it has one name under every convention.
std::vector<FunctionCost> functionsOf(const Counts& counts) {
  std::map<std::string_view, FunctionCost> byName;
  for (const FunctionCounts& function : counts.functions) {
    std::string_view name = function.name;
    if (name.ends_with(kBodySuffix)) name.remove_suffix(kBodySuffix.size());
    FunctionCost& cost = byName[name];
    cost.name = name;
    cost.frameTraffic += function.totals.frameTraffic;
    if (!function.isBridge) cost.activations += function.totals.activations;
    cost.instructions += function.totals.instructions;
  }
  std::vector<FunctionCost> costs;
  costs.reserve(byName.size());
  for (auto& [name, cost] : byName) costs.push_back(std::move(cost));
  return costs;
}

}  // namespace

Measurement Subject::count() const {
  const CountedProgram program(inputs, trial.options, trial.windows);
  const Runner runner(workload, limits);
  const CountedRun run = program.run(workload.arguments, runner.processOptions());
  Measurement measurement{runner.observe(run.process)};
  if (measurement.isValid()) {
    measurement.totals = totalsOf(run.counts);
    measurement.conventionShare = run.counts.shareUnderConvention();
    measurement.functions = functionsOf(run.counts);
    for (const auto& [pass, time] : program.passTimes()) {
      if (pass == "allocate")
        measurement.allocationSeconds = std::chrono::duration<double>(time).count();
    }
  }
  return measurement;
}

void Subject::buildUncounted(const std::string& executable) const {
  // Glue would take time that the counts leave out, so what is timed is what would ship.
  BuildOptions options = trial.options;
  options.boundary = Boundary::Real;
  if (isImagined(options))
    throw Error("a machine with more registers than this one cannot be timed");
  link(*workload.target, compileProgram(inputs, options).items, executable);
}

Subject::TimedRun Subject::time(const std::string& executable) const {
  const Runner runner(workload, limits);
  const auto start = std::chrono::steady_clock::now();
  const ProcessResult result =
      runExecutable(*workload.target, executable, workload.arguments, runner.processOptions());
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {runner.observe(result), elapsed.count()};
}

std::string Subject::recordInput(int source) const {
  Runner runner(workload, limits);
  InputFeed& feed = runner.input();
  feed.source = source;
  feed.readAhead(kInputPatience, kMostInputAhead);
  if (feed.source >= 0) {
    runProgram(compileProgram(inputs, trial.options), workload.arguments, runner.processOptions());
  }
  return std::move(feed.bytes);
}

}  // namespace tenon
