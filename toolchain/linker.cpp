#include "tenon/toolchain/linker.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "tenon/ir/support/word_list.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/response_file.h"
#include "tenon/toolchain/runtimes.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

using Words = std::vector<std::string>;

/// Linux allows a command at least twice this much.
constexpr size_t kLongestCommand = 1 << 16;

/// With one of these nothing is linked, so the output need not even be writable.
constexpr WordList kLinkerQueries = "-### --version --help -Wl,--version -Wl,--help";

/// Whether `word` makes the linker record the output's name, or name another file after it.
bool usesOutputName(const std::string& word) {
  constexpr WordList kOptions = "dependency-file* Map* version-script* default-symver";
  const Words options = word.starts_with("-Wl,") ? wordsPassedBy(word) : Words{word};
  return std::ranges::any_of(options, [&](std::string_view option) {
    return (takePrefix(option, "--") || takePrefix(option, "-")) && kOptions.contains(option);
  });
}

/// In a response file, if they are long.
Words shortened(const Words& arguments, const TemporaryDirectory& directory) {
  const std::string text = formatResponseFile(arguments);
  return text.size() > kLongestCommand ? Words{'@' + directory.add("arguments", text)} : arguments;
}

/// Gcc has sanitizer runtimes too, also for other targets, and they serve most of clang's checks.
std::optional<Words> withGccsRuntimes(Words arguments) {
  std::erase_if(arguments, [](const std::string& word) {
    return WordList("-fsanitize-* -fno-sanitize*").contains(word);
  });
  const bool suffice = std::ranges::all_of(arguments, [](const std::string& word) {
    return !needsClangToLink(word) || word.starts_with("-fsanitize=");
  });
  return suffice ? std::optional(arguments) : std::nullopt;
}

Tool driverFor(const Target& target, Language language) {
  return language == Language::Cxx ? findGxx(target) : findGcc(target);
}

void linkThroughClang(const Target& target, const Words& arguments,
                      const TemporaryDirectory& directory, Language language) {
  Words forClang{fmt::format("--target={}", target.platform.gnuTriple), "-Qunused-arguments"};
  if (language == Language::Cxx) forClang.emplace_back("--driver-mode=g++");
  append(forClang, shortened(arguments, directory));
  std::optional<Tool> missing = findMissingRuntime(target, forClang);
  if (!missing) {
    runTool(findClang(), forClang, "link");
    return;
  }
  for (const std::string& word : arguments) {
    if (needsClangToLink(word)) missing->purpose += fmt::format(" with '{}'", word);
  }
  const std::optional<Words> forGcc = withGccsRuntimes(arguments);
  Words command{driverFor(target, language).path};
  if (forGcc) append(command, shortened(*forGcc, directory));
  if (!forGcc || !runProcess(command).succeeded()) missing->require();
}

}  // namespace

void link(const Target& target, std::span<const LinkItem> items, const std::string& output,
          Language language) {
  const Tool gcc = driverFor(target, language);
  gcc.require();
  if (!isHost(target)) findLibc(target).require();

  const TemporaryDirectory directory;
  const bool isQuery = std::ranges::any_of(
      items, [](const LinkItem& item) { return kLinkerQueries.contains(item.word); });
  PendingFile file(isQuery ? directory.pathOf(baseNameOf(output)) : output);
  const bool isInPlace = !isQuery && std::ranges::any_of(items, usesOutputName, &LinkItem::word);
  Words arguments{"-o", asOperand(isInPlace ? output : file.draftPath())};
  for (const LinkItem& item : items) {
    // Named for its source, which is how the linker's messages refer to it.
    const auto name = fmt::format("{}-{:.100}.o", arguments.size() - 1, baseNameOf(item.word));
    arguments.push_back(item.object ? directory.add(name, *item.object) : item.word);
  }
  // Gcc before 13 would add code that flushes denormals in every program that loads the library.
  if (std::ranges::count(arguments, "-shared") != 0) {
    for (const char* flag : {"-ffast-math", "-funsafe-math-optimizations"})
      std::erase(arguments, flag);
  }
  if (std::ranges::any_of(arguments, needsClangToLink)) {
    linkThroughClang(target, arguments, directory, language);
  } else {
    runTool(gcc, shortened(arguments, directory), "link");
  }
  // The draft is empty if the linker wrote in place, or only answered some other question.
  std::error_code absent;
  if (std::filesystem::file_size(file.draftPath(), absent) != 0 && !absent) file.commit();
}

}  // namespace tenon
