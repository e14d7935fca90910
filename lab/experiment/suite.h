// The programs that an experiment measures, and the TOML file that lists them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tenon/lab/experiment/line_filter.h"
#include "tenon/toolchain/build.h"

namespace tenon {

/// What a run is given.
struct RunInput {
  struct File {
    std::string path;
    std::string nameOfCopy;
  };
  std::vector<std::string> arguments;
  std::string standardInput;
  std::vector<File> files;
};

/// A program, and what it is asked to do. Its paths lead from the current directory.
struct Workload : RunInput {
  static constexpr int kGreatestExitStatus = 255;

  std::string name;
  std::vector<Input> inputs;
  const Target* target = nullptr;
  std::vector<std::string> clangFlags;
  std::vector<std::string> linkFlags;

  /// Each run gets an empty directory and copies of `files`. Otherwise all share the current one.
  bool isIsolated = false;
  std::optional<RunInput> training;  ///< For profiles. Without it they are of the measured run.
  /// What a run leaves in its directory to be compared.
  std::vector<std::string> outputs;
  LineFilter ignoredLines;
  std::optional<int> exitStatus;  ///< Of a good run; 0 if unset.

  Workload forTraining() const;
  /// `common`, with the target and the flags that this program needs.
  BuildOptions optionsFrom(BuildOptions common) const;
};

/// One workload for each program and target. A null target stands for what chooseTarget() says.
/// With `names`, only the programs of those names are read.
std::vector<Workload> readSuite(const std::string& path, const std::vector<const Target*>& targets,
                                const std::vector<std::string>& names);

}  // namespace tenon
