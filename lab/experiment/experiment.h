// Carries out a plan: builds each trial with counters, runs it, and checks it against its baseline.
#pragma once

#include <vector>

#include "tenon/lab/experiment/front_end.h"
#include "tenon/lab/experiment/journal.h"
#include "tenon/lab/experiment/plan.h"
#include "tenon/lab/experiment/runner.h"

namespace tenon {

struct ExperimentOptions {
  RunLimits limits;
  unsigned threads = 1;
  /// How often to time each native trial, without counters.
  unsigned timedRuns = 0;
  /// With how many more allocator seeds to build each baseline.
  unsigned noiseSeeds = 0;
  /// A pipe that may never end, to be recorded as the standard input of every run; or -1.
  int inputPipe = -1;
};

/// Gives every workload what the first one's baseline reads from `options.inputPipe`, if any.
void recordStandardInput(Plan& plan, const FrontEnd& frontEnd, const ExperimentOptions& options);

/// The result of a series' baseline, before it has run.
Result blankResult(const Workload& workload, const Trial& baseline, const FrontEnd& frontEnd);

/// A result for each trial, in order. A trial that fails gives a failed result. This throws only if
/// the front end fails, if no baseline can be built, or if Tenon is interrupted.
std::vector<Result> runExperiment(Plan plan, const ExperimentOptions& options, Journal& journal);

}  // namespace tenon
