// Runs builds of a workload under the same conditions, and notes what each did.
#pragma once

#include <chrono>
#include <string>

#include "tenon/lab/experiment/digest.h"
#include "tenon/lab/experiment/suite.h"
#include "tenon/lab/report/report.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/system/process.h"

namespace tenon {

struct RunLimits {
  std::chrono::milliseconds time = std::chrono::minutes(10);  ///< 0 for none.
  size_t outputBytes = size_t{256} << 20;
};

/// The place and the conditions of one run.
class Runner {
 public:
  Runner(const Workload& workload, const RunLimits& limits);

  const ProcessOptions& processOptions() const { return process_; }
  InputFeed& input() { return input_; }

  /// Its failure or else its behaviour, without counts.
  Outcome observe(const ProcessResult& result) const;

 private:
  std::string digestOfOutput(std::string_view bytes) const;

  const Workload& workload_;
  TemporaryDirectory directory_;
  InputFeed input_;
  ProcessOptions process_;
};

/// Adds all that a run is given, apart from its executable.
void addRunInputs(Digest& digest, const Workload& workload);

}  // namespace tenon
