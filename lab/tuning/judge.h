// Measures candidate conventions on every program of a plan, and scores them beside the platform's.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "tenon/lab/experiment/experiment.h"
#include "tenon/lab/experiment/front_end.h"
#include "tenon/lab/tuning/candidate.h"

namespace tenon {

class Judge {
 public:
  /// `plan` holds only baselines, of one target. This runs them, and throws if one fails.
  Judge(Plan plan, const ExperimentOptions& options, std::string_view key);

  const SearchSpace& space() const { return space_; }
  /// The geometric mean of its ratios to the platform's; none if a build or a run failed. Several
  /// threads may ask at once.
  std::optional<double> score(const Candidate& candidate);
  /// The functions that are entered often enough to matter, most often first.
  std::vector<std::string> busiestFunctions() const;

  struct Finalist {
    std::string label;
    Candidate candidate;
  };
  /// For each program: the baseline, each finalist exactly as its file says, and a failure, if any
  /// candidate failed.
  std::vector<Result> resultsOf(const std::vector<Finalist>& finalists);

 private:
  struct Contestant {
    const Workload& workload;
    const Trial& trial;
    Measurement reference;
    Result baseline;
    std::set<std::string> functions;       ///< Those that ran.
    std::map<std::string, Result> byFile;  ///< Guarded by mutex_.
  };

  Measurement measure(const Contestant& program, const Trial& trial) const;
  Result resultOf(Contestant& program, const Candidate& candidate);

  Plan plan_;
  const ExperimentOptions& options_;
  std::string_view key_;
  const SearchSpace space_;
  const FrontEnd frontEnd_;
  std::vector<Contestant> programs_;
  std::mutex mutex_;
};

}  // namespace tenon
