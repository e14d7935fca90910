#include "tenon/ir/passes/drop_repeated_checks.h"

#include <gtest/gtest.h>

#include "tenon/ir/passes/passes.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

std::string withoutRepeatedChecks(const std::string& text) {
  Snippet snippet(text);
  Function function = snippet.function();
  dropRepeatedChecks(function, ControlFlow(function));
  return printFunction(function);
}

TEST(DropRepeatedChecks, SettlesOnlyWhatEveryPathHasTested) {
  const std::string printed = withoutRepeatedChecks(R"(function @f(%i: i32, %n: i32) -> i32 {
      %first = cmp ult %i, %n
      branch %first, below, above
    below:
      %opposite = cmp uge %i, %n
      branch %opposite, never, signed
    signed:
      %other = cmp slt %i, %n
      branch %other, never, join
    above:
      %opposite2 = cmp uge %i, %n
      branch %opposite2, join, never
    join:
      %again = cmp ult %i, %n
      branch %again, never, done
    never:
      return 1
    done:
      return 0
    })");
  std::string conditions;
  for (size_t at = 0; (at = printed.find("branch ", at)) != std::string::npos;) {
    conditions += printed[at += std::size("branch")];
  }
  EXPECT_EQ(conditions, "%f%t%") << printed;
}

}  // namespace
}  // namespace tenon::test
