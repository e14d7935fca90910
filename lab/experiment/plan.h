// Crosses lists and ranges of options with programs and targets, into the builds to be measured.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tenon/lab/experiment/suite.h"
#include "tenon/lab/report/report.h"
#include "tenon/toolchain/build.h"

namespace tenon {

/// An option, without its dashes, and each value that it is to take. A value may be a range.
struct Axis {
  std::string option;
  std::vector<std::string> values;
};

/// Does what the option does on a command line. Throws a UsageError for a wrong value.
using ApplySetting = std::function<void(const Setting&, BuildOptions&)>;

/// The axes that only experiments have. They need no ApplySetting.
inline constexpr const char* kCalleeSavedAxis = "callee-saved";
inline constexpr const char* kCalleeSavedFloatsAxis = "callee-saved-fp";
inline constexpr const char* kArgumentRegistersAxis = "arg-registers";
inline constexpr const char* kWindowsAxis = "windows";
inline constexpr const char* kTrainAxis = "train";

/// If not, the baseline shares the axis's one value with all other trials.
bool isVaried(const Axis& axis);

/// Every combination of the axes' values, with the last axis changing fastest.
std::vector<std::vector<Setting>> cross(const std::vector<Axis>& axes, const Target& target,
                                        unsigned registers = 0);

/// One build of one workload.
struct Trial {
  Configuration configuration;
  BuildOptions options;
  unsigned windows = 0;    ///< How many register windows to model.
  bool isTrained = false;  ///< Whether the program's own profile is to be added to the options.
};

/// A workload's trials. The first is the baseline: the platform's convention, with those other
/// options that have only one value. Each of the rest differs from it only in what its label says.
struct Series {
  Workload workload;
  std::vector<Trial> trials;
};

struct Plan {
  std::vector<Series> series;
  /// The same for all shards of one plan.
  std::string fingerprint;
};

/// Throws before anything is compiled if a configuration is impossible.
Plan makePlan(std::vector<Workload> workloads, const std::vector<Axis>& axes,
              const BuildOptions& common, const ApplySetting& apply);

/// Changes when the trial's options do, or the files that they name.
std::string digestOf(const Trial& trial);

/// Keeps a run of consecutive trials, so that a shard meets few programs, and their baselines.
/// Gives the series of which it kept nothing.
std::vector<SeriesName> keepShard(Plan& plan, Shard shard);

}  // namespace tenon
