#include "tenon/lab/experiment/runner.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace tenon {
namespace {

namespace fs = std::filesystem;

/// With each directory replaced by all that it holds, in a fixed order.
std::vector<RunInput::File> everyFileOf(const Workload& workload) {
  std::vector<RunInput::File> files;
  for (const auto& [path, name] : workload.files) {
    files.push_back({path, name});
    if (!fs::is_directory(path)) continue;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      files.push_back({entry.path(), name / entry.path().lexically_relative(path)});
    }
  }
  std::sort(files.begin(), files.end(),
            [](const auto& one, const auto& other) { return one.nameOfCopy < other.nameOfCopy; });
  return files;
}

void copyFiles(const Workload& workload, const fs::path& directory) {
  for (const auto& [path, name] : everyFileOf(workload)) {
    const fs::path copy = directory / name;
    const bool isDirectory = fs::is_directory(path);
    fs::create_directories(isDirectory ? copy : copy.parent_path());
    if (isDirectory) continue;
    fs::copy_file(path, copy, fs::copy_options::overwrite_existing);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
  }
}

}  // namespace

Runner::Runner(const Workload& workload, const RunLimits& limits)
    : workload_(workload),
      input_{workload.standardInput},
      process_{.input = &input_,
               .capturesOutput = true,
               .capturesErrors = true,
               .directory = workload.isIsolated ? realPathOf(directory_.path()) : "",
               .timeLimit = limits.time,
               .captureLimit = limits.outputBytes} {
  copyFiles(workload, directory_.path());
}

Outcome Runner::observe(const ProcessResult& result) const {
  const std::string ending = "the program " + result.describeEnd();
  if (result.end == ProcessResult::End::TimedOut) return {ending + " (see --timeout)"};
  if (result.end == ProcessResult::End::Flooded) return {ending + " (see --output-limit)"};
  if (result.end != ProcessResult::End::Exited) return {ending};
  if (const int expected = workload_.exitStatus.value_or(0); result.status != expected) {
    return {fmt::format("{}, not {} (see --expect-status)", ending, expected)};
  }
  Conduct behaviour{result.status, {{"standard output", digestOfOutput(result.output)}}};
  for (const std::string& name : workload_.outputs) {
    const std::string path = directory_.pathOf(name);
    if (!isRegularFile(path)) return {fmt::format("{} and left no file '{}'", ending, name)};
    if (fs::file_size(path) > process_.captureLimit) {
      return {fmt::format("'{}' is too large (see --output-limit)", name)};
    }
    behaviour.outputs.push_back({fmt::format("file '{}'", name), digestOfOutput(readFile(path))});
  }
  return {.behaviour = std::move(behaviour)};
}

std::string Runner::digestOfOutput(std::string_view bytes) const {
  std::string kept = workload_.ignoredLines.apply(bytes);
  // A program may print where it lies or runs, and each run has directories of its own.
  constexpr std::string_view kName = TemporaryDirectory::kNameTemplate;
  constexpr std::string_view kStart = kName.substr(0, kName.find('X'));
  for (size_t at = 0; (at = kept.find(kStart, at)) != kept.npos; at += kName.size()) {
    kept.replace(at, kName.size(), kName);
  }
  return Digest().add(kept).text();
}

void addRunInputs(Digest& digest, const Workload& workload) {
  digest.add(workload.arguments).add(workload.standardInput).add(workload.outputs);
  digest.add(workload.ignoredLines.patterns()).add(std::to_string(workload.exitStatus.value_or(0)));
  for (const auto& [path, name] : everyFileOf(workload)) digest.add(name).addFile(path);
  for (const std::string& argument : workload.arguments) {
    if (!workload.isIsolated || argument.starts_with('/')) digest.addFile(argument);
  }
}

}  // namespace tenon
