// One trial of one workload, past the front end: the ways to build it and run it.
#pragma once

#include <string>
#include <vector>

#include "tenon/lab/experiment/plan.h"
#include "tenon/lab/experiment/runner.h"
#include "tenon/pipeline/profile/profile.h"

namespace tenon {

/// These throw if the program cannot be built or started.
struct Subject {
  /// Builds it with counters, and runs it.
  Measurement count() const;

  /// Of its training run. Also throws if that fails.
  Profile train() const;

  void buildUncounted(const std::string& executable) const;
  struct TimedRun {
    Outcome outcome;
    double seconds;
  };
  TimedRun time(const std::string& executable) const;

  /// All that the descriptor `source` holds, if it soon ends. Otherwise the program is run on it,
  /// and this is all that it may have read.
  std::string recordInput(int source) const;

  const Workload& workload;
  std::vector<Input> inputs;
  const Trial& trial;
  const RunLimits& limits;
};

/// Adds `profile` to any that `options` has.
void addProfile(BuildOptions& options, const std::shared_ptr<const Profile>& profile);

}  // namespace tenon
