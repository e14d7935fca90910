// Kinds of input that have broken other back ends, on every target.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/tests/targets/self_checking.h"

namespace tenon::test {
namespace {

class Traps : public SelfChecking {};

TEST_P(Traps, ArgumentsCrossToAndFromGcc) { expectOkWithGccOnEachSide("arguments.c"); }
TEST_P(Traps, FramesAreLaidOutAndDescribedRightly) { expectOkAtEachLevel("frames.c"); }
TEST_P(Traps, NoValueIsLostInAllocation) { expectOkAtEachLevel("allocation.c"); }

TEST_P(Traps, AFrameOverTwoGibibytesIsRefused) {
  const std::vector inputs{Input::fromText("huge.c", R"(
    void use(char*, char*);
    void f(void) { char a[1200000000], b[1200000000]; use(a, b); })")};
  EXPECT_THAT(
      [&] { compileInputs(inputs, verifying()); },
      testing::ThrowsMessage<Error>(testing::HasSubstr("the frame is larger than the limit")));
}

/// Over a megabyte of code lies inside a loop, and between a jump table, its cases and a constant.
TEST_P(Traps, BranchesTablesAndConstantsReachAcrossAMegabyte) {
  constexpr int kCases = 1100;
  constexpr int kStoresPerCase = 260;
  std::string cases;
  std::string bodies;
  for (int i = 0; i < kCases; ++i) {
    cases += fmt::format(", {}: case{}", i, i);
    bodies += fmt::format("case{}:\n", i);
    for (int store = 0; store < kStoresPerCase; ++store) bodies += "store volatile %cell + 4, %i\n";
    bodies += fmt::format("%sum = add %sum, {}\njump next\n", i * i);
  }
  const std::string text = fmt::format(R"(
    declare @printf(ptr, ...) -> i32
    function @main() -> i32 {{
      %cell = local 8
      %i: i32 = 0
      %sum: i32 = 0
      %real: f64 = 0.0
    top:
      %real = fadd %real, 0.123
      switch %i, next{}
    {}
    next:
      %i = add %i, 1
      %more = cmp slt %i, {}
      branch %more, top, done
    done:
      call @printf(@format, %sum, %real)
      return 0
    }}
    constant @format = "%d %.1f\n\0"
  )",
                                       cases, bodies, kCases);
  EXPECT_EQ(outputOf({Input::fromText("far.tn", text)}, verifying()), "443061850 135.3\n");
}

TENON_ON_EVERY_TARGET(Traps);

}  // namespace
}  // namespace tenon::test
