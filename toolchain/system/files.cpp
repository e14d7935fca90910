#include "tenon/toolchain/system/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <ftw.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tenon/ir/support/descriptor.h"
#include "tenon/ir/support/error.h"

namespace tenon {
namespace {

constexpr mode_t kFileMode = 0666;
constexpr int kOpenDirectoryLimit = 16;

[[noreturn]] void failToWrite(const std::string& path) {
  throw Error(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
}

void writeAll(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) failToWrite(name);
    if (count > 0) bytes.remove_prefix(count);
  }
}

void writeTo(const std::string& path, int flags, std::string_view bytes, const std::string& name) {
  Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, kFileMode));
  if (!file) failToWrite(name);
  writeAll(file.number(), bytes, name);
  if (!file.close()) failToWrite(name);
}

/// The names of open descriptors may lead to a regular file, but its reader holds it open already.
bool isReplaceable(const std::string& path) {
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/")) {
    return false;
  }
  struct stat status{};
  return stat(path.c_str(), &status) != 0 || S_ISREG(status.st_mode);
}

/// In the same directory, since only there is renaming sure to be one step.
std::string createBeside(const std::string& path, const std::string& name) {
  const std::string directory = path.substr(0, path.size() - baseNameOf(path).size());
  for (unsigned attempt = 0;; ++attempt) {
    std::string draft = fmt::format("{}.tenon-{}-{}", directory, getpid(), attempt);
    if (Descriptor(open(draft.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, kFileMode))) {
      return draft;
    }
    if (errno != EEXIST) failToWrite(name);
  }
}

}  // namespace

std::string realPathOf(const std::string& path) {
  std::array<char, PATH_MAX> resolved;
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : "";
}

std::string asOperand(const std::string& path) {
  return path.starts_with('-') || path.starts_with('@') ? "./" + path : path;
}

bool isRegularFile(const std::string& path) {
  struct stat status{};
  return path != "-" && !path.starts_with("/dev/std") && stat(path.c_str(), &status) == 0 &&
         S_ISREG(status.st_mode);
}

bool isSameRegularFile(const std::string& first, const std::string& second) {
  struct stat one{};
  struct stat other{};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 &&
         S_ISREG(one.st_mode) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

void writeFile(const std::string& path, std::string_view bytes) {
  if (path == "-") return writeAll(STDOUT_FILENO, bytes, "<stdout>");
  // A pipe may block for ever, so Ctrl-C must not be deferred here.
  if (!isReplaceable(path)) return writeTo(path, O_TRUNC, bytes, path);
  PendingFile file(path);
  writeTo(file.draftPath(), 0, bytes, path);
  file.commit();
}

PendingFile::PendingFile(const std::string& path) : name_(path), destination_(path), draft_(path) {
  if (!isReplaceable(path)) return;
  if (std::string existing = realPathOf(path); !existing.empty()) {
    // A running program may be replaced, though it cannot be opened for writing.
    if (access(existing.c_str(), W_OK) != 0 && errno != ETXTBSY) failToWrite(path);
    destination_ = std::move(existing);
  }
  draft_ = createBeside(destination_, path);
}

PendingFile::~PendingFile() {
  if (draft_ != destination_) unlink(draft_.c_str());
}

void PendingFile::commit() {
  if (draft_ == destination_) return;
  if (rename(draft_.c_str(), destination_.c_str()) != 0) failToWrite(name_);
  draft_ = destination_;
}

TemporaryDirectory::TemporaryDirectory() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string parent = chosen != nullptr && *chosen != '\0' ? asOperand(chosen) : "/tmp";
  path_ = parent + std::string(kNameTemplate);
  if (mkdtemp(path_.data()) == nullptr) {
    throw Error(
        fmt::format("cannot make a temporary directory in '{}': {}", parent, std::strerror(errno)));
  }
}

TemporaryDirectory::~TemporaryDirectory() {
  const auto removeEntry = [](const char* path, const struct stat*, int, FTW*) {
    std::remove(path);
    return 0;
  };
  nftw(path_.c_str(), removeEntry, kOpenDirectoryLimit, FTW_DEPTH | FTW_PHYS);
}

std::string TemporaryDirectory::add(std::string_view name, std::string_view bytes) const {
  std::string path = pathOf(name);
  writeTo(path, O_CREAT | O_TRUNC, bytes, path);
  return path;
}

}  // namespace tenon
