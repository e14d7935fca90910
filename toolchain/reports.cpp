#include "tenon/toolchain/reports.h"

#include <fmt/core.h>

#include "tenon/frontends/llvm/source_position.h"
#include "tenon/toolchain/errors_in_c.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/translation.h"

namespace tenon {
namespace {

enum class Severity : uint8_t { Ignored, Warning, Error };

Severity severityOf(std::string_view group, std::span<const std::string> flags) {
  bool isOn = true, areAllErrors = false;
  std::optional<bool> isError;
  for (std::string_view flag : flags) {
    if (flag == "-w") return Severity::Ignored;
    if (flag == "-Werror" || flag == "-Wno-error") areAllErrors = flag == "-Werror";
    const size_t at = flag.find(group);
    if (at == flag.npos || (flag.size() > at + group.size() && flag[at + group.size()] != '='))
      continue;
    flag = flag.substr(0, at);
    if (flag == "-W" || flag == "-Wno-" || flag == "-Werror=") isOn = flag != "-Wno-";
    if (flag == "-Werror=" || flag == "-Wno-error=") isError = flag == "-Werror=";
  }
  return !isOn                            ? Severity::Ignored
         : isError.value_or(areAllErrors) ? Severity::Error
                                          : Severity::Warning;
}

}  // namespace

void reportWarnings(std::span<const Warning> warnings, const Module& module,
                    std::span<const Input> texts, const BuildOptions& options) {
  Restater restater(texts);
  for (const auto& [origin, group, cause, callee] : warnings) {
    const Severity severity = severityOf(group, options.clangFlags);
    const Error error = module.errorAt(origin, fmt::format("{} [-W{}]", cause, group));
    if (severity == Severity::Error) throw restater.asError(error);
    if (severity == Severity::Warning && options.warn) options.warn(restater.asWarning(error));
  }
}

void writeStackUsage(std::span<const StackUse> uses, const Module& module,
                     std::span<const Input> texts, const BuildOptions& options) {
  std::vector<uint32_t> lines;
  for (const StackUse& use : uses) lines.push_back(use.origin.line);
  std::string table;
  for (const Input& text : texts) {
    const std::vector<SourcePosition> positions = positionsOfLines(text.source, lines);
    for (size_t i = 0; i < uses.size(); ++i) {
      const auto& [function, origin, bytes, isDynamic] = uses[i];
      if (origin.file ? module.files[origin.file] != text.source.name() : &text != texts.data())
        continue;
      const std::string place = positions[i].line != 0
                                    ? fmt::format("{}:{}", positions[i].file, positions[i].line)
                                    : text.translation->original.source.name();
      table +=
          fmt::format("{}:{}\t{}\t{}\n", place, function, bytes, isDynamic ? "dynamic" : "static");
    }
  }
  const std::string& object = options.objectName;
  if (object == "/dev/null") return;
  writeFile(object.empty() || object == "-" ? texts.front().translation->original.stem() + ".su"
                                            : withExtension(object, ".su"),
            table);
}

}  // namespace tenon
