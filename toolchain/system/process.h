// Runs other programs: with no shell, and never leaving one behind.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

/// Standard input that several programs can each read from its start.
struct InputFeed {
  std::string bytes;
  /// A descriptor that supplies more, which is read only as fast as a program takes it; or -1.
  int source = -1;

  /// Reads `source` until it ends, is silent for `patience`, or has given `limit` bytes.
  void readAhead(std::chrono::milliseconds patience, size_t limit);
};

struct ProcessOptions {
  /// If null the program reads nothing, unless it shares Tenon's own input.
  InputFeed* input = nullptr;
  bool sharesInput = false;
  bool capturesOutput = false;
  bool capturesErrors = false;
  std::string directory;                   ///< Empty for the current one.
  std::chrono::milliseconds timeLimit{0};  ///< 0 for none.
  size_t captureLimit = SIZE_MAX;          ///< In bytes, for each stream.
  std::vector<std::string> environment;    ///< Settings, each NAME=VALUE, on top of Tenon's own.
  std::string* messages = nullptr;         ///< Where runTool() leaves the errors that it captures.
};

struct ProcessResult {
  enum class End : uint8_t { Exited, Signalled, TimedOut, Flooded };

  bool succeeded() const { return status == 0; }
  /// Such as "exited with status 3" or "was killed by SIGSEGV (Segmentation fault)".
  std::string describeEnd() const;
  /// For a program that has counted nothing. If it also failed, then the emulator or the loader
  /// did, and this throws an Error, lest zeros pass for a measurement.
  void refuseFailureToStart() const;

  End end = End::Exited;
  int status = 0;  ///< As a shell gives it: 128 plus the number of a fatal signal.
  std::string output;
  std::string errors;
};

/// `command` starts with a path, or a name to find on PATH. Throws an Error if the program cannot
/// be started, or if Tenon is interrupted, once the program has been stopped.
ProcessResult runProcess(const std::vector<std::string>& command,
                         const ProcessOptions& options = {});

/// The directories of PATH, in order.
std::vector<std::string> searchPath();
/// The path of the program that a shell would run for `name`; empty if there is none.
std::string findProgram(const std::string& name);

}  // namespace tenon
