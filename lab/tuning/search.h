// Searches for the convention under which some programs cost least.
//
// It climbs from the platform's convention: first the split that all functions share, in large
// steps and then in small ones; then a split of its own for each busy function. Every step is
// judged by an exact count, so the search can stop at any time with the best so far.
#pragma once

#include <chrono>

#include "tenon/lab/experiment/experiment.h"

namespace tenon {

struct TunedConvention {
  std::string file;  ///< Its text.
  Tuning tuning;
  std::vector<Result> results;
};

/// `plan` holds only baselines, of one target. `key` is the total to make small, and `label` what
/// the results call the file.
TunedConvention tune(Plan plan, const ExperimentOptions& options, std::string_view key,
                     std::chrono::duration<double> budget, const std::string& label);

}  // namespace tenon
