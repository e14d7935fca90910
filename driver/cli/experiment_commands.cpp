#include "tenon/driver/cli/experiment_commands.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "tenon/lab/experiment/experiment.h"
#include "tenon/lab/experiment/subject.h"
#include "tenon/lab/report/formats.h"
#include "tenon/lab/report/summary.h"
#include "tenon/lab/tuning/search.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;
using Targets = std::vector<const Target*>;

auto findAxis(std::vector<Axis>& axes, std::string_view option) {
  return std::find_if(axes.begin(), axes.end(),
                      [&](const Axis& axis) { return axis.option == option; });
}

/// Gives each command something to vary if its options do not.
void completeAxes(ExperimentRequest& experiment) {
  std::vector<Axis>& axes = experiment.axes;
  const auto has = [&](std::string_view option) { return findAxis(axes, option) != axes.end(); };
  if (has("convention") && has(kCalleeSavedAxis)) {
    throw UsageError("--callee-saved N means --convention split:N, so give only one of them");
  }
  if (std::any_of(axes.begin(), axes.end(), isVaried)) return;
  axes.insert(axes.begin(), experiment.isSweep
                                ? Axis{kCalleeSavedAxis, {"0..max"}}
                                : Axis{"convention", {"caller-save", "callee-save"}});
}

Shard readShard(std::string_view text) {
  Shard shard{0, 0};
  const char* slash = std::from_chars(text.begin(), text.end(), shard.index).ptr;
  if (slash == text.end() || *slash != '/' ||
      std::from_chars(slash + 1, text.end(), shard.count).ptr != text.end() || shard.index < 1 ||
      shard.index > shard.count) {
    throw UsageError(fmt::format("--shard takes I/N, with I from 1 to N; not '{}'", text));
  }
  return shard;
}

enum class InputKind : uint8_t { Nothing, File, Stream };

/// Nobody could answer the prompts of a program whose output is captured, so a terminal is nothing.
InputKind kindOfStandardInput() {
  struct stat status{};
  struct stat null{};
  if (fstat(STDIN_FILENO, &status) != 0 || isatty(STDIN_FILENO) != 0) return InputKind::Nothing;
  if (S_ISREG(status.st_mode)) return InputKind::File;
  const bool isNull = stat("/dev/null", &null) == 0 && null.st_rdev == status.st_rdev;
  return isNull ? InputKind::Nothing : InputKind::Stream;
}

Workload workloadOfFiles(const Request& request, const Words& arguments) {
  Workload workload{{arguments}};
  workload.inputs = request.loadInputs();
  workload.name = withExtension(baseNameOf(request.files.front()), "");
  return workload;
}

void checkSuiteStandsAlone(const Request& request, const Words& arguments) {
  if (!request.files.empty() || !arguments.empty())
    throw UsageError("a suite names its own files and arguments");
}

std::vector<Workload> workloadsOfFiles(const Request& request, const ExperimentRequest& experiment,
                                       const Targets& targets) {
  if (!experiment.programs.empty()) throw UsageError("--program needs --suite");
  Workload workload = workloadOfFiles(request, experiment.arguments);
  if (kindOfStandardInput() == InputKind::File) workload.standardInput = readFile("-");
  std::vector<Workload> workloads;
  for (const Target* target : targets) {
    workloads.emplace_back(workload).target = &chooseTarget(workload.inputs, target);
  }
  return workloads;
}

std::vector<Workload> workloadsOf(const Request& request, ExperimentRequest& experiment) {
  const Targets targets = takeTargets(experiment);
  if (!experiment.suite.empty()) checkSuiteStandsAlone(request, experiment.arguments);
  std::vector<Workload> workloads = experiment.suite.empty()
                                        ? workloadsOfFiles(request, experiment, targets)
                                        : readSuite(experiment.suite, targets, experiment.programs);
  for (Workload& workload : workloads) {
    if (!workload.exitStatus) workload.exitStatus = static_cast<int>(experiment.expectedStatus);
    for (const std::string& pattern : experiment.ignoredLines) {
      const std::string fault = workload.ignoredLines.add(pattern);
      if (!fault.empty()) throw UsageError(fault);
    }
  }
  return workloads;
}

/// A long experiment should not end by finding that it cannot write its report.
void checkOutputPaths(const Words& paths, const Words& inputs) {
  Words seen;
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    if (std::find(seen.begin(), seen.end(), path) != seen.end()) {
      throw UsageError(fmt::format("two reports cannot both go to '{}'", path));
    }
    seen.push_back(path);
    for (const std::string& input : inputs) checkOutputDiffers(path, input);
    if (path != "-") const PendingFile probe(path);
  }
}

void checkExportDirectory(const std::string& path) {
  if (path.empty()) return;
  std::error_code fault;
  std::filesystem::create_directories(path, fault);
  if (fault) throw Error(fmt::format("cannot make the directory '{}': {}", path, fault.message()));
  const PendingFile probe(path + "/probe");
}

/// Each label that --diff names must be one of `labels`.
void checkDifference(const ReportPaths& reports, const Words& labels) {
  for (const std::string& wanted : reports.difference) {
    if (std::ranges::count(labels, wanted) != 0) continue;
    throw UsageError(fmt::format("--diff: no configuration is labelled '{}'; labels look like '{}'",
                                 wanted, labels.empty() ? "platform" : labels.back()));
  }
}

Words labelsOf(const Plan& plan) {
  Words labels;
  for (const Series& series : plan.series) {
    for (const Trial& trial : series.trials) labels.push_back(trial.configuration.label);
  }
  return labels;
}

Words inputPathsOf(const Plan& plan, const ExperimentRequest& experiment) {
  Words paths{experiment.suite, experiment.journal};
  for (const Series& series : plan.series) {
    for (const Input& input : series.workload.inputs) paths.push_back(input.source.name());
  }
  for (const Axis& axis : experiment.axes)
    paths.insert(paths.end(), axis.values.begin(), axis.values.end());
  return paths;
}

/// Each outside program that the plan uses, with the first line of its `--version`.
std::vector<Setting> toolsOf(const Plan& plan) {
  std::vector<Setting> tools;
  const auto add = [&](const std::string& name, const Tool& tool) {
    const auto isSame = [&](const Setting& known) { return known.option == name; };
    if (std::any_of(tools.begin(), tools.end(), isSame)) return;
    const std::string text =
        runProcess({tool.require(), "--version"}, {.capturesOutput = true, .capturesErrors = true})
            .output;
    tools.push_back({name, text.substr(0, text.find('\n'))});
  };
  for (const auto& [workload, trials] : plan.series) {
    const Target& target = *workload.target;
    if (std::ranges::any_of(workload.inputs, &Input::isCOrCxx)) add("clang", findClang());
    add(fmt::format("gcc_{}", target.platform.name), findGcc(target));
    if (!isHost(target)) add(fmt::format("qemu_{}", target.platform.name), findQemu(target));
  }
  return tools;
}

/// The tables make way for a report that goes to standard output.
int publish(const Report& report, const ReportPaths& paths) {
  if (!paths.json.empty()) writeFile(paths.json, formatJson(report));
  if (!paths.csv.empty()) writeFile(paths.csv, formatCsv(report));
  if (!paths.html.empty()) writeFile(paths.html, formatHtml(report));
  if (!paths.exportDirectory.empty()) {
    for (const auto& [name, text] : exportsOf(report, paths.difference))
      writeFile(fmt::format("{}/{}", paths.exportDirectory, name), text);
  }
  if (paths.json != "-" && paths.csv != "-" && paths.html != "-")
    writeFile("-", formatTables(report, paths.difference));
  const auto failures = std::count_if(report.results.begin(), report.results.end(),
                                      [](const Result& result) { return !result.isValid(); });
  if (failures == 0) return 0;
  fmt::print(stderr, "tenon: error: {} of {} configurations failed\n", failures,
             report.results.size());
  return 1;
}

ExperimentOptions optionsOf(const Request& request, const ExperimentRequest& experiment) {
  const std::chrono::duration<double> timeLimit(experiment.timeLimitSeconds);
  const bool readsStream = experiment.suite.empty() && kindOfStandardInput() == InputKind::Stream;
  return {.limits = {std::chrono::ceil<std::chrono::milliseconds>(timeLimit),
                     size_t{experiment.outputLimitMebibytes} << 20},
          .threads = request.options.threads,
          .timedRuns = experiment.isTimed ? experiment.timedRuns : 0,
          .noiseSeeds = experiment.noiseSeeds,
          .inputPipe = readsStream ? STDIN_FILENO : -1};
}

std::vector<Result> runResumably(Plan plan, const ExperimentOptions& options, Journal& journal) {
  const DeferredInterruption interruption;
  try {
    return runExperiment(std::move(plan), options, journal);
  } catch (...) {
    if (interruption.pending() == 0) {
      journal.finish();
    } else if (journal.isOnDisk()) {
      fmt::print(stderr, "tenon: interrupted; the same command will resume\n");
    }
    throw;
  }
}

}  // namespace

Targets takeTargets(ExperimentRequest& experiment) {
  const auto axis = findAxis(experiment.axes, "target");
  if (axis == experiment.axes.end()) return {nullptr};
  Targets targets;
  const auto add = [&](const Target* target) {
    if (std::find(targets.begin(), targets.end(), target) == targets.end())
      targets.push_back(target);
  };
  for (const std::string& name : axis->values) {
    if (name == "all") {
      for (const Target* target : allTargets()) add(target);
    } else {
      BuildOptions options;
      experiment.apply({"target", name}, options);
      add(options.target);
    }
  }
  experiment.axes.erase(axis);
  return targets;
}

Words splitList(const std::string& list, const std::string& option) {
  Words values;
  for (size_t start = 0; start <= list.size(); start += values.back().size() + 1) {
    values.push_back(list.substr(start, list.find(',', start) - start));
    if (values.back().empty()) throw UsageError(fmt::format("{} has an empty value", option));
  }
  return values;
}

Workload workloadOf(const Request& request, const ProgramChoice& choice, const Target* target) {
  if (choice.suite.empty()) {
    if (!choice.program.empty()) throw UsageError("--program needs --suite");
    if (choice.isTrained) throw UsageError("--train needs --suite; otherwise use --profile");
    Workload workload = workloadOfFiles(request, choice.arguments);
    workload.target = &chooseTarget(workload.inputs, target);
    return workload;
  }
  checkSuiteStandsAlone(request, choice.arguments);
  std::vector<Workload> workloads =
      readSuite(choice.suite, {target}, choice.program.empty() ? Words() : Words{choice.program});
  if (workloads.size() > 1) {
    throw UsageError(fmt::format("'{}' has {} programs; pick one, as with --program {}",
                                 choice.suite, workloads.size(), workloads.front().name));
  }
  return std::move(workloads.front());
}

void trainFor(const Workload& workload, BuildOptions& options) {
  const Trial trial{.options = options};
  const RunLimits limits{.time = {}};
  addProfile(options, std::make_shared<const Profile>(
                          Subject{workload, workload.inputs, trial, limits}.train()));
}

int experimentCommand(const Request& request, ExperimentRequest experiment) {
  const Shard shard = readShard(experiment.shard);
  std::vector<Workload> workloads = workloadsOf(request, experiment);
  completeAxes(experiment);
  Plan plan = makePlan(std::move(workloads), experiment.axes, request.options, experiment.apply);
  checkDifference(experiment.reports, labelsOf(plan));
  checkOutputPaths(experiment.reports.all(), inputPathsOf(plan, experiment));
  checkExportDirectory(experiment.reports.exportDirectory);
  Report report{TENON_VERSION, experiment.command, toolsOf(plan), plan.fingerprint, shard};
  report.inOtherShards = keepShard(plan, shard);

  Journal journal(experiment.journal,
                  Digest().add(realPathOf(".")).add(plan.fingerprint).add(experiment.shard).text());
  report.results = runResumably(std::move(plan), optionsOf(request, experiment), journal);
  const int status = publish(report, experiment.reports);
  journal.finish();
  return status;
}

int tuneCommand(const Request& request, ExperimentRequest experiment, const TuneRequest& tuning) {
  for (const Axis& axis : experiment.axes) {
    if (isVaried(axis) || (axis.option == "target" && axis.values.front() == "all")) {
      throw UsageError(fmt::format("tune takes one value for '{}'", axis.option));
    }
  }
  if (foldedExtensionOf(tuning.output) != ".toml") {
    throw UsageError("a convention file's name must end in .toml");
  }
  std::vector<Workload> workloads = workloadsOf(request, experiment);
  Plan plan = makePlan(std::move(workloads), experiment.axes, request.options, experiment.apply);
  Words outputs = experiment.reports.all();
  outputs.push_back(tuning.output);
  checkOutputPaths(outputs, inputPathsOf(plan, experiment));
  checkExportDirectory(experiment.reports.exportDirectory);
  Report report{TENON_VERSION, experiment.command, toolsOf(plan), plan.fingerprint};

  constexpr std::array kKeys{"frame_traffic", "instructions", "code_bytes"};
  TunedConvention tuned = tune(std::move(plan), optionsOf(request, experiment),
                               kKeys[static_cast<size_t>(tuning.objective)],
                               std::chrono::duration<double>(tuning.budgetSeconds), tuning.output);
  report.results = std::move(tuned.results);
  report.tuning = std::move(tuned.tuning);
  // A convention under which a program failed is not for use.
  if (tunedRatioOf(report)) writeFile(tuning.output, tuned.file);
  return publish(report, experiment.reports);
}

int mergeCommand(const Words& files, const ReportPaths& reports) {
  if (files.empty()) throw UsageError("no input files");
  checkOutputPaths(reports.all(), files);
  std::vector<Report> shards;
  shards.reserve(files.size());
  for (const std::string& file : files) shards.push_back(readReport(file));
  const Report report = mergeShards(std::move(shards), files);
  Words labels;
  for (const Result& result : report.results) labels.push_back(result.configuration.label);
  checkDifference(reports, labels);
  const auto lacksFunctions = [](const Result& each) { return each.breakdown.functions.empty(); };
  if (!reports.difference.empty() && std::ranges::all_of(report.results, lacksFunctions))
    throw Error("--diff needs counts by function, which an earlier Tenon left out of its reports");
  checkExportDirectory(reports.exportDirectory);
  return publish(report, reports);
}

}  // namespace tenon
