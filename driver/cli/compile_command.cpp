// `tenon compile`, and what the other compiling commands borrow from it.
#include <fmt/core.h>

#include <algorithm>

#include "tenon/driver/cli/commands.h"
#include "tenon/lab/explain/find_function.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

std::string defaultOutputOf(const Request& request) {
  if (request.options.emit != Emit::Object) return "-";
  if (request.files.size() != 1 || request.files.front() == "-") {
    throw UsageError("give -o, to say where the object goes");
  }
  return withExtension(baseNameOf(request.files.front()), ".o");
}

}  // namespace

std::vector<Input> Request::loadInputs() const {
  if (files.empty()) throw UsageError("no input files");
  std::vector<Input> inputs;
  inputs.reserve(files.size());
  for (const std::string& file : files) {
    const bool isLinkable = languageOf(file) == Language::Linkable;
    inputs.push_back(Input::fromFile(file, isLinkable ? Language::Linkable : language));
  }
  return inputs;
}

void Request::protectInputsFrom(const std::string& output) const {
  for (const std::string& file : files) checkOutputDiffers(output, file);
  for (const std::string& file : profiles) checkOutputDiffers(output, file);
}

void checkOutputDiffers(const std::string& output, const std::string& input) {
  if (output != "-" && isSameRegularFile(output, input)) {
    throw UsageError(fmt::format("'{}' is both an input and the output", input));
  }
}

void reportTimes(std::span<const PassTime> times) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  PassTime total{"total"};
  for (const PassTime& pass : times) total.time += pass.time;
  if (total.time.count() == 0) return;
  const auto printRow = [&](const PassTime& pass) {
    fmt::print(stderr, "{:<28}{:>10.2f}{:>7.1f}%\n", pass.name, Milliseconds(pass.time).count(),
               100 * Milliseconds(pass.time) / total.time);
  };
  fmt::print(stderr, "{:<28}{:>10}{:>8}\n", "pass", "ms", "share");
  for (const PassTime& pass : times) printRow(pass);
  printRow(total);
}

int compileCommand(const Request& request, std::string output, const std::string& function) {
  const std::vector<Input> inputs = request.loadInputs();
  BuildOptions options = request.options;
  std::string symbol;
  if (!function.empty()) {
    if (options.emit == Emit::Object)
      throw UsageError("--function needs --emit asm, ir, mir or frames");
    options.prepare = [&](Module& module) {
      symbol = findFunction(module, function, std::ranges::any_of(inputs, &Input::isCOrCxx));
    };
    options.showsOnly = [&](const Symbol& each) { return isBodyOf(each, symbol); };
  }
  if (output.empty()) output = defaultOutputOf(request);
  request.protectInputsFrom(output);
  CompileResult result = compileInputs(inputs, options);
  if (!function.empty() && result.output.empty()) throw noCodeLeftOf(function);
  const auto start = std::chrono::steady_clock::now();
  writeFile(output, result.output);
  if (request.options.timesPasses) {
    result.passTimes.push_back({"write file", std::chrono::steady_clock::now() - start});
    reportTimes(result.passTimes);
  }
  return 0;
}

}  // namespace tenon
