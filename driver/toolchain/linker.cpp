#include "tenon/driver/toolchain/linker.h"

#include <fmt/core.h>

#include "tenon/driver/system/files.h"
#include "tenon/driver/toolchain/response_file.h"
#include "tenon/driver/toolchain/tools.h"

namespace tenon {
namespace {

/// Linux allows a command at least twice this much.
constexpr size_t kLongestCommand = 1 << 16;

}  // namespace

void link(const Target& target, std::span<const LinkItem> items, const std::string& output) {
  const Tool gcc = findGcc(target);
  gcc.require();
  if (&target != hostTarget()) findLibc(target).require();

  const TemporaryDirectory directory;
  PendingFile file(output);
  std::vector<std::string> arguments{"-o", asOperand(file.draftPath())};
  for (const LinkItem& item : items) {
    // Named for its source, which is how the linker's messages refer to it.
    const auto name = fmt::format("{}-{:.100}.o", arguments.size() - 1, baseNameOf(item.word));
    arguments.push_back(item.object ? directory.add(name, *item.object) : item.word);
  }
  if (const std::string text = formatResponseFile(arguments); text.size() > kLongestCommand) {
    arguments = {'@' + directory.add("arguments", text)};
  }
  runTool(gcc, arguments, "link");
  file.commit();
}

}  // namespace tenon
