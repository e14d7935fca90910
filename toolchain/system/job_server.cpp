#include "tenon/toolchain/system/job_server.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>

#include "tenon/ir/support/word_list.h"

namespace tenon {
namespace {

/// 0 if it is no pipe.
ino_t pipeAt(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

JobServer::JobServer() {
  constexpr std::string_view kOption = "--jobserver-auth=", kNamed = "fifo:";
  const char* variable = std::getenv("MAKEFLAGS");
  std::string_view flags = variable != nullptr ? variable : "";
  const size_t at = flags.rfind(kOption);
  if (at == flags.npos) return;
  flags.remove_prefix(at + kOption.size());
  std::string_view value = takeUntil(flags, ' ');
  std::string path;
  if (value.starts_with(kNamed)) {
    path = value.substr(kNamed.size());
  } else {
    // Make names its two descriptors even to a command for which it has closed them.
    const std::string folder = "/proc/self/fd/";
    path = folder + std::string(takeUntil(value, ','));
    if (pipeAt(path) != pipeAt(folder + std::string(value))) return;
  }
  // Opened anew, since the others who share the inherited descriptor want it to block.
  if (pipeAt(path) != 0) pipe_ = Descriptor(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
}

unsigned JobServer::borrow(unsigned wanted) {
  for (char slot = 0; pipe_ && slots_.size() < wanted && read(pipe_.number(), &slot, 1) == 1;)
    slots_ += slot;
  return slots_.size();
}

void JobServer::giveBack() {
  if (!slots_.empty() && write(pipe_.number(), slots_.data(), slots_.size()) > 0) slots_.clear();
}

}  // namespace tenon
