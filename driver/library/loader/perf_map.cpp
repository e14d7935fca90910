#include "tenon/driver/library/loader/perf_map.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace tenon {

void addToPerfMap(const ObjectView& object) {
  std::string lines;
  for (const ObjectView::SymbolEntry& symbol : object.symbols) {
    if (ObjectView::typeOf(symbol) != STT_FUNC || symbol.st_size == 0) continue;
    std::string name(object.nameOf(symbol));
    std::ranges::replace(name, '\n', ' ');
    lines +=
        fmt::format("{:x} {:x} {}\n", object.sections[symbol.st_shndx].sh_addr + symbol.st_value,
                    symbol.st_size, name);
  }
  // Anyone may leave a link in /tmp. One appending write keeps the lines of other writers whole.
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);
  const ssize_t written = file < 0 ? -1 : write(file, lines.data(), lines.size());
  const int cause = written < 0 ? errno : ENOSPC;
  if (file >= 0) close(file);
  if (written != std::ssize(lines))
    throw Error(fmt::format("cannot write '{}': {}", path, std::generic_category().message(cause)));
}

}  // namespace tenon
