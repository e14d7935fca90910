// `tenon explain`: one function, under each configuration that the options list.
#include <fmt/core.h>

#include "tenon/driver/cli/experiment_commands.h"
#include "tenon/lab/explain/explain.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

constexpr size_t kMostExplanations = 24;

/// The options that have several values, and always the convention.
std::string configurationOf(const std::vector<Setting>& settings, const std::vector<Axis>& axes,
                            const BuildOptions& options) {
  std::string text = "convention " + options.convention;
  for (size_t i = 0; i < settings.size(); ++i) {
    if (axes[i].values.size() == 1 || settings[i].option == "convention") continue;
    text += fmt::format(", {} {}", settings[i].option, settings[i].value);
  }
  return text;
}

}  // namespace

int explainCommand(const Request& request, ExperimentRequest lists, const std::string& function) {
  const std::vector<Input> inputs = request.loadInputs();
  const std::string& page = lists.reports.html;
  request.protectInputsFrom(page);
  for (const Axis& axis : lists.axes) {
    for (const std::string& value : axis.values) checkOutputDiffers(page, value);
  }
  std::vector<std::pair<std::string, BuildOptions>> configurations;
  for (const Target* wanted : takeTargets(lists)) {
    const Target& target = chooseTarget(inputs, wanted);
    for (const std::vector<Setting>& settings : cross(lists.axes, target)) {
      BuildOptions options = request.options;
      options.target = &target;
      for (const Setting& setting : settings) lists.apply(setting, options);
      configurations.emplace_back(configurationOf(settings, lists.axes, options), options);
    }
  }
  if (configurations.size() > kMostExplanations) {
    throw UsageError(fmt::format("that is more than {} configurations", kMostExplanations));
  }

  std::vector<Explanation> explanations;
  std::string diagrams;
  for (const auto& [label, options] : configurations) {
    explanations.push_back(explain(inputs, options, function));
    explanations.back().configuration = label;
    diagrams += (diagrams.empty() ? "" : "\n\n") + formatDiagram(explanations.back());
  }
  if (!page.empty()) writeFile(page, formatPage(explanations));
  if (page != "-") writeFile("-", diagrams);
  return 0;
}

}  // namespace tenon
