// Functions large enough to exhaust the allocator's budgets still compute the right result.
#include <fmt/core.h>

#include "tenon/tests/targets/every_target.h"

namespace tenon::test {
namespace {

class HugeFunction : public OnTarget {};

TEST_P(HugeFunction, KeepsMoreLongLivedValuesThanLivenessAndTheFirstScanFollow) {
  constexpr unsigned kValues = 1200;
  constexpr unsigned kTrips = 3;
  std::string text = "function @f(%trips: i32) -> i32 {\n";
  for (unsigned i = 0; i < kValues; ++i) text += fmt::format("%v{0}: i32 = opaque {0}\n", i);
  text += "%sum: i32 = 0\n";
  unsigned sum = 0;
  // Every other cycle has a second entry, and so is no natural loop.
  for (unsigned i = 0; i < kValues; ++i) {
    text += fmt::format(R"(%left = %trips
        %skips = cmp eq %sum, -1
        branch %skips, {1}{0}, loop{0}
      loop{0}:
        %sum = add %sum, %v{0}
        %left = sub %left, 1
        jump test{0}
      test{0}:
        %more = cmp ne %left, 0
        branch %more, loop{0}, after{0}
      after{0}:
      )",
                        i, i % 2 == 0 ? "test" : "after");
    sum += kTrips * i;
  }
  text += fmt::format(R"(return %sum
    }}
    function @main() -> i32 {{
      %got = call @f({})
      %wrong = cmp ne %got, {}
      %status: i32 = zext %wrong
      return %status
    }})",
                      kTrips, sum);
  BuildOptions options = verifying();
  options.verifies = false;  // The checker is exact, and so takes quadratic time here.
  EXPECT_EQ(outputOf({Input::fromText("huge.tn", text)}, options), "");
}

TENON_ON_EVERY_TARGET(HugeFunction);

}  // namespace
}  // namespace tenon::test
