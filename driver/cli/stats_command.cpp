// `tenon stats`: runs a program with counters in it, and reports them.
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tenon/driver/cli/experiment_commands.h"
#include "tenon/lab/counts/counts_report.h"
#include "tenon/lab/experiment/runner.h"
#include "tenon/lab/training/training.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

using Json = nlohmann::ordered_json;

/// Under the names and with the values that the command line gives them.
Json jsonOf(const Request& request, std::span<const std::string> arguments) {
  const BuildOptions& options = request.options;
  Json json;
  json["files"] = request.files;
  json["arguments"] = std::vector(arguments.begin(), arguments.end());
  json["O"] = options.optimizationLevel;
  json["optimizer"] = kOptimizerNames[static_cast<size_t>(options.optimizer)];
  json["convention"] = options.convention;
  json["boundary"] = options.boundary == Boundary::Ideal ? "ideal" : "real";
  json["allocator-seed"] = options.allocatorSeed;
  json["interprocedural"] = looksAcrossCalls(options) ? "on" : "off";
  json["saves"] = request.savesName;
  json["regalloc"] = request.allocatorName;
  json["leaf"] = options.framesLeaves ? "off" : "on";
  json["return-address"] = options.storesReturnAddress ? "stack" : "auto";
  json["frame-pointer"] = options.keepsFramePointer ? "always" : "auto";
  json["nesting"] = kNestingStrategyNames[static_cast<size_t>(options.nesting)];
  json["locals"] = options.hasStaticLocals ? "static" : "stack";
  json["registers"] = options.registerLimit == 0 ? Json() : Json(options.registerLimit);
  json["whole-program"] = options.isWholeProgram;
  json["profile"] = request.profiles;
  json["stack-maps"] = options.hasStackMaps;
  json["fPIC"] = options.isPositionIndependent;
  json["cflags"] = options.clangFlags;
  return json;
}

int reportCounts(const Request& request, std::span<const Input> inputs,
                 std::span<const std::string> arguments, const StatsRequest& stats,
                 const ProcessOptions& process) {
  const CountedProgram program(inputs, request.options, stats.windows);
  reportTimes(program.passTimes());
  const CountedRun run = program.run(arguments, process);
  const int status = reportEnd(run.process);
  fmt::print(stderr, "\ntenon: counts on {}, convention {}\n\n{}", program.target().platform.name,
             request.options.convention, describeCounts(run.counts));
  if (stats.json.empty()) return status;

  Json json;
  json["version"] = versionText();
  json["target"] = program.target().platform.name;
  json["options"] = jsonOf(request, arguments);
  if (!stats.suite.empty()) {
    json["options"].update(
        {{"suite", stats.suite}, {"program", stats.program}, {"train", stats.isTrained}});
  }
  json["exit_status"] = status;
  to_json(json, run.counts);
  writeFile(stats.json, json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
  return status;
}

int reportProfile(const Request& request, std::span<const Input> inputs,
                  std::span<const std::string> arguments, const StatsRequest& stats,
                  const ProcessOptions& process) {
  const Training training = train(inputs, request.options, arguments, process);
  reportTimes(training.passTimes);
  const int status = reportEnd(training.process);
  fmt::print(stderr, "\ntenon: profile on {}\n\n{}", training.target->platform.name,
             describeProfile(training.profile));
  writeFile(stats.profile, training.profile.text());
  return status;
}

}  // namespace

int statsCommand(Request request, const StatsRequest& stats) {
  const Workload workload = workloadOf(request, stats, request.options.target);
  const bool isWholeProgram = request.options.isWholeProgram;
  request.options = workload.optionsFrom(request.options);
  request.options.isWholeProgram |= isWholeProgram;
  if (!stats.suite.empty()) {
    for (const Input& input : workload.inputs) request.files.push_back(input.source.name());
  }
  if (!stats.json.empty() && stats.json == stats.profile) {
    throw UsageError(fmt::format("the counts and the profile cannot both go to '{}'", stats.json));
  }
  for (const std::string& path : {stats.json, stats.profile}) {
    request.protectInputsFrom(path);
    checkOutputDiffers(path, stats.suite);
    // A long run is not to be wasted on a file that cannot be written.
    if (!path.empty() && path != "-") const PendingFile trial(path);
  }
  if (stats.isTrained) trainFor(workload, request.options);

  // A profile's counters would show in the exact counts, so each gets a run of its own.
  const bool wantsCounts = stats.profile.empty() || !stats.json.empty() || stats.windows != 0;
  const bool runsTwice = wantsCounts && !stats.profile.empty();
  InputFeed input{.source = STDIN_FILENO};
  const auto run = [&](const auto& report, bool isSeen) {
    std::optional<Runner> runner;
    ProcessOptions process{.input = runsTwice ? &input : nullptr, .sharesInput = !runsTwice};
    if (workload.isIsolated)
      process = runner.emplace(workload, RunLimits{{}, SIZE_MAX}).processOptions();
    process.capturesOutput = process.capturesErrors = !isSeen;
    return report(request, workload.inputs, workload.arguments, stats, process);
  };
  const int status = run(wantsCounts ? reportCounts : reportProfile, /*isSeen=*/true);
  if (runsTwice && run(reportProfile, /*isSeen=*/false) != status) {
    request.options.warn("tenon: warning: the program ended differently in the profile's run");
  }
  return status;
}

}  // namespace tenon
