#include "tenon/toolchain/runtimes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "tenon/ir/support/source_text.h"
#include "tenon/ir/support/word_list.h"
#include "tenon/targets/object/sections.h"
#include "tenon/toolchain/clang_jobs.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;

constexpr WordList kWithoutLibraries = "-nostdlib -nodefaultlibs -nolibc -r";

/// What follows each `prefix`, such as "-L", in the same word or in the next.
Words valuesOf(std::string_view prefix, const Words& words) {
  Words values;
  for (const auto flag : splitFlags(words)) {
    if (!flag.front().starts_with(prefix)) continue;
    values.push_back(flag.size() > 1 ? flag.back() : flag.front().substr(prefix.size()));
  }
  return values;
}

/// The objects and archives that `words` name, but for those in the system's own directories.
Words linkedFilesOf(const Words& words) {
  Words paths;
  for (const std::string& word : words) {
    append(paths, word.starts_with("-Wl,") ? wordsPassedBy(word) : Words{word});
  }
  const Words directories = valuesOf("-L", paths);
  for (const std::string& name : valuesOf("-l", paths)) {
    const std::string file = name.starts_with(':') ? name.substr(1) : "lib" + name + ".a";
    for (const std::string& directory : directories)
      paths.push_back(fmt::format("{}/{}", directory, file));
  }
  std::erase_if(paths, [](const std::string& path) { return !isRegularFile(path); });
  return paths;
}

/// The marker is a section's name. A thin archive only points at its members, which may have it.
bool mayNeed(const SupportLibrary& library, std::string_view bytes) {
  const std::string_view marker = library.marker;
  return bytes.starts_with("!<thin>\n") ||
         memmem(bytes.data(), bytes.size(), marker.data(), marker.size()) != nullptr;
}

bool isInSomeDirectory(const Words& directories, std::string_view stem) {
  return std::ranges::any_of(directories, [&](const std::string& directory) {
    return isRegularFile(fmt::format("{}/{}.so", directory, stem)) ||
           isRegularFile(fmt::format("{}/{}.a", directory, stem));
  });
}

}  // namespace

Words supportLibrariesFor(std::span<const LinkItem> items) {
  Words words;
  for (const LinkItem& item : items) {
    if (kWithoutLibraries.contains(item.word)) return {};
    if (!item.object) words.push_back(item.word);
  }
  const Words paths = linkedFilesOf(words);
  Words flags;
  for (const SupportLibrary* each : kSupportLibraries) {
    const SupportLibrary& library = *each;
    const auto isInItem = [&](const LinkItem& item) {
      return item.object && mayNeed(library, *item.object);
    };
    const auto isInFile = [&](const std::string& path) {
      return mayNeed(library, SourceText::fromFile(path).text());
    };
    if (std::ranges::any_of(items, isInItem) || std::ranges::any_of(paths, isInFile)) {
      append(flags,
             Words{"-Wl,--push-state,--as-needed", std::string(library.flag), "-Wl,--pop-state"});
    }
  }
  return flags;
}

std::optional<Tool> findMissingRuntime(const Target& target, const Words& arguments) {
  const auto missing = [&](std::string_view name, std::string_view package) {
    const std::string version =
        runTool(findClang(), {"-dumpversion"}, "get a version", {.capturesOutput = true});
    std::string full = fmt::format("{}-{}-dev", package, version.substr(0, version.find('.')));
    if (!isHost(target)) full += fmt::format(":{}", target.platform.debianArchitecture);
    return Tool{std::string(name), "link", full};
  };
  for (const ClangJob& job : askClangForJobs(arguments)) {
    for (const std::string& word : job) {
      const std::string_view name = baseNameOf(word);
      if (!word.starts_with('-') && name.starts_with("libclang_rt.") && !isRegularFile(word)) {
        return missing(name, "libclang-rt");
      }
      if (word == "-lomp" && !isInSomeDirectory(valuesOf("-L", job), "libomp")) {
        return missing("libomp", "libomp");
      }
    }
  }
  return {};
}

}  // namespace tenon
