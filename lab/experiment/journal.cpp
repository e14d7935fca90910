#include "tenon/lab/experiment/journal.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "tenon/ir/support/error.h"
#include "tenon/lab/report/formats.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

constexpr std::string_view kHeading = "tenon journal";

/// Empty if the user has no cache.
std::string makePathInCache(const std::string& name) {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  std::string path;
  if (cache != nullptr && *cache == '/') {
    path = cache;
  } else if (home != nullptr && *home == '/') {
    path = std::string(home) + "/.cache";
  } else {
    return {};
  }
  mkdir(path.c_str(), S_IRWXU);
  mkdir(path.append("/tenon").c_str(), S_IRWXU);
  return fmt::format("{}/{}.journal", path, name);
}

}  // namespace

Journal::Journal(const std::string& path, const std::string& name)
    : path_(path.empty() ? makePathInCache(name) : path),
      isInCache_(path.empty()),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, DEFFILEMODE)) {
  if (!file_ && isInCache_) return;
  if (!file_) throw Error(fmt::format("cannot write '{}': {}", path_, std::strerror(errno)));
  const std::string contents = isRegularFile(path_) ? readFile(path_) : "";
  if (contents.empty() && write(file_.number(), kHeading.data(), kHeading.size()) < 0)
    file_.close();
  if (!contents.empty() && !contents.starts_with(kHeading)) {
    throw Error(fmt::format("'{}' is not a journal", path_));
  }
  for (std::string_view rest = contents; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    const size_t space = line.find(' ');
    earlierLines_[std::string(line.substr(0, space))] = line.substr(space + 1);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
}

std::optional<Measurement> Journal::find(const std::string& key) const {
  const auto found = earlierLines_.find(key);
  return found == earlierLines_.end() ? std::nullopt : readMeasurement(found->second);
}

void Journal::add(const std::string& key, const Measurement& measurement) {
  addLine(key, formatMeasurement(measurement));
}

// A profile's text has no tabs, so they can stand for its line breaks.

std::optional<Profile> Journal::findProfile(const std::string& key) const {
  const auto found = earlierLines_.find(key);
  if (found == earlierLines_.end()) return {};
  std::string text = found->second;
  std::ranges::replace(text, '\t', '\n');
  try {
    Profile profile;
    profile.read(SourceText::fromString(path_, text));
    return profile;
  } catch (const Error&) {
    return {};
  }
}

void Journal::add(const std::string& key, const Profile& profile) {
  std::string text = profile.text();
  std::ranges::replace(text, '\n', '\t');
  addLine(key, text);
}

void Journal::addLine(const std::string& key, std::string_view text) {
  // The line break comes first, in case the line before was cut short.
  const std::string line = fmt::format("\n{} {}", key, text);
  const std::lock_guard lock(mutex_);
  if (file_ && write(file_.number(), line.data(), line.size()) < 0) {
    fmt::print(stderr, "tenon: warning: cannot write '{}': {}\n", path_, std::strerror(errno));
    file_.close();
  }
}

void Journal::finish() {
  if (isInCache_) unlink(path_.c_str());
}

}  // namespace tenon
