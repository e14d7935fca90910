// `tenon explain`: one function, under each configuration that the options list.
#include <fmt/core.h>
#include <unistd.h>

#include <deque>

#include "tenon/driver/cli/experiment_commands.h"
#include "tenon/lab/experiment/runner.h"
#include "tenon/lab/explain/explain.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

constexpr size_t kMostExplanations = 24;

/// The function's convention, and the option if that names another.
std::string conventionOf(const Explanation& explanation, const BuildOptions& options) {
  return explanation.convention == options.convention
             ? "convention " + options.convention
             : fmt::format("convention {} (under --convention {})", explanation.convention,
                           options.convention);
}

/// The other options that have several values, each after a comma.
std::string configurationOf(const std::vector<Setting>& settings, const std::vector<Axis>& axes) {
  std::string text;
  for (size_t i = 0; i < settings.size(); ++i) {
    if (axes[i].values.size() == 1 || settings[i].option == "convention") continue;
    text += fmt::format(", {} {}", settings[i].option, settings[i].value);
  }
  return text;
}

/// `input` keeps what earlier runs took from Tenon's own standard input.
CountedRun runUnseen(const CountedProgram& program, const Workload& workload, InputFeed& input) {
  const Runner runner(workload, {{}, SIZE_MAX});
  ProcessOptions process = runner.processOptions();
  if (!workload.isIsolated && isatty(STDIN_FILENO) == 0) process.input = &input;
  CountedRun run = program.run(workload.arguments, process);
  if (run.process.status != workload.exitStatus.value_or(0))
    fmt::print(stderr, "tenon: warning: the counted run {}\n", run.process.describeEnd());
  return run;
}

}  // namespace

int explainCommand(const Request& request, ExperimentRequest lists, const ExplainRequest& asked) {
  const std::string& page = lists.reports.html;
  request.protectInputsFrom(page);
  checkOutputDiffers(page, asked.suite);
  for (const Axis& axis : lists.axes) {
    for (const std::string& value : axis.values) checkOutputDiffers(page, value);
  }
  struct Case {
    const Workload& workload;
    std::string label;
    BuildOptions options;
  };
  std::deque<Workload> workloads;
  std::vector<Case> configurations;
  for (const Target* wanted : takeTargets(lists)) {
    if (workloads.empty() || !asked.suite.empty()) {
      workloads.push_back(workloadOf(request, asked, wanted));
    } else {  // Standard input can be read only once.
      workloads.push_back(workloads.back());
      workloads.back().target = &chooseTarget(workloads.back().inputs, wanted);
    }
    const Workload& workload = workloads.back();
    for (const Input& input : workload.inputs) checkOutputDiffers(page, input.source.name());
    for (const std::vector<Setting>& settings : cross(lists.axes, *workload.target)) {
      BuildOptions options = workload.optionsFrom(request.options);
      // Without a run, or a suite that describes one, it explains what `compile` makes.
      options.isWholeProgram &= asked.showsCounts || !asked.suite.empty();
      for (const Setting& setting : settings) lists.apply(setting, options);
      configurations.push_back({workload, configurationOf(settings, lists.axes), options});
    }
  }
  if (configurations.size() > kMostExplanations) {
    throw UsageError(fmt::format("that is more than {} configurations", kMostExplanations));
  }

  std::vector<Explanation> explanations;
  std::string diagrams;
  InputFeed input{.source = STDIN_FILENO};
  for (Case& each : configurations) {
    if (asked.isTrained) trainFor(each.workload, each.options);
    const RunCounted run = [&](const CountedProgram& program) {
      return runUnseen(program, each.workload, input);
    };
    explanations.push_back(explain(each.workload.inputs, each.options, asked.function,
                                   asked.showsCounts ? run : nullptr));
    explanations.back().configuration =
        conventionOf(explanations.back(), each.options) + each.label;
    diagrams += (diagrams.empty() ? "" : "\n\n") + formatDiagram(explanations.back());
  }
  if (!page.empty()) writeFile(page, formatPage(explanations));
  if (page != "-") writeFile("-", diagrams);
  return 0;
}

}  // namespace tenon
