// `--profile`, and `tenon merge` for profiles.
#include <fmt/core.h>

#include <mutex>
#include <set>

#include "tenon/driver/cli/commands.h"
#include "tenon/lab/readable.h"
#include "tenon/pipeline/profile/profile.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {

std::function<void(const std::string&)> warningPrinter() {
  struct Seen {
    std::mutex mutex;
    std::set<std::string> warnings;
  };
  return [seen = std::make_shared<Seen>()](const std::string& warning) {
    const std::lock_guard lock(seen->mutex);
    if (seen->warnings.insert(warning).second) fmt::print(stderr, "{}\n", printable(warning));
  };
}

void Request::addProfile(const std::string& path) {
  if (path == "none") return;
  auto sum = std::make_shared<Profile>(options.profile ? *options.profile : Profile());
  sum->read(SourceText::fromFile(path));
  options.profile = std::move(sum);
  profiles.push_back(path);
}

int mergeProfilesCommand(const std::vector<std::string>& files, const std::string& output) {
  if (files.empty()) throw UsageError("no input files");
  Profile sum;
  for (const std::string& file : files) sum.read(SourceText::fromFile(file));
  writeFile(output, sum.text());
  return 0;
}

}  // namespace tenon
