#include "tenon/toolchain/errors_in_c.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "tenon/frontends/llvm/reader.h"
#include "tenon/frontends/llvm/source_position.h"
#include "tenon/ir/support/word_list.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/translation.h"

namespace tenon {
namespace {

constexpr std::string_view kHeading = ": error: ";
constexpr size_t kLongestQuotedLine = 200;

/// Tenon takes this as it stands, so whatever it refuses here was brought by a flag.
constexpr std::string_view kInnocentProgram = R"(
  extern __thread int counter;
  void (*hook)(char*);
  int innocent(int index) {
    char buffer[64];
    hook(buffer);
    if (index < 0) __builtin_trap();
    return buffer[index] + counter;
  })";

std::string_view causeOf(const Error& error) {
  const std::string_view message = error.what();
  const size_t heading = message.find(kHeading);
  return heading == message.npos ? message : message.substr(heading + kHeading.size());
}

/// Empty if the cause lies in the source.
std::string flagToBlame(std::string_view cause, const BuildOptions& given) {
  BuildOptions options{{.target = given.target, .optimizationLevel = given.optimizationLevel}};
  options.objectName = "/dev/null";
  const Input innocent = Input::fromText("innocent.c", kInnocentProgram);
  const Target& target = chooseTarget({}, options.target);
  return firstFlagThat(given, [&](const std::vector<std::string>& flags) {
    options.clangFlags = flags;
    const SourceText ir = translateQuietly(innocent, options, {"-w"});
    try {
      Module module(target.pointerBits(), target.dialect);
      readLlvm(ir, module);
      for (const Definition& function : module.functions) module.bodyOf(function);
    } catch (const Error& error) {
      return causeOf(error) == cause;
    }
    return false;
  });
}

/// The input by the name that the user gave it, or else the file that it includes.
SourceText sourceAt(const SourcePosition& position, const Input& original) {
  const std::string& name = original.source.name();
  if (position.line == 0 || position.file == "<stdin>" || position.file == name ||
      (!original.isPreprocessed() && isSameRegularFile(position.path, name))) {
    return original.source;
  }
  if (!isRegularFile(position.path)) return SourceText::fromString(position.file, "");
  return SourceText::fromFile(isSameRegularFile(position.file, position.path) ? position.file
                                                                              : position.path);
}

/// 0 unless just one place in `text` has `clue`.
uint32_t lineWith(std::string_view clue, std::string_view text) {
  const size_t at = text.find(clue);
  if (clue.empty() || at == text.npos || text.rfind(clue) != at) return 0;
  return std::count(text.begin(), text.begin() + at, '\n') + 1;
}

std::string quoteLine(std::string_view text, uint32_t number) {
  std::string_view line;
  for (uint32_t i = 0; i < number; ++i) line = takeUntil(text, '\n');
  if (line.empty() || line.size() > kLongestQuotedLine) return "";
  return fmt::format("\n{:5} | {}", number, line);
}

std::string describeHolder(const SourceTrace& trace) {
  if (trace.holder.empty()) return "";
  if (!trace.isInFunction) return fmt::format("in '{}': ", trace.holder);
  const std::string& written = trace.position.function;
  if (written.empty() || trace.holder.starts_with(written + '.') || written == trace.holder) {
    return fmt::format("in function '{}': ", written.empty() ? trace.holder : written);
  }
  return fmt::format("in function '{}', inlined into '{}': ", written, trace.holder);
}

Error errorAt(const SourceTrace& trace, std::string_view cause, const Translation& translation,
              bool isFatal) {
  std::string message(cause);
  if (!cause.starts_with("in function '")) message.insert(0, describeHolder(trace));
  if (const std::string flag = isFatal ? flagToBlame(cause, translation.options) : "";
      !flag.empty()) {
    message += fmt::format("; it comes from the option '{}'", flag);
  } else if (!trace.construct.empty()) {
    message += fmt::format("; it comes from {}", trace.construct);
  }
  const SourceText source = sourceAt(trace.position, translation.original);
  const uint32_t line =
      trace.position.line != 0 ? trace.position.line : lineWith(trace.clue, source.text());
  return {source.name(), line, std::max(trace.position.column, 1U),
          isFatal ? message + quoteLine(source.text(), line) : message};
}

}  // namespace

std::optional<Error> Restater::restate(const Error& error, bool isFatal) {
  const std::string_view message = error.what();
  for (const Input& text : texts_) {
    const Translation& translation = *text.translation;
    const std::string start = text.source.name() + ':';
    if (!message.starts_with(start) || !translation.original.isCOrCxx() || isClangsBitcode(text))
      continue;
    uint32_t line = 0;
    std::from_chars(message.begin() + start.size(), message.end(), line);
    const SourceTrace trace = traceToSource(text.source, line, [&](bool describesVariables) {
      const std::pair key(&text, describesVariables);
      if (!retranslated_.contains(key)) {
        retranslated_.emplace(
            key, translateQuietly(translation.original, translation.options,
                                  {describesVariables ? "-g" : "-gline-tables-only", "-w"}));
      }
      return retranslated_.at(key);
    });
    return errorAt(trace, causeOf(error), translation, isFatal);
  }
  return {};
}

std::string Restater::asWarning(const Error& error) {
  constexpr std::string_view kWord = "error: ";
  std::string message = restate(error, false).value_or(error).what();
  return message.replace(message.starts_with(kWord) ? 0 : message.find(kHeading) + 2, kWord.size(),
                         "warning: ");
}

}  // namespace tenon
