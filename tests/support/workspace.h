// A temporary directory in which a test runs `tenon` and other programs, as a user would.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "tenon/targets/target.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/system/process.h"

namespace tenon::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class Workspace : public ::testing::Test {
 protected:
  /// Every test also checks that nothing is left in TMPDIR.
  void TearDown() override { EXPECT_THAT(namesIn(scratch_.path()), ::testing::IsEmpty()); }

  std::string pathOf(std::string_view name) const { return directory_.pathOf(name); }
  std::string read(std::string_view name) const { return readFile(pathOf(name)); }
  void write(std::string_view name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(pathOf(name)).parent_path());
    directory_.add(name, text);
  }
  void writeScript(std::string_view name, const std::string& body) const {
    write(name, "#!/bin/sh\n" + body);
    std::filesystem::permissions(pathOf(name), std::filesystem::perms::owner_all);
  }
  /// Sorted, and with hidden ones.
  Words files() const { return namesIn(directory_.path()); }

  /// `command` may start with settings of the environment, such as "PATH=/bin".
  ProcessResult run(const Words& command, std::string input = "") const {
    InputFeed feed{std::move(input)};
    return runProcess(Words{"env", "TMPDIR=" + scratch_.path()} + command,
                      {.input = &feed,
                       .capturesOutput = true,
                       .capturesErrors = true,
                       .directory = directory_.path(),
                       .timeLimit = std::chrono::minutes(10)});
  }
  ProcessResult tenon(const Words& arguments, std::string input = "") const {
    return run(Words{TENON_PROGRAM} + arguments, std::move(input));
  }
  /// The page once its scripts have run.
  std::string pageInChromium(std::string_view name) const {
    return outputOf(
        run({"HOME=" + pathOf(""), "TMPDIR=" + pathOf(""), "chromium", "--headless", "--no-sandbox",
             "--disable-gpu", "--disable-background-networking", "--disable-component-update",
             "--no-first-run", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom",
             "file://" + realPathOf(pathOf(name))}));
  }
  /// Fails the test unless the program succeeded.
  static std::string outputOf(const ProcessResult& result) {
    EXPECT_EQ(result.status, 0) << result.output << result.errors;
    return result.output;
  }

 private:
  static Words namesIn(const std::string& path) {
    Words names;
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      names.push_back(entry.path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
  }

  TemporaryDirectory directory_;
  TemporaryDirectory scratch_;
};

class WorkspaceForTarget : public Workspace, public ::testing::WithParamInterface<std::string> {
 public:
  static Words targetNames() {
    Words names;
    for (const Target* each : allTargets()) names.emplace_back(each->platform.name);
    return names;
  }

 protected:
  const Target& target() const { return *findTarget(GetParam()); }
  ProcessResult cc(const Words& arguments, std::string input = "") const {
    return tenon(Words{"cc", "--verify", "--target", GetParam()} + arguments, std::move(input));
  }
};

#define TENON_FOR_EACH_TARGET(Suite)                                                  \
  INSTANTIATE_TEST_SUITE_P(Targets, Suite, ::testing::ValuesIn(Suite::targetNames()), \
                           [](const auto& test) { return test.param; })

}  // namespace tenon::test
