#include "tenon/lab/experiment/suite.h"

#include <fmt/core.h>
#include <glob.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>

#include "tenon/ir/support/error.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;

/// A file that names no version is of the first. Every version stays readable.
constexpr int64_t kNewestVersion = 1;
constexpr std::string_view kTargetPlaceholder = "{target}";
constexpr auto kProgramKeys =
    std::to_array<std::string_view>({"name", "sources", "cflags", "libs", "args", "stdin", "files",
                                     "outputs", "ignore_lines", "exit_status", "training"});
constexpr auto kTrainingKeys = std::to_array<std::string_view>({"args", "stdin", "files"});
constexpr auto kFlagsWithPaths =
    std::to_array<std::string_view>({"-I", "-L", "-isystem", "-iquote", "-idirafter", "-include"});

bool exists(const std::string& path) { return !realPathOf(path).empty(); }

bool staysInside(const std::string& path) {
  return !path.empty() && !path.starts_with('/') && ("/" + path + "/").find("/../") == path.npos;
}

/// The file itself, or else what the wildcards match, sorted.
Words matchesOf(const std::string& pattern) {
  if (exists(pattern)) return {pattern};
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  Words paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

class SuiteReader {
 public:
  explicit SuiteReader(const std::string& path)
      : path_(path), directory_(path.substr(0, path.size() - baseNameOf(path).size())) {
    try {
      root_ = toml::parse(SourceText::fromFile(path).text(), path);
    } catch (const toml::parse_error& error) {
      fail(error.source(), std::string(error.description()));
    }
  }

  std::vector<Workload> read(const std::vector<const Target*>& targets, const Words& wanted) const {
    checkVersion();
    std::vector<Workload> workloads;
    Words names;
    for (const toml::node& node : programs()) {
      const toml::table& program = *node.as_table();
      checkKeys(program, kProgramKeys, "a program's");
      const Text name = requiredText(program, "name");
      if (contains(names, name.value)) fail(name.place, "another program has this name");
      names.push_back(name.value);
      if (!wanted.empty() && !contains(wanted, name.value)) continue;
      Workload workload = readAllButSources(program);
      workload.name = name.value;
      for (const Target* target : targets) {
        workloads.push_back(workload);
        readSources(program, target, workloads.back());
      }
    }
    for (const std::string& name : wanted) {
      if (!contains(names, name))
        throw UsageError(fmt::format("'{}' has no program named '{}'", path_, name));
    }
    return workloads;
  }

 private:
  struct Text {
    std::string value;
    toml::source_region place;
  };

  template <class List>
  static bool contains(const List& list, std::string_view word) {
    return std::find(list.begin(), list.end(), word) != list.end();
  }

  [[noreturn]] void fail(const toml::source_region& place, const std::string& cause) const {
    throw Error(path_, std::max(place.begin.line, 1U), std::max(place.begin.column, 1U), cause);
  }

  void checkVersion() const {
    const toml::node* node = root_.get("version");
    if (node == nullptr) return;
    const int64_t version = node->value_exact<int64_t>().value_or(0);
    if (version < 1) fail(node->source(), "'version' must be a whole number from 1");
    if (version > kNewestVersion) {
      fail(node->source(), fmt::format("this suite is of version {}, but this Tenon reads up to {}",
                                       version, kNewestVersion));
    }
  }

  const toml::array& programs() const {
    const toml::array* list = nullptr;
    for (const auto& [key, node] : root_) {
      if (key == "version") continue;
      if ((key != "program" && key != "programs") || list != nullptr) {
        fail(key.source(), fmt::format("unknown key '{}'; a suite has 'version' and [[program]] "
                                       "tables",
                                       key.str()));
      }
      if (!node.is_array_of_tables()) fail(key.source(), "start each program with [[program]]");
      list = node.as_array();
    }
    if (list == nullptr) fail({}, "the suite has no [[program]]");
    return *list;
  }

  void checkKeys(const toml::table& table, std::span<const std::string_view> keys,
                 std::string_view whose) const {
    for (const auto& [key, node] : table) {
      if (contains(keys, key.str())) continue;
      std::string known;
      for (const std::string_view each : keys) known.append(" ").append(each);
      fail(key.source(), fmt::format("unknown key '{}'; {} keys are:{}", key.str(), whose, known));
    }
  }

  Text textOf(const toml::node& node, std::string_view key) const {
    if (!node.is_string()) fail(node.source(), fmt::format("'{}' needs a string here", key));
    const std::string& value = node.as_string()->get();
    if (value.find('\0') != value.npos) fail(node.source(), "a string cannot hold a zero byte");
    return {value, node.source()};
  }

  Text requiredText(const toml::table& program, std::string_view key) const {
    const toml::node* node = program.get(key);
    if (node == nullptr) fail(program.source(), fmt::format("this program has no '{}'", key));
    Text text = textOf(*node, key);
    if (text.value.empty()) fail(text.place, fmt::format("'{}' is empty", key));
    return text;
  }

  std::vector<Text> listOf(const toml::table& program, std::string_view key) const {
    const toml::node* node = program.get(key);
    if (node == nullptr) return {};
    if (!node->is_array()) fail(node->source(), fmt::format("'{}' must be a list of strings", key));
    std::vector<Text> texts;
    for (const toml::node& element : *node->as_array()) texts.push_back(textOf(element, key));
    return texts;
  }

  std::string resolve(const std::string& path) const {
    return path.starts_with('/') ? path : asOperand(directory_ + path);
  }

  Words filesNamedBy(const Text& text) const {
    Words paths = matchesOf(resolve(text.value));
    if (paths.empty() || text.value.empty())
      fail(text.place, fmt::format("there is no file '{}'", resolve(text.value)));
    return paths;
  }

  /// Paths in flags lead from the suite, like its others. For `libs`, "m" means -lm.
  Words flagsOf(const toml::table& program, std::string_view key) const {
    Words flags;
    for (const Text& text : listOf(program, key)) {
      std::string word = text.value;
      if (!flags.empty() && contains(kFlagsWithPaths, flags.back())) {
        word = resolve(word);
      } else if (word.size() > 2 && contains(kFlagsWithPaths, word.substr(0, 2))) {
        word.replace(2, word.npos, resolve(word.substr(2)));
      } else if (key == "libs" && !word.starts_with('-')) {
        const bool isFile = languageOf(word) == Language::Linkable;
        word = isFile ? filesNamedBy(text).front() : std::string("-l").append(word);
      }
      flags.push_back(word);
    }
    return flags;
  }

  RunInput runInputOf(const toml::table& table) const {
    RunInput input;
    for (const Text& text : listOf(table, "args")) input.arguments.push_back(text.value);
    if (table.contains("stdin")) {
      for (const std::string& path : filesNamedBy(requiredText(table, "stdin")))
        input.standardInput += readFile(path);
    }
    for (const Text& text : listOf(table, "files")) addFiles(text, input);
    return input;
  }

  Workload readAllButSources(const toml::table& program) const {
    Workload workload{runInputOf(program)};
    workload.clangFlags = flagsOf(program, "cflags");
    workload.linkFlags = flagsOf(program, "libs");
    workload.isIsolated = true;
    if (const toml::node* node = program.get("training")) {
      if (!node->is_table()) fail(node->source(), "'training' must be a table");
      checkKeys(*node->as_table(), kTrainingKeys, "a training run's");
      workload.training = runInputOf(*node->as_table());
    }
    for (const Text& text : listOf(program, "outputs")) {
      if (!staysInside(text.value)) fail(text.place, "an output must lie in the run's directory");
      workload.outputs.push_back(text.value);
    }
    for (const Text& text : listOf(program, "ignore_lines")) {
      const std::string fault = workload.ignoredLines.add(text.value);
      if (!fault.empty()) fail(text.place, fault);
    }
    if (const toml::node* node = program.get("exit_status")) workload.exitStatus = statusOf(*node);
    return workload;
  }

  int statusOf(const toml::node& node) const {
    const int64_t status = node.value_exact<int64_t>().value_or(-1);
    if (status < 0 || status > Workload::kGreatestExitStatus) {
      fail(node.source(), fmt::format("'exit_status' must be a whole number from 0 to {}",
                                      Workload::kGreatestExitStatus));
    }
    return static_cast<int>(status);
  }

  /// A copy keeps its path from the suite. One from outside the suite's directory keeps its name.
  void addFiles(const Text& text, RunInput& input) const {
    for (std::string path : filesNamedBy(text)) {
      while (path.size() > 1 && path.ends_with('/')) path.pop_back();
      const std::string name =
          staysInside(text.value) ? path.substr(resolve("").size()) : std::string(baseNameOf(path));
      if (!staysInside(name)) fail(text.place, "name this directory by its own name");
      input.files.push_back({path, name});
    }
  }

  void readSources(const toml::table& program, const Target* target, Workload& workload) const {
    for (Text text : listOf(program, "sources")) {
      for (size_t at = 0; (at = text.value.find(kTargetPlaceholder)) != text.value.npos;) {
        text.value.replace(at, kTargetPlaceholder.size(), chooseTarget({}, target).platform.name);
      }
      for (const std::string& path : filesNamedBy(text))
        workload.inputs.push_back(Input::fromFile(path));
    }
    if (workload.inputs.empty()) fail(program.source(), "this program has no 'sources'");
    workload.target = &chooseTarget(workload.inputs, target);
  }

  const std::string& path_;
  std::string directory_;  ///< Empty, or with its last slash.
  toml::table root_;
};

}  // namespace

Workload Workload::forTraining() const {
  Workload workload = *this;
  if (training) static_cast<RunInput&>(workload) = *training;
  workload.outputs.clear();
  return workload;
}

BuildOptions Workload::optionsFrom(BuildOptions common) const {
  const auto isObjectOrArchive = [](const std::string& word) {
    return languageOf(word) == Language::Linkable;
  };
  common.target = target;
  common.isWholeProgram = std::ranges::none_of(linkFlags, isObjectOrArchive) &&
                          std::ranges::all_of(inputs, &Input::isCompiledByTenon);
  common.clangFlags.insert(common.clangFlags.begin(), clangFlags.begin(), clangFlags.end());
  common.linkFlags.insert(common.linkFlags.begin(), linkFlags.begin(), linkFlags.end());
  return common;
}

std::vector<Workload> readSuite(const std::string& path, const std::vector<const Target*>& targets,
                                const Words& names) {
  return SuiteReader(path).read(targets, names);
}

}  // namespace tenon
