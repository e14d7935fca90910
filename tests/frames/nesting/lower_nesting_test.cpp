// Lowers nested programs and interprets the result, which also catches any use of a dead frame.
#include "tenon/frames/nesting/lower_nesting.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/ir/verifier.h"
#include "tenon/tests/support/nested_program.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

using enum NestingStrategy;
using testing::HasSubstr;

constexpr std::array kStrategies{Auto, StaticLink, Display, Lift, Closure};

class Lowered : public Snippet {
 public:
  Lowered(std::string_view text, NestingStrategy strategy, unsigned pointerBits = 64)
      : Snippet(text, pointerBits) {
    lowerNesting(module, {strategy, pointerBits == 64 ? 6U : 4U});
    for (const Definition& definition : module.functions) verify(module.bodyOf(definition));
  }
  size_t parametersOf(std::string_view name) {
    return function(name).signature().parameters.size();
  }
  unsigned nonLocalAccessesIn(std::string_view name) {
    const Function body = function(name);
    return std::ranges::count_if(body.instructions, [](const Instruction& each) {
      return each.block && (each.is(Opcode::Load) || each.is(Opcode::Store)) &&
             each.access().isNonLocal;
    });
  }
  bool allocates() const { return static_cast<bool>(module.find(kClosureAllocator)); }
};

std::string refusalOf(std::string_view text, NestingStrategy strategy) {
  try {
    const Lowered lowered(text, strategy);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// `inner` counts in a variable of `parent`, which makes it the value %f and then runs `use`.
std::string withValue(const std::string& use, const std::string& others = "",
                      const std::string& promise = "") {
  return fmt::format(R"({}
    internal function @parent(%n: i32) -> ptr {{
      function @inner() {{
        outer %n
        %n = add %n, 1
        return
      }}
      %f = closure {} @inner
      {}
    }})",
                     others, promise, use);
}

TEST(Nesting, RandomProgramsMeanTheSameUnderEveryStrategy) {
  for (uint32_t seed = 0; seed < 8; ++seed) {
    const bool escapes = seed % 2 != 0;
    const unsigned pointerBits = seed % 4 < 2 ? 64 : 32;
    const std::string text = randomNestedProgram(seed, 2, escapes);
    const std::string expected = interpretedOutput(Snippet(text, pointerBits).module);
    for (const NestingStrategy strategy : kStrategies) {
      const bool mayRefuse = escapes && strategy != Auto && strategy != Closure;
      if (mayRefuse && !refusalOf(text, strategy).empty()) continue;
      EXPECT_EQ(interpretedOutput(Lowered(text, strategy, pointerBits).module), expected)
          << "seed " << seed << ", " << kNestingStrategyNames[static_cast<size_t>(strategy)];
    }
  }
}

TEST(Nesting, NamesTheFunctionThatOutlivesItsParentAndWhy) {
  const std::string keeps = "declare @keep(ptr)\ndata @slot = null";
  for (const auto& [use, reason] : std::vector<std::pair<std::string, std::string>>{
           {"return %f", "is returned as a value by 'parent'"},
           {"store @slot, %f\nreturn null", "is stored as a value by 'parent'"},
           {"call @keep(%f)\nreturn null", "is passed as a value by 'parent' to code that may"},
           {"%g = xor %f, 1\nreturn null", "is a value that 'parent' computes with"},
           {"tailcall closure %f()", "is a value in a guaranteed tail call by 'parent'"},
           {"%k: ptr = load @slot\ncall closure %k(%f)\nreturn null", "is passed as a value"},
       }) {
    for (const NestingStrategy strategy : {StaticLink, Display, Lift}) {
      const std::string refusal = refusalOf(withValue(use, keeps), strategy);
      EXPECT_THAT(refusal, HasSubstr("test.tn:4:16: error: in function 'inner': --nesting "));
      EXPECT_THAT(refusal, HasSubstr(reason));
      EXPECT_THAT(refusal, HasSubstr("variable 'n' of 'parent'"));
    }
    EXPECT_TRUE(Lowered(withValue(use, keeps), Auto).allocates());
  }
}

TEST(Nesting, FollowsAValueIntoTheFunctionsThatGetIt) {
  const std::string callees = R"(
    internal function @calls(%f: ptr) { call closure %f()
      return }
    internal function @gives(%f: ptr) -> ptr { return %f }
    function @visible(%f: ptr) { return }
    weak function @replaceable(%f: ptr) { return })";
  const auto allocates = [&](const std::string& use) {
    return Lowered(withValue(use + "\nreturn null", callees), Auto).allocates();
  };
  EXPECT_FALSE(allocates("call @calls(%f)"));
  EXPECT_FALSE(allocates("%c = closure @calls\ncall closure %c(%f)"));
  EXPECT_TRUE(allocates("call @gives(%f)"));
  EXPECT_TRUE(allocates("%c = closure @gives\ncall closure %c(%f) -> ptr"));
  EXPECT_TRUE(allocates("call @replaceable(%f)"));
  EXPECT_TRUE(allocates("call @visible(%f)"));
}

TEST(Nesting, TrustsThePromiseThatAValueOnlyGoesDownward) {
  const std::string text =
      withValue("call @keep(%f)\nreturn null", "declare @keep(ptr)", "downward");
  EXPECT_FALSE(Lowered(text, Auto).allocates());
  EXPECT_EQ(refusalOf(text, StaticLink), "");
}

TEST(Nesting, ATailCallOfAChildOutlivesTheParentsFrame) {
  const std::string text = R"(
    function @parent(%n: i32, %m: i32) -> i32 {
      function @child() -> i32 {
        outer %n
        %n = add %n, %m
        return %n
      }
      tailcall @child()
    })";
  EXPECT_THAT(refusalOf(text, StaticLink), HasSubstr("is the callee of a guaranteed tail call"));
  EXPECT_TRUE(Lowered(text, Auto).allocates());
}

constexpr const char* kMixture = R"(
  function @parent(%read: i32, %written: i32) {}{{
    %fixed: i32 = 7
    function @closed() -> i32 {{ return 1 }}
    function @constant() -> i32 {{ return %fixed }}
    function @reads() -> i32 {{ return %read }}
    function @writes() {{
      outer %written
      %written = 0
      return
    }}
    call @closed()
    call @constant()
    call @reads()
    %read = add %read, 1
    call @reads()
    call @writes()
    return
  }})";

TEST(Nesting, AutoPassesOnlyWhatEachFunctionNeeds) {
  Lowered lowered(fmt::format(kMixture, ""), Auto);
  EXPECT_EQ(lowered.parametersOf("closed"), 0);
  EXPECT_EQ(lowered.parametersOf("constant"), 0);
  EXPECT_EQ(lowered.function("reads").liftedParameters, 1);
  EXPECT_EQ(lowered.nonLocalAccessesIn("reads"), 0);
  EXPECT_EQ(lowered.parametersOf("writes"), 1);
  EXPECT_EQ(lowered.nonLocalAccessesIn("writes"), 1);
  const Function parent = lowered.function("parent");
  const auto record = std::ranges::find_if(parent.locals, &Local::isCaptured);
  ASSERT_NE(record, parent.locals.end());
  EXPECT_EQ(parent.nameOf(LocalId(record - parent.locals.begin())), "written");
}

TEST(Nesting, AutoGivesFixedAddressesToTheVariablesOfAFunctionThatRunsOnce) {
  Lowered lowered(fmt::format(kMixture, "once "), Auto);
  EXPECT_EQ(lowered.parametersOf("reads"), 0);
  EXPECT_EQ(lowered.parametersOf("writes"), 0);
  EXPECT_EQ(lowered.module.data.size(), 2);
}

TEST(Nesting, AValueSeesAssignmentsThatFollowItsMaking) {
  const std::string text = R"(
    declare @printf(ptr, ...) -> i32
    constant @format = "%d \0"
    function @main() {
      %i: i32 = 0
      function @show() {
        call @printf(@format, %i)
        return
      }
      %f = closure @show
    loop:
      %i = add %i, 1
      call closure %f()
      %more = cmp slt %i, 3
      branch %more, loop, done
    done:
      return
    })";
  for (const NestingStrategy strategy : kStrategies) {
    EXPECT_EQ(interpretedOutput(Lowered(text, strategy).module), "1 2 3 ");
  }
}

TEST(Nesting, TheDisplayRefusesGuaranteedTailCallsOfValues) {
  const std::string jumps = "internal function @jumps(%f: ptr) { tailcall closure %f() }";
  EXPECT_THAT(refusalOf(withValue("call @jumps(%f)\nreturn null", jumps), Display),
              HasSubstr("must restore the display"));
  EXPECT_EQ(refusalOf(withValue("call @jumps(%f)\nreturn null", jumps), StaticLink), "");
}

TEST(Nesting, ReferencesReachTheHeapOnlyInCollectedClosures) {
  const std::string text = R"(
    function @parent(%object: ref, %n: i32) -> ref {
      function @child() -> ref {
        %m = add %n, 1
        return %object
      }
      %got = call @child()
      return %got
    })";
  EXPECT_THAT(refusalOf(text, Closure), HasSubstr("no 'collected closures'"));
  Lowered collected("collected closures\n" + text, Closure);
  EXPECT_THAT(printFunction(collected.function("parent")),
              HasSubstr("call @tenon_allocate_closure(i64 16, i64 8, i64 1) -> ref"));
}

}  // namespace
}  // namespace tenon::test
