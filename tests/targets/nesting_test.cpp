// Runs nested functions on every target, under every strategy.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/lab/counts/counts.h"
#include "tenon/tests/support/nested_program.h"
#include "tenon/tests/support/snippet.h"
#include "tenon/tests/targets/self_checking.h"

namespace tenon::test {
namespace {

using enum NestingStrategy;

class NestedFunctions : public SelfChecking {
 protected:
  static constexpr std::array kAll{Auto, StaticLink, Display, Lift, Closure};

  static BuildOptions under(NestingStrategy strategy) {
    BuildOptions options = verifying();
    options.nesting = strategy;
    return options;
  }
  static Input example(const std::string& name) {
    return Input::fromFile(sourcePath("examples/" + name));
  }
};

TEST_P(NestedFunctions, ManOrBoyGivesMinus67) {
  for (const NestingStrategy strategy : kAll) {
    EXPECT_EQ(outputOf({example("man_or_boy.tn")}, under(strategy)), "-67\n");
  }
}

TEST_P(NestedFunctions, AReturnedClosureOutlivesItsParent) {
  for (const NestingStrategy strategy : {Auto, Closure}) {
    EXPECT_EQ(outputOf({example("counters.tn")}, under(strategy)), "1 110 2 120\n");
  }
}

TEST_P(NestedFunctions, RandomProgramsAgreeWithTheInterpreter) {
  for (const bool escapes : {false, true}) {
    const std::string text = randomNestedProgram(100, 3, escapes);
    const std::string expected = interpretedOutput(Snippet(text).module);
    for (const NestingStrategy strategy : kAll) {
      if (escapes && strategy != Auto && strategy != Closure) continue;
      BuildOptions options = under(strategy);
      options.convention = strategy == Auto || strategy == Lift ? "per-function" : "auto";
      options.isWholeProgram = options.hasStaticLocals = !escapes;
      EXPECT_EQ(outputOf({Input::fromText("random.tn", text)}, options), expected);
    }
  }
}

TEST_P(NestedFunctions, ValuesTakeStructsAndMakeGuaranteedTailCalls) {
  for (const NestingStrategy strategy : {Auto, Closure}) {
    EXPECT_EQ(outputOf({program("function_values.tn")}, under(strategy)), "5000003 4.5 1\n");
  }
}

TEST_P(NestedFunctions, TheDisplaySurvivesThreadsAndLongjmp) {
  EXPECT_EQ(outputOf({program("display.tn")}, under(Display)), "ok\n");
}

TEST_P(NestedFunctions, ClosuresFollowAMovingCollector) {
  BuildOptions options = verifying();
  options.clangFlags = {"-I" + sourcePath("frames")};
  const Input runtime = translateInput(example("collector/runtime.c"), options);
  for (const NestingStrategy strategy : {Auto, Closure}) {
    EXPECT_EQ(outputOf({example("collector/closures.tn"), runtime}, under(strategy)), "5050 165\n");
  }
}

/// Ten calls of `inner`, which reads a variable two levels up and changes one that is one level up.
TEST_P(NestedFunctions, CostsAreCountedExactly) {
  const Input input = Input::fromText("test.tn", R"(
    function @main(%argc: i32) -> i32 {
      function @middle() -> i32 {
        %sum: i32 = 0
        function @inner() {
          outer %sum
          %thrice = mul %sum, 3
          %sum = add %thrice, %argc
          return
        }
      loop:
        call @inner()
        %more = cmp slt %sum, 29_524
        branch %more, loop, done
      done:
        return 0
      }
      %status = call @middle()
      return %status
    })");
  const auto costsOf = [&](NestingStrategy strategy) {
    BuildOptions options = under(strategy);
    options.convention = "platform";
    const Totals totals = CountedProgram({&input, 1}, options).run({}, {}).counts.totals;
    return std::array{totals.nonlocalAccess, totals.liftedArguments, totals.closureAllocations};
  };
  using testing::ElementsAre;
  EXPECT_THAT(costsOf(StaticLink), ElementsAre(1 + 10 * 4, 0, 0));
  EXPECT_THAT(costsOf(Display), ElementsAre(2 * 3 + 10 * 5, 0, 0));
  EXPECT_THAT(costsOf(Lift), ElementsAre(10 * 2, 1 + 10 * 2, 0));
  EXPECT_THAT(costsOf(Closure), ElementsAre(3 + 10 * 5, 0, 2));
  EXPECT_THAT(costsOf(Auto), ElementsAre(10 * 2, 1 + 10, 0));
}

TENON_ON_EVERY_TARGET(NestedFunctions);

}  // namespace
}  // namespace tenon::test
