// The programs that an experiment measures, and the TOML file that lists them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tenon/lab/experiment/line_filter.h"
#include "tenon/toolchain/input.h"

namespace tenon {

/// A program, and what it is asked to do. Its paths lead from the current directory.
struct Workload {
  static constexpr int kGreatestExitStatus = 255;

  std::string name;
  std::vector<Input> inputs;
  const Target* target = nullptr;
  std::vector<std::string> clangFlags;
  std::vector<std::string> linkFlags;

  std::vector<std::string> arguments;
  std::string standardInput;
  /// Each run gets an empty directory and copies of `files`. Otherwise all share the current one.
  bool isIsolated = false;
  struct File {
    std::string path;
    std::string nameOfCopy;
  };
  std::vector<File> files;
  /// What a run leaves in its directory to be compared.
  std::vector<std::string> outputs;
  LineFilter ignoredLines;
  std::optional<int> exitStatus;  ///< Of a good run; 0 if unset.
};

/// One workload for each program and target. A null target stands for what chooseTarget() says.
/// With `names`, only the programs of those names are read.
std::vector<Workload> readSuite(const std::string& path, const std::vector<const Target*>& targets,
                                const std::vector<std::string>& names);

}  // namespace tenon
