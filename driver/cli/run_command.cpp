// `tenon run`: on one target with the terminal's own streams, or on all with their results
// compared.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "tenon/driver/cli/commands.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

/// Outputs are compared in memory, so a program that never stops writing has to be stopped.
constexpr size_t kMostComparedBytes = size_t{256} << 20;

struct Run {
  const Target* target;
  ProcessResult result;
};

ProcessResult runOn(const Target& target, std::span<const Input> inputs, BuildOptions options,
                    std::span<const std::string> arguments, const ProcessOptions& process) {
  options.target = &chooseTarget(inputs, &target);
  if (inputs.size() == 1 && inputs.front().language == Language::Executable) {
    return runExecutable(target, inputs.front().source.name(), arguments, process);
  }
  const Program program = compileProgram(inputs, options);
  reportTimes(program.passTimes);
  return runProgram(program, arguments, process);
}

void replay(const ProcessResult& result) {
  writeFile("-", result.output);
  fmt::print(stderr, "{}", result.errors);
}

/// Standard error is left out: it holds timings, paths and QEMU's own remarks.
bool agree(const ProcessResult& first, const ProcessResult& second) {
  return first.output == second.output && first.status == second.status && first.end == second.end;
}

int reportComparison(std::span<const Run> runs) {
  const ProcessResult& first = runs.front().result;
  if (std::all_of(runs.begin(), runs.end(),
                  [&](const Run& run) { return agree(first, run.result); })) {
    replay(first);
    fmt::print(stderr, "tenon: all targets agree ({})\n", listTargetNames());
    return reportEnd(first);
  }
  for (const auto& [target, result] : runs) {
    writeFile("-", fmt::format("== {}: {}\n", target->platform.name, result.describeEnd()));
    replay(result);
    if (!result.output.empty() && !result.output.ends_with('\n')) writeFile("-", "\n");
  }
  fmt::print(stderr, "tenon: the targets disagree (in C, long and char differ between them)\n");
  return 1;
}

int runOnAll(std::span<const Input> inputs, const BuildOptions& options,
             std::span<const std::string> arguments) {
  // An input that is not portable is refused before anything runs.
  for (const Target* target : allTargets()) chooseTarget(inputs, target);
  InputFeed input{.source = STDIN_FILENO};
  const ProcessOptions process{.input = &input,
                               .capturesOutput = true,
                               .capturesErrors = true,
                               .captureLimit = kMostComparedBytes};
  std::vector<Run> runs;
  for (const Target* target : allTargets()) {
    runs.push_back({target, runOn(*target, inputs, options, arguments, process)});
    if (runs.back().result.end == ProcessResult::End::Flooded) {
      throw Error(fmt::format("on {} the program wrote more than the {} MiB that can be compared",
                              target->platform.name, kMostComparedBytes >> 20));
    }
  }
  return reportComparison(runs);
}

}  // namespace

int reportEnd(const ProcessResult& result) {
  if (result.end != ProcessResult::End::Exited) {
    fmt::print(stderr, "tenon: the program {}\n", result.describeEnd());
  }
  return result.status;
}

std::vector<Input> Request::loadProgram() {
  std::vector<Input> inputs = loadInputs();
  options.isWholeProgram |= std::all_of(
      inputs.begin(), inputs.end(), [](const Input& input) { return input.isCompiledByTenon(); });
  return inputs;
}

int runCommand(Request request, std::span<const std::string> arguments) {
  const std::vector<Input> inputs = request.loadProgram();
  const BuildOptions& options = request.options;
  if (request.wantsAllTargets) return runOnAll(inputs, options, arguments);
  const Target& target = chooseTarget(inputs, options.target);
  return reportEnd(runOn(target, inputs, options, arguments, {.sharesInput = true}));
}

}  // namespace tenon
