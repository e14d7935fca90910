#include "tenon/lab/experiment/subject.h"

#include <fmt/core.h>

#include <map>

#include "tenon/lab/counts/counts.h"
#include "tenon/lab/readable.h"
#include "tenon/lab/training/training.h"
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
                                 {"window_traffic", counts.windows.traffic()},
                                 {"window_saves_avoided", counts.savesAvoidedByWindows()},
                                 {"net_traffic", counts.netTraffic()}});
  }
  return totals;
}

Cost costOf(const std::string& name, const Totals& totals) {
  Cost cost{name, totals.frameTraffic, totals.instructions, totals.activations};
  for (size_t i = 0; i < kCauses.size(); ++i) {
    for (const TotalsKey& key : kTotalsKeys) {
      if (std::ranges::count(kCauses[i].keys, key.name) != 0) cost.byCause[i] += totals.*key.member;
    }
  }
  return cost;
}

/// A function and its bridge count as one, so that it has one name under every convention.
Breakdown breakdownOf(const Counts& counts) {
  std::map<std::string, Totals> functions;
  std::map<std::string, Totals> lines;
  for (const FunctionCounts& function : counts.functions) {
    std::string name = function.name;
    if (name.ends_with(kBodySuffix)) name.resize(name.size() - kBodySuffix.size());
    Totals totals = function.totals;
    if (function.isBridge) totals.activations = 0;
    functions[name].add(totals);
    for (const auto& [location, part] : function.lines)
      lines[location.empty() ? demangled(name) + " (no line)" : location].add(part);
  }
  Breakdown breakdown;
  for (const auto& [name, totals] : functions) breakdown.functions.push_back(costOf(name, totals));
  for (const auto& [name, totals] : lines) breakdown.lines.push_back(costOf(name, totals));
  return breakdown;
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
    measurement.breakdown = breakdownOf(run.counts);
    for (const auto& [pass, time] : program.passTimes()) {
      if (pass == "allocate")
        measurement.allocationSeconds = std::chrono::duration<double>(time).count();
    }
  }
  return measurement;
}

Profile Subject::train() const {
  const Workload lesson = workload.forTraining();
  const Runner runner(lesson, limits);
  Training training =
      tenon::train(inputs, trial.options, lesson.arguments, runner.processOptions());
  if (const Outcome outcome = runner.observe(training.process); !outcome.isValid())
    throw Error(fmt::format("in training, {}", outcome.failure));
  return std::move(training.profile);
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

void addProfile(BuildOptions& options, const std::shared_ptr<const Profile>& profile) {
  if (!options.profile) {
    options.profile = profile;
    return;
  }
  auto sum = std::make_shared<Profile>(*options.profile);
  sum->read(SourceText::fromString("the trained profile", profile->text()));
  options.profile = std::move(sum);
}

}  // namespace tenon
