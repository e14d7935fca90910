// A fixture whose tests run once for each target.
#pragma once

#include <gtest/gtest.h>

#include "tenon/toolchain/build.h"

namespace tenon::test {

class OnTarget : public testing::TestWithParam<const Target*> {
 protected:
  static const Target& target() { return *GetParam(); }
  static BuildOptions verifying(unsigned optimizationLevel = 2) {
    BuildOptions options;
    options.target = &target();
    options.optimizationLevel = optimizationLevel;
    options.verifies = true;
    return options;
  }
  /// What the program prints; followed, if it fails, by how it ended.
  static std::string outputOf(const std::vector<Input>& inputs, const BuildOptions& options) {
    const ProcessResult result = buildAndRun(inputs, options);
    return result.succeeded() ? result.output
                              : result.output + result.errors + result.describeEnd();
  }
};

}  // namespace tenon::test

#define TENON_ON_EVERY_TARGET(Suite)                                          \
  INSTANTIATE_TEST_SUITE_P(                                                   \
      On, Suite, testing::ValuesIn(allTargets().begin(), allTargets().end()), \
      [](const auto& info) { return std::string(info.param->platform.name); })
