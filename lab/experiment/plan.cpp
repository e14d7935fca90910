#include "tenon/lab/experiment/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "tenon/ir/support/error.h"
#include "tenon/lab/counts/counts.h"
#include "tenon/lab/experiment/digest.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/pipeline/conventions/machine.h"
#include "tenon/pipeline/profile/profile.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;
using Settings = std::vector<Setting>;

constexpr size_t kMostConfigurations = 100'000;
constexpr unsigned kMostWindows = 32;  ///< As many as SPARC allows.
constexpr std::string_view kRangeMark = "..";

struct Bounds {
  unsigned least;
  unsigned most;
  unsigned mostAccepted = most;  ///< On a small machine, a greater number shrinks to fit.
};

constexpr std::string_view kRegistersAxis = "registers";

/// Only an option that counts registers has any. `registers` is the size of the machine, or 0.
std::optional<Bounds> boundsOf(std::string_view option, const Target& target, unsigned registers) {
  const ConventionLimits own = conventionLimitsOf(target, registers);
  const ConventionLimits real = conventionLimitsOf(target);
  const auto upTo = [&](unsigned ConventionLimits::* limit) {
    return Bounds{0, own.*limit, std::max(own.*limit, real.*limit)};
  };
  if (option == kCalleeSavedAxis) return upTo(&ConventionLimits::preservedGeneral);
  if (option == kCalleeSavedFloatsAxis) return upTo(&ConventionLimits::preservedFloats);
  if (option == kArgumentRegistersAxis) return upTo(&ConventionLimits::argumentRegisters);
  if (option == kWindowsAxis) return Bounds{WindowCounts::kFewestWindows, kMostWindows};
  if (option != kRegistersAxis) return {};
  const MachineSizes sizes = machineSizesOf(target);
  return Bounds{sizes.fewest, sizes.most};
}

unsigned readCount(std::string_view text, const Axis& axis, const Target& target, Bounds bounds) {
  if (text == "min") return bounds.least;
  if (text == "max") return bounds.most;
  unsigned count = 0;
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), count);
  if (fault == std::errc() && end == text.end() && count >= bounds.least &&
      count <= bounds.mostAccepted) {
    return count;
  }
  throw UsageError(fmt::format("on {}, --{} takes numbers from {} to {}, or min or max; not '{}'",
                               target.platform.name, axis.option, bounds.least, bounds.mostAccepted,
                               text));
}

/// With ranges written out, and each value once.
Words valuesOf(const Axis& axis, const Target& target, unsigned registers) {
  Words values;
  const auto add = [&](const std::string& value) {
    if (std::find(values.begin(), values.end(), value) == values.end()) values.push_back(value);
  };
  const std::optional<Bounds> bounds = boundsOf(axis.option, target, registers);
  for (const std::string& value : axis.values) {
    if (!bounds) {
      add(value);
      continue;
    }
    const size_t mark = value.find(kRangeMark);
    const unsigned first = readCount(value.substr(0, mark), axis, target, *bounds);
    const unsigned last = mark == value.npos ? first
                                             : readCount(value.substr(mark + kRangeMark.size()),
                                                         axis, target, *bounds);
    if (first > last) {
      throw UsageError(fmt::format("on {}, --{} {} is an empty range", target.platform.name,
                                   axis.option, value));
    }
    for (unsigned count = first; count <= last; ++count) add(std::to_string(count));
  }
  return values;
}

unsigned registersIn(const Settings& settings, unsigned otherwise = 0) {
  const auto found = std::ranges::find(settings, kRegistersAxis, &Setting::option);
  return found != settings.end() ? std::stoul(found->value) : otherwise;
}

std::string labelOf(const Settings& settings) {
  std::string label;
  for (const auto& [option, value] : settings) {
    label += fmt::format("{}{}={}", label.empty() ? "" : " ", option, value);
  }
  return label.empty() ? "default" : label;
}

bool isOn(const Setting& flag) {
  if (flag.value == "on" || flag.value == "true") return true;
  if (flag.value == "off" || flag.value == "false") return false;
  throw UsageError(fmt::format("--{} takes on or off; not '{}'", flag.option, flag.value));
}

class SeriesPlanner {
 public:
  SeriesPlanner(const Workload& workload, const BuildOptions& common, const ApplySetting& apply)
      : target_(*workload.target), options_(workload.optionsFrom(common)), apply_(apply) {
    options_.threads = 1;
  }

  std::vector<Trial> plan(const std::vector<Axis>& axes) {
    std::vector<Axis> fixed;
    std::vector<Axis> varied;
    for (const Axis& axis : axes) (isVaried(axis) ? varied : fixed).push_back(axis);
    options_.timesPasses = std::ranges::count(axes, "regalloc", &Axis::option) != 0;
    fixed_ = cross(fixed, target_).front();

    std::vector<Trial> trials{trialOf({})};
    trials.front().configuration.label = "platform";
    trials.front().configuration.isBaseline = true;
    for (const Settings& settings : cross(varied, target_, registersIn(fixed_))) {
      const bool isBaseline = settings.size() == 1 && settings.front() == platform_;
      if (!isBaseline) trials.push_back(trialOf(settings));
    }
    return trials;
  }

 private:
  static bool namesConvention(const Setting& setting) {
    return setting.option == "convention" || setting.option == kCalleeSavedAxis;
  }

  void apply(const Setting& setting, Trial& trial) const {
    BuildOptions& options = trial.options;
    if (setting.option == kCalleeSavedAxis) {
      options.convention = "split:" + setting.value;
    } else if (setting.option == kCalleeSavedFloatsAxis) {
      options.preservedFloats = std::stoul(setting.value);
    } else if (setting.option == kArgumentRegistersAxis) {
      options.argumentRegisters = std::stoul(setting.value);
    } else if (setting.option == kWindowsAxis) {
      trial.windows = std::stoul(setting.value);
    } else if (setting.option == kTrainAxis) {
      trial.isTrained = isOn(setting);
    } else {
      apply_(setting, options);
    }
  }

  Trial trialOf(const Settings& varied) const {
    Trial trial{{.label = labelOf(varied), .settings = varied}, options_};
    Settings& settings = trial.configuration.settings;
    // A trial differs from the baseline only in what its label says.
    if (std::ranges::none_of(varied, namesConvention)) settings.push_back(platform_);
    settings.insert(settings.end(), fixed_.begin(), fixed_.end());
    for (const Setting& setting : settings) apply(setting, trial);
    trial.configuration.calleeSaved = chooseConvention(trial.options).calleeSaved();
    return trial;
  }

  const Target& target_;
  BuildOptions options_;
  const ApplySetting& apply_;
  const Setting platform_{"convention", "platform"};
  Settings fixed_;
};

}  // namespace

std::vector<Settings> cross(const std::vector<Axis>& axes, const Target& target,
                            unsigned registers) {
  // What `max` means depends on the machine, so that is chosen first.
  std::vector<Axis> ordered = axes;
  std::ranges::stable_partition(ordered,
                                [](const Axis& axis) { return axis.option == kRegistersAxis; });
  std::vector<Settings> combinations(1);
  for (const Axis& axis : ordered) {
    std::vector<Settings> longer;
    for (const Settings& start : combinations) {
      for (const std::string& value : valuesOf(axis, target, registersIn(start, registers)))
        longer.emplace_back(start).push_back({axis.option, value});
      if (longer.size() > kMostConfigurations)
        throw UsageError(fmt::format("that is more than {} configurations", kMostConfigurations));
    }
    combinations = std::move(longer);
  }
  const auto placeOf = [&](const Setting& setting) {
    return std::ranges::find(axes, setting.option, &Axis::option) - axes.begin();
  };
  for (Settings& settings : combinations) std::ranges::sort(settings, {}, placeOf);
  return combinations;
}

bool isVaried(const Axis& axis) {
  const bool shapesConvention = axis.option == "convention" || axis.option == kCalleeSavedAxis ||
                                axis.option == kCalleeSavedFloatsAxis ||
                                axis.option == kArgumentRegistersAxis;
  const bool isRange = (axis.option == kRegistersAxis || axis.option == kWindowsAxis) &&
                       axis.values[0].contains(kRangeMark);
  return shapesConvention || isRange || axis.values.size() > 1;
}

Plan makePlan(std::vector<Workload> workloads, const std::vector<Axis>& axes,
              const BuildOptions& common, const ApplySetting& apply) {
  Plan plan;
  Digest digest;
  size_t number = 0;
  for (Workload& workload : workloads) {
    std::vector<Trial> trials = SeriesPlanner(workload, common, apply).plan(axes);
    digest.add(workload.name).add(workload.target->platform.name).add(workload.arguments);
    for (Trial& trial : trials) {
      trial.configuration.number = number++;
      digest.add(digestOf(trial));
    }
    plan.series.push_back({std::move(workload), std::move(trials)});
  }
  plan.fingerprint = digest.text();
  return plan;
}

std::string digestOf(const Trial& trial) {
  Digest digest;
  digest.add(trial.options.clangFlags).add(trial.options.linkFlags);
  if (trial.options.hasDebugInfo) digest.add("-g");
  if (trial.options.isPositionIndependent) digest.add("-fPIC");
  if (trial.options.profile) digest.add(trial.options.profile->text());
  // A value may name a file, such as a convention's.
  for (const auto& [option, value] : trial.configuration.settings)
    digest.add(option).add(value).addFile(value);
  return digest.text();
}

std::vector<SeriesName> keepShard(Plan& plan, Shard shard) {
  // A baseline takes a place of its own only where it is the whole series.
  const auto placesOf = [](const Series& series) {
    return std::max<size_t>(series.trials.size() - 1, 1);
  };
  size_t places = 0;
  for (const Series& series : plan.series) places += placesOf(series);
  size_t place = 0;
  const auto takesNextPlace = [&] { return place++ * shard.count / places + 1 == shard.index; };

  std::vector<Series> kept;
  std::vector<SeriesName> dropped;
  for (Series& series : plan.series) {
    std::vector<Trial> trials{series.trials.front()};
    for (size_t i = 1; i < series.trials.size(); ++i) {
      if (takesNextPlace()) trials.push_back(std::move(series.trials[i]));
    }
    if (series.trials.size() == 1 ? takesNextPlace() : trials.size() > 1) {
      kept.push_back({std::move(series.workload), std::move(trials)});
    } else {
      dropped.push_back({series.workload.name, std::string(series.workload.target->platform.name)});
    }
  }
  plan.series = std::move(kept);
  return dropped;
}

}  // namespace tenon
