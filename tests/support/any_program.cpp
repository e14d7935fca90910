#include "tenon/tests/support/any_program.h"

#include <gtest/gtest.h>

#include <sstream>

namespace tenon::test {

rc::Gen<RandomProgram> anyProgram(const ProgramOptions& options) {
  const auto upTo = [](unsigned limit) {
    return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, limit + 1));
  };
  return rc::gen::exec([=] {
    const unsigned seed = *rc::gen::noShrink(upTo(UINT32_MAX - 1));
    ProgramOptions smaller = options;
    smaller.size = *upTo(options.size);
    smaller.liveValues = *upTo(options.liveValues);
    return randomProgram(seed, smaller);
  });
}

void checkPrograms(unsigned count, const ProgramOptions& options,
                   const std::function<void(const RandomProgram&)>& property) {
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = static_cast<int>(count);
  const auto result = rc::detail::checkTestable([&] { property(*anyProgram(options)); },
                                                rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << report.str();
}

void showValue(const RandomProgram& program, std::ostream& out) { out << program.text; }

}  // namespace tenon::test
