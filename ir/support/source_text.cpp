#include "tenon/ir/support/source_text.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "tenon/ir/support/descriptor.h"

namespace tenon {
namespace {

[[noreturn]] void failToRead(const std::string& path) {
  throw Error(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
}

/// Lays the file over a larger run of zero pages, which supplies the padding.
std::shared_ptr<const char> mapPadded(int descriptor, size_t size, const std::string& path) {
  const size_t length = size + SourceText::kPadding;
  void* start = mmap(nullptr, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) failToRead(path);
  std::shared_ptr<const char> storage(static_cast<const char*>(start),
                                      [=](const char*) { munmap(start, length); });
  const int flags = MAP_PRIVATE | MAP_FIXED | MAP_POPULATE;
  if (mmap(start, size, PROT_READ, flags, descriptor, 0) == MAP_FAILED) failToRead(path);
  return storage;
}

std::string readAll(int descriptor, const std::string& path) {
  std::string text;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = read(descriptor, buffer.data(), buffer.size())) {
    if (count < 0) failToRead(path);
    text.append(buffer.data(), count);
  }
  return text;
}

Descriptor openToRead(const std::string& path) {
  Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) failToRead(path);
  return file;
}

}  // namespace

std::string readFile(const std::string& path) { return readAll(openToRead(path).number(), path); }

SourceText::SourceText(std::string name, std::shared_ptr<const char> storage, size_t size)
    : name_(std::move(name)), storage_(std::move(storage)), text_(storage_.get(), size) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());
}

SourceText SourceText::fromFile(const std::string& path) {
  if (path == "-") return fromString("<stdin>", readFile(path));
  const Descriptor file = openToRead(path);
  const int descriptor = file.number();
  struct stat status{};
  if (fstat(descriptor, &status) != 0) failToRead(path);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {
    return fromString(path, readAll(descriptor, path));
  }
  return {path, mapPadded(descriptor, status.st_size, path), static_cast<size_t>(status.st_size)};
}

SourceText SourceText::fromString(std::string name, std::string_view text) {
  auto padded = std::make_shared<std::string>(text);
  padded->append(kPadding, '\0');
  return {std::move(name), std::shared_ptr<const char>(padded, padded->data()), text.size()};
}

Error SourceText::errorAt(const char* position, const std::string& cause) const {
  const std::string_view before = text_.substr(0, position - text_.data());
  const size_t lineStart = before.rfind('\n') + 1;
  const auto line = static_cast<uint32_t>(std::count(before.begin(), before.end(), '\n') + 1);
  return {name_, line, static_cast<uint32_t>(before.size() - lineStart + 1), cause};
}

}  // namespace tenon
