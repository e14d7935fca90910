#include "tenon/toolchain/tools.h"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <memory>

#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

/// The one that the set-up installs, and so the one that a newer clang must not displace.
constexpr std::string_view kClangPackage = "clang-19";
constexpr const char* kClangVariable = "TENON_CLANG";

/// The number at the start of `text`, and the rest; 0 if there is none.
std::pair<unsigned, std::string_view> splitNumber(std::string_view text) {
  unsigned number = 0;
  const char* rest = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  return {number, text.substr(rest - text.data())};
}

/// Plain `clang` is usually a link to a place that names its version. Asking it would cost 20 ms.
unsigned versionOfPlainClang(const std::string& path) {
  const std::string real = realPathOf(path);
  for (const std::string_view marker : {"clang-", "llvm-"}) {
    const size_t at = real.rfind(marker);
    if (at != std::string::npos) return splitNumber(real.substr(at + marker.size())).first;
  }
  return 0;
}

/// Of equals, the first on PATH.
std::string newestClang() {
  constexpr std::string_view kPrefix = "clang-";
  std::string best = findProgram("clang");
  unsigned bestVersion = versionOfPlainClang(best);
  for (const std::string& directory : searchPath()) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(directory.c_str()), closedir);
    while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
      const std::string_view name = entry->d_name;
      if (!name.starts_with(kPrefix)) continue;
      const auto [version, rest] = splitNumber(name.substr(kPrefix.size()));
      if (!rest.empty() || version <= bestVersion) continue;
      std::string path = findProgram(fmt::format("{}/{}", directory, name));
      if (path.empty()) continue;
      best = std::move(path);
      bestVersion = version;
    }
  }
  return best;
}

/// Debian names both the program and its package for the triple. The host's also has a plain name.
Tool findCrossTool(const Target& target, const std::string& name, const std::string& package,
                   std::string purpose) {
  std::string triple(target.platform.gnuTriple);
  const std::string prefixed = triple + '-' + name;
  const std::string path = findProgram(prefixed);
  purpose += fmt::format(" for {}", target.platform.name);
  if (isHost(target)) return {name, purpose, package, path.empty() ? findProgram(name) : path};
  std::replace(triple.begin(), triple.end(), '_', '-');
  return {prefixed, purpose, package + '-' + triple, path};
}

}  // namespace

const std::string& Tool::require() const {
  if (!path.empty()) return path;
  throw Error(fmt::format("cannot find {}, which is needed to {}; install the Debian package {}",
                          name, purpose, package));
}

const Target* hostTarget() {
  // Finding it takes a system call, and the library asks for each piece of code that it loads.
  static const Target* const kHost = [] {
    utsname host{};
    return uname(&host) == 0 ? findTarget(host.machine) : nullptr;
  }();
  return kHost;
}

std::string crossRootOf(const Target& target) {
  return fmt::format("/usr/{}", target.platform.gnuTriple);
}

void chooseClang(const std::string& program) { setenv(kClangVariable, program.c_str(), 1); }

Tool findClang() {
  Tool clang{"clang", "read C", std::string(kClangPackage)};
  const char* chosen = std::getenv(kClangVariable);
  if (chosen == nullptr || *chosen == '\0') {
    clang.path = findProgram(clang.package);
    if (clang.path.empty()) clang.path = newestClang();
  } else {
    clang.name = fmt::format("{} (TENON_CLANG)", chosen);
    clang.path = findProgram(chosen);
  }
  return clang;
}

Tool findGcc(const Target& target) { return findCrossTool(target, "gcc", "gcc", "link"); }

Tool findGxx(const Target& target) { return findCrossTool(target, "g++", "g++", "build C++"); }

Tool findBinaryUtility(const Target& target, const std::string& name) {
  return findCrossTool(target, name, "binutils", "make libraries");
}

Tool findLibc(const Target& target) {
  const Platform& platform = target.platform;
  const bool isNative = isHost(target);
  Tool libc{
      "the C library", fmt::format("build programs for {}", platform.name),
      isNative ? "libc6-dev" : fmt::format("libc6-dev-{}-cross", platform.debianArchitecture)};
  std::vector<std::string> directories{crossRootOf(target) + "/lib",
                                       fmt::format("/usr/lib/{}", platform.gnuTriple)};
  if (isNative) directories.insert(directories.end(), {"/usr/lib64", "/usr/lib"});
  for (std::string& path : directories) {
    if (access(path.append("/crt1.o").c_str(), R_OK) != 0) continue;
    libc.path = path;
    break;
  }
  return libc;
}

Tool findQemu(const Target& target) {
  const std::string name(target.platform.qemu);
  const std::string path = findProgram(name);
  return {name, fmt::format("run programs for {}", target.platform.name), "qemu-user",
          path.empty() ? findProgram(name + "-static") : path};
}

std::vector<std::string> emulatorFor(const Target& target) {
  if (isHost(target)) return {};
  return {findQemu(target).require(), "-L", crossRootOf(target)};
}

std::string runTool(const Tool& tool, std::vector<std::string> arguments, const std::string& task,
                    const ProcessOptions& options) {
  arguments.insert(arguments.begin(), tool.require());
  ProcessResult result = runProcess(arguments, options);
  if (options.messages != nullptr) *options.messages = std::exchange(result.errors, {});
  if (result.succeeded()) return std::move(result.output);
  std::string cause =
      fmt::format("cannot {}: {} {}", task, baseNameOf(tool.path), result.describeEnd());
  if (!result.errors.empty()) cause += '\n' + result.errors;
  throw Error(cause);
}

}  // namespace tenon
