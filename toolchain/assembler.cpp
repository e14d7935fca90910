#include "tenon/toolchain/assembler.h"

#include <fmt/core.h>

#include "tenon/ir/assembly_dialect.h"
#include "tenon/targets/emit/inline_assembly.h"
#include "tenon/toolchain/compiler_flags.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

/// Of a message such as "{standard input}:12: Error: ...". Nowhere if it is not about the user's
/// text.
Location originOf(std::string_view message, std::string_view text, const Module& module) {
  if (takeUntil(message, ':') != "{standard input}") return {};
  const auto line = numberAfter("", takeUntil(message, ':'), UINT32_MAX);
  const Location origin = findAssemblyOrigin(text, line.value_or(0));
  return origin.file.index < module.files.size() ? origin : Location();
}

}  // namespace

void assembleModule(CompileResult& result, const Module& module, const BuildOptions& options) {
  const TemporaryDirectory directory;
  const std::string object = directory.pathOf("assembled.o");
  std::vector<std::string> command{
      findGcc(*options.target).require(), "-c", "-o", object, "-x", "assembler", "-"};
  // The text itself names the processor, in words that the assembler knows.
  for (const auto flag : splitFlags(options.clangFlags)) {
    if (isFor(Recipient::Assembler, flag.front()) && !flag.front().starts_with("-m"))
      append(command, flag);
  }
  if (options.isVerbose) command.emplace_back("-v");
  InputFeed feed{std::move(result.output)};
  const ProcessResult run =
      runProcess(command, {.input = &feed, .capturesErrors = true, .environment = {"LC_ALL=C"}});
  if (options.isVerbose) fmt::print(stderr, "{}", run.errors);

  for (std::string_view rest = run.errors; !rest.empty();) {
    const std::string_view message = takeUntil(rest, '\n');
    for (const std::string_view heading : {": Warning: ", ": Error: ", ": Fatal error: "}) {
      const size_t at = message.find(heading);
      if (at == message.npos) continue;
      const Location origin = originOf(message, feed.bytes, module);
      const std::string cause =
          fmt::format("the assembler says: {}", message.substr(at + heading.size()));
      if (heading != ": Warning: ") throw module.errorAt(origin, cause);
      result.warnings.push_back({origin, "inline-asm", cause});
    }
  }
  if (!run.succeeded())
    throw Error(fmt::format("the assembler {}\n{}", run.describeEnd(), run.errors));
  result.output = readFile(object);
}

}  // namespace tenon
