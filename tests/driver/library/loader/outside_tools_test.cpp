// What gdb and perf are told of loaded code. The programs are
// tests/conformance/loaded_code/host.cpp.
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include "tenon/tests/driver/library/loading.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

struct JitDescriptor {
  uint32_t version, action;
  const void *changed, *first;
};
extern "C" JitDescriptor __jit_debug_descriptor;

namespace tenon::test {
namespace {

/// What gdb prints. Where these tests run under QEMU so does the host, and waits on a socket.
std::string debugHost(const std::string& name, const std::vector<std::string>& commands) {
  const TemporaryDirectory directory;
  const ProcessOptions quietly{.capturesOutput = true,
                               .capturesErrors = true,
                               .directory = directory.path(),
                               .timeLimit = std::chrono::minutes(5)};
  const std::string host = TENON_HOSTS "/" + name;
  std::vector<std::string> script{"set breakpoint pending on", "break main", "run"};
  std::future<ProcessResult> emulator;
  if (const std::string qemu = TENON_EMULATOR; !qemu.empty()) {
    const std::string root = crossRootOf(nativeTarget());
    emulator = std::async(std::launch::async, [=] {
      return runProcess(std::vector<std::string>{qemu, "-L", root, "-g", "./stub", host}, quietly);
    });
    while (!std::filesystem::exists(directory.pathOf("stub")) &&
           emulator.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    }
    script.back() = "continue";
    script.insert(script.begin(),
                  {"set sysroot " + root, "set solib-search-path " TENON_LIBRARY_FOLDER,
                   "target remote ./stub"});
  }
  script.insert(script.end(), commands.begin(), commands.end());
  script.emplace_back("kill");
  std::vector<std::string> command{
      "gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", host};
  for (const std::string& line : script) command.insert(command.end(), {"-ex", line});
  const ProcessResult result = runProcess(command, quietly);
  return result.output + result.errors;
}

class GdbOnLoadedCode : public testing::TestWithParam<std::string> {};

TEST_P(GdbOnLoadedCode, ShowsItsFramesLinesAndVariablesUntilItIsUnloaded) {
  const std::string log =
      debugHost(GetParam(), {"break second.ml:22", "continue", "backtrace", "print calls", "up",
                             "print calls", "print scale", "delete", "finish", "break unloaded",
                             "continue", "info address outer"});
  for (const char* expected :
       {R"(#0  inner \(trips=5\) at second.ml:22)", R"(#1 [^#]* in outer \(n=5\) at first.ml:12)",
        R"(#2 [^#]* in main )", R"(\$1 = 6)", R"(\$2 = 3)", R"(Value returned is \$3 = 42)",
        R"(No symbol "outer")"})
    ASSERT_THAT(log, testing::ContainsRegex(expected));
  // In a function that does not use it, gdb cannot find it, and must not show another's value.
  EXPECT_THAT(log, testing::HasSubstr(R"(Missing ELF symbol "calls")"));
}

INSTANTIATE_TEST_SUITE_P(Hosts, GdbOnLoadedCode,
                         testing::Values("host_static", "host_shared", "host_shared_beside_jit"),
                         [](const auto& each) { return each.param; });

TEST(DebuggerList, KeepsTheOtherEntriesWhenOneGoesAndHasNoneForHiddenCode) {
  struct Entry {
    const Entry *next, *previous;
  };
  const auto length = [] {
    int count = 0;
    const Entry* previous = nullptr;
    for (auto* each = static_cast<const Entry*>(__jit_debug_descriptor.first); each != nullptr;
         previous = each, each = each->next, ++count)
      EXPECT_EQ(each->previous, previous);
    return count;
  };
  const int before = length();
  const LoadedCode hidden = loadText("", {.tellsDebuggers = false});
  std::array<std::optional<LoadedCode>, 3> shown{loadText(""), loadText(""), loadText("")};
  int left = 3;
  for (const int next : {1, 2, 0}) {
    EXPECT_EQ(length(), before + left--);
    shown[next].reset();
  }
  EXPECT_EQ(length(), before);
}

TEST(PerfMap, IsWrittenOnlyOnRequestWithEachFunctionsAddressAndSize) {
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  std::filesystem::remove(path);
  const std::string text = "function @f() {\nreturn\n}";
  loadText(text);
  EXPECT_FALSE(std::filesystem::exists(path));
  const LoadedCode first = loadText(text, {.writesPerfMap = true});
  const LoadedCode second = loadText(text, {.writesPerfMap = true});
  const auto lineOf = [](const LoadedCode& code) {
    return fmt::format("{:x} {:x} f\n", reinterpret_cast<uintptr_t>(code.find("f")),
                       code.section(".text").size());
  };
  EXPECT_EQ(readFile(path), lineOf(first) + lineOf(second));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace tenon::test
