// Runs numbered jobs on several threads, and shows how far they have come.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace tenon {

/// Calls `job` with each number below `count`, in order, with a progress bar if standard error is a
/// terminal. No more jobs start once one has thrown or Tenon is interrupted; then this throws too.
void runJobs(std::string_view title, size_t count, unsigned threads,
             const std::function<void(size_t)>& job);

}  // namespace tenon
