// Each pass on small functions, before and after.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/ir/passes/count_uses.h"
#include "tenon/tests/ir/passes/model_targets.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

void number(Function& function) { numberValues(function, ControlFlow(function)); }
void tidy(Function& function) { tidyControlFlow(function); }
void prune(Function& function) { removeDeadCode(function); }

template <const test::ModelTarget& Target>
void sink(Function& function) {
  UseCounts uses = removeDeadCode(function);
  sinkValues(function, ControlFlow(function), Target, uses);
  EXPECT_TRUE(std::ranges::equal(uses, countUses(function)));
}

template <const test::ModelTarget& Target>
void improveLoops(Function& function) {
  UseCounts uses = removeDeadCode(function);
  optimizeLoops(function, ControlFlow(function), Target, uses);
  EXPECT_TRUE(std::ranges::equal(uses, countUses(function)));
}

void combine(Function& function) {
  UseCounts uses = removeDeadCode(function);
  combineInstructions(function, test::kBaseOnly, uses);
  EXPECT_TRUE(std::ranges::equal(uses, countUses(function)));
}

/// A ';' ends a line. With no `after`, the pass must change nothing.
struct Example {
  const char* name;
  void (*pass)(Function&);
  const char* before;
  const char* after = nullptr;
};

std::string functionOf(std::string body) {
  std::replace(body.begin(), body.end(), ';', '\n');
  return "declare @use(i64)\n"
         "function @f(%x: i64, %y: i64, %p: ptr, %c: i1) -> i64 {\n" +
         body + "\n}";
}

/// Leaves out edge weights, which most passes guess.
std::string textOf(Function function) {
  for (const BlockId block : function.blocks.ids()) {
    for (Edge& edge : function.edges(block)) edge.weight = 0;
  }
  return printFunction(function);
}

constexpr Example kExamples[] = {
    {"PromotionPlacesAPhi", promoteLocals,
     R"(%v = local 8 align 8; store %v, %x; branch %c, set, end
        set:; store %v, %y; jump end
        end:; %r: i64 = load %v; return %r)",
     R"(%v = local 0 align 1; start:; branch %c, set, end
        set:; jump end
        end:; %r: i64 = phi start: %x, set: %y; return %r)"},
    {"PromotionPlacesNoPhiForADeadVariable", promoteLocals,
     R"(%v = local 8 align 8; store %v, %x; branch %c, set, end
        set:; store %v, %y; jump end
        end:; return 0)",
     "%v = local 0 align 1; branch %c, set, end; set:; jump end; end:; return 0"},
    {"PromotionSplitsFields", promoteLocals,
     "%v = local 16 align 8; store %v, %x; store %v + 8, %y; %r: i64 = load %v + 8; return %r",
     "%v = local 0 align 1; return %y"},
    {"PromotionLeavesOverlappingAccesses", promoteLocals,
     "%v = local 8 align 8; store %v, %x; store %v + 1, i8 0; %r: i64 = load %v; return %r"},
    {"PromotionLeavesAnEscapedLocal", promoteLocals,
     "%v = local 8 align 8; store %v, %x; store %p, %v; %r: i64 = load %v; return %r"},
    {"PromotionLeavesVolatileAccesses", promoteLocals,
     "%v = local 8 align 8; store volatile %v, %x; %r: i64 = load %v; return %r"},
    {"PromotionLeavesFunctionsThatReturnTwice", promoteLocals,
     R"(%v = local 8 align 8; store %v, %x; call returnstwice @use(%y)
        %r: i64 = load %v; return %r)"},

    {"DenseSwitchBecomesATable", lowerSwitches,
     R"(switch %x, other, 10: a, 11: b, 13: d, 14: e
        a:; return 1; b:; return 2; d:; return 3; e:; return 4; other:; return 0)",
     R"(%i = add %x, -10; %in = cmp ule %i, 4; branch %in, table, other
        a:; return 1; b:; return 2; d:; return 3; e:; return 4; other:; return 0
        table:; jumptable %i, a, b, other, d, e)"},
    {"ExhaustiveSwitchChecksNoRange", lowerSwitches,
     R"(switch %x, other, 0: a, 1: b, 2: d, 3: e
        a:; return 1; b:; return 2; d:; return 3; e:; return 4; other:; unreachable)",
     R"(jumptable %x, a, b, d, e
        a:; return 1; b:; return 2; d:; return 3; e:; return 4; other:; unreachable)"},
    {"SwitchWithOneTargetTestsABit", lowerSwitches,
     "switch %x, other, 1: a, 3: a, 5: a; a:; return 1; other:; return 0",
     R"(%in = cmp ule %x, 5; branch %in, test, other; a:; return 1; other:; return 0
        test:; %s: i64 = lshr 42, %x; %b = and %s, 1; %set = cmp ne %b, 0; branch %set, a, other)"},
    {"SwitchTriesItsHeaviestCaseFirst", lowerSwitches,
     R"(switch %x, other weight 1, 1: a weight 1, 500: b weight 90
        a:; return 1; b:; return 2; other:; return 0)",
     R"(%isB = cmp eq %x, 500; branch %isB, b, next; a:; return 1; b:; return 2; other:; return 0
        next:; %isA = cmp eq %x, 1; branch %isA, a, other)"},

    {"TidyingFollowsConstantBranches", tidy,
     R"(start:; branch true, a, end; a:; jump end
        end:; %k: i1 = phi start: true, a: false; branch %k, yes, no
        yes:; return 1; no:; return 2)",
     "return 2"},
    {"TidyingSplitsAConjunction", tidy,
     R"(%d = cmp eq %x, %y; %both = and %c, %d; branch %both, yes, no
        yes:; return 1; no:; return 2)",
     R"(%d = cmp eq %x, %y; %dead = and %c, %d; branch %c, second, no
        yes:; return 1; no:; return 2; second:; branch %d, yes, no)"},
    {"TidyingAddsAPreheader", tidy,
     R"(start:; branch %c, loop, end
        loop:; %i: i64 = phi start: 0, loop: %x; branch %c, loop, end; end:; return 0)",
     R"(branch %c, before, end
        loop:; %i: i64 = phi before: 0, loop: %x; branch %c, loop, end; end:; return 0
        before:; jump loop)"},

    {"ATailCallGetsItsOwnReturn", duplicateReturns,
     R"(start:; branch %c, a, end; a:; %v = call maytail @f(%y, %x, %p, %c); jump end
        end:; %r: i64 = phi start: 0, a: %v; return %r)",
     R"(start:; branch %c, a, end; a:; %v = call maytail @f(%y, %x, %p, %c); return %v
        end:; %r: i64 = phi start: 0; return %r)"},

    {"CombiningLoadsBigEndianBytesAtOnce", combine,
     R"(%a: i8 = load %p; %b: i8 = load %p + 1; %high: i64 = zext %a; %low: i64 = zext %b
        %s = shl %high, 8; %r = or %s, %low; return %r)",
     "%w: i16 = load %p align 1; %v = bswap %w; %r: i64 = zext %v; return %r"},
    {"CombiningStoresTheBytesOfAValueAtOnce", combine,
     R"(%a: i8 = trunc %x; store %p, %a; %s = lshr %x, 8; %b: i8 = trunc %s; store %p + 1, %b
        return 0)",
     "%w: i16 = trunc %x; store %p, %w align 1; return 0"},
    {"CombiningStoresConstantsAtOnce", combine, "store %p + 4, i32 0; store %p, i32 5; return 0",
     "store %p, i64 5 align 4; return 0"},
    {"CombiningSplitsASelection", combine,
     "%a = cmp eq %x, 1; %b = cmp eq %y, 2; %o = or %a, %b; %r = select %o, %x, %y; return %r",
     R"(%a = cmp eq %x, 1; %b = cmp eq %y, 2; %i = select %b, %x, %y; %r = select %a, %x, %i
        return %r)"},

    {"NumberingSharesAProductAcrossACall", number,
     "%a = mul %x, %y; call @use(%a); %b = mul %y, %x; return %b",
     "%a = mul %x, %y; call @use(%a); return %a"},
    {"NumberingRecomputesASumAfterACall", number,
     "%a = add %x, %y; call @use(%a); %b = add %x, %y; return %b"},
    {"NumberingSharesNothingBetweenSiblings", number,
     "branch %c, a, b; a:; %m = mul %x, %y; return %m; b:; %n = mul %x, %y; return %n"},
    {"NumberingForwardsAStore", number, "store %p, %x; %r: i64 = load %p; return %r",
     "store %p, %x; return %x"},
    {"NumberingForwardsNothingPastAWrite", number,
     "store %p, %x; store %y, i8 0; %r: i64 = load %p; return %r"},

    {"ADeadCycleGoes", prune,
     R"(start:; jump loop
        loop:; %i: i64 = phi start: 0, loop: %j; %j = add %i, 1; %v: i8 = load volatile %p
        branch %c, loop, end; end:; return 0)",
     "jump loop; loop:; %v: i8 = load volatile %p; branch %c, loop, end; end:; return 0"},

    {"SinkingCopiesACompareToEachTest", sink<test::kBaseOnly>,
     R"(%k = cmp eq %x, %y; branch %k, a, b; a:; return 0
        b:; %r = select %k, %x, %y; return %r)",
     R"(%k = cmp eq %x, %y; branch %k, a, b; a:; return 0
        b:; %l = cmp eq %x, %y; %r = select %l, %x, %y; return %r)"},
    {"SinkingMovesWorkOffOtherPaths", sink<test::kBaseOnly>,
     "%v: i64 = load %p; %m = mul %v, %y; branch %c, a, b; a:; return %m; b:; return 0",
     "branch %c, a, b; a:; %v: i64 = load %p; %m = mul %v, %y; return %m; b:; return 0"},
    {"SinkingKeepsALoadBeforeAWrite", sink<test::kBaseOnly>,
     "%v: i64 = load %p; store %x, %y; branch %c, a, b; a:; return %v; b:; return 0"},
    {"SinkingCrossesNoSetjmp", sink<test::kBaseOnly>,
     R"(%d = add %x, %y; call returnstwice @use(0); branch %c, used, end
        used:; return %d
        end:; return %x)"},
    {"SinkingEntersNoLoop", sink<test::kBaseOnly>,
     "%m = mul %x, %y; jump loop; loop:; store %p, %m; branch %c, loop, end; end:; return 0"},
    {"SinkingCopiesAnAddressToItsAccesses", sink<test::kIndexAndOffset>,
     R"(%s = shl %x, 3; %a = add %p, %s; store %a, %y; branch %c, a, b
        a:; store %a + 8, %p; return %x; b:; return 0)",
     R"(%s = shl %x, 3; %a = add %p, %s; store %a, %y; branch %c, a, b
        a:; %t = shl %x, 3; %b = add %p, %t; store %b + 8, %p; return %x; b:; return 0)"},
    {"SinkingStepsAfterTheOldValuesLastUse", sink<test::kBaseOnly>,
     R"(start:; jump loop
        loop:; %q: ptr = phi start: %p, loop: %next; %next = add %q, 8; call @use(%q)
        call @use(%next); store %q, %x; branch %c, loop, end; end:; return 0)",
     R"(start:; jump loop
        loop:; %q: ptr = phi start: %p, loop: %next; call @use(%q); %next = add %q, 8
        call @use(%next); store %next - 8, %x; branch %c, loop, end; end:; return 0)"},

    {"AnInvariantLeavesItsLoopButADivisionStays", improveLoops<test::kBaseOnly>,
     R"(jump loop; loop:; %m = mul %x, %y; %d = udiv %m, %y; store %p, %d
        branch %c, loop, end; end:; return 0)",
     R"(%m = mul %x, %y; jump loop; loop:; %d = udiv %m, %y; store %p, %d
        branch %c, loop, end; end:; return 0)"},
    {"AProductBecomesAPointerAndTheCounterRunsDown", improveLoops<test::kIndexAndOffset>,
     R"(start:; jump loop
        loop:; %i: i64 = phi start: 0, loop: %j; %m = mul %i, 24; %a = add %p, %m
        store %a, %y; store %a + 8, %y; %j = add %i, 1; %k = cmp ne %j, %x; branch %k, loop, end
        end:; return 0)",
     R"(start:; jump loop
        loop:; %n: i64 = phi start: %x, loop: %left; %q: ptr = phi start: %p, loop: %next
        store %q, %y; store %q + 8, %y; %left = add %n, -1; %next = add %q, 24
        %k = cmp ne %left, 0; branch %k, loop, end
        end:; return 0)"},
    {"BasesAConstantApartShareAPointer", improveLoops<test::kIndexAndOffset>,
     R"(start:; %far = add %p, 8; jump loop
        loop:; %i: i64 = phi start: 0, loop: %j; %m = mul %i, 24; %a = add %p, %m; %b = add %far, %m
        store %a, %y; store %b, %y; %j = add %i, 1; %k = cmp ne %j, %x; branch %k, loop, end
        end:; return 0)",
     R"(start:; jump loop
        loop:; %n: i64 = phi start: %x, loop: %left; %q: ptr = phi start: %p, loop: %next
        store %q, %y; store %q + 8, %y; %left = add %n, -1; %next = add %q, 24
        %k = cmp ne %left, 0; branch %k, loop, end
        end:; return 0)"},
    {"AnIndexRisesToZero", improveLoops<test::kIndexAndOffset>,
     R"(start:; jump loop
        loop:; %i: i64 = phi start: 0, loop: %j; %odd = or %i, 1; %m = shl %odd, 3; %a = add %p, %m
        store %a, %y; %j = add %i, 2; %k = cmp ne %j, 100; branch %k, loop, end
        end:; return 0)",
     R"(start:; %base = add %p, 800; jump loop
        loop:; %i: i64 = phi start: -100, loop: %j; %m = shl %i, 3; %a = add %base, %m
        store %a + 8, %y; %j = add %i, 2; %k = cmp ne %j, 0; branch %k, loop, end
        end:; return 0)"},
};

class Passes : public testing::TestWithParam<Example> {};

TEST_P(Passes, GiveTheExpectedCode) {
  const Example& example = GetParam();
  test::Snippet before(functionOf(example.before));
  test::Snippet after(functionOf(example.after ? example.after : example.before));
  Function function = before.function();
  example.pass(function);
  verify(function);
  EXPECT_EQ(textOf(function), textOf(after.function()));
}

INSTANTIATE_TEST_SUITE_P(Examples, Passes, testing::ValuesIn(kExamples),
                         [](const auto& info) { return info.param.name; });

/// The greatest of `count` terms, which come either all before a store or each where it is needed.
std::string greatestOf(int count, std::string_view term, bool areTermsFirst) {
  std::string first;
  std::string rest = "store %p, %x; %m0 = mul %x, %y; %n = mul %y, %y; %m1 = smax %m0, %n;";
  for (int i = 2; i <= count; ++i) {
    (areTermsFirst ? first : rest) += fmt::format("%t{0}: i64 = {1} {0};", i, term);
    rest += fmt::format("%m{0} = smax %m{1}, %t{0};", i, i - 1);
  }
  return functionOf(first + rest + fmt::format("return %m{}", count));
}

void expectSinkingGives(const std::string& before, const std::string& after) {
  test::Snippet given(before);
  test::Snippet wanted(after);
  Function function = given.function();
  sink<test::kBaseOnly>(function);
  EXPECT_EQ(textOf(function), textOf(wanted.function()));
}

TEST(OrderByPressure, ComputesAWideTreeDepthFirst) {
  expectSinkingGives(greatestOf(100, "xor %x,", true), greatestOf(100, "xor %x,", false));
}

TEST(OrderByPressure, LeavesANarrowTreeAndLoadsAsTheyAre) {
  for (const std::string& text :
       {greatestOf(20, "xor %x,", true), greatestOf(100, "load %p +", true)})
    expectSinkingGives(text, text);
}

TEST(MergeIndirectJumps, KeepsTheResultOfAnInvokedCallFromItsPad) {
  test::Snippet snippet(functionOf(R"(%r: i64 = call %p() unwind pad
      %to: ptr = select %c, &result, &shared; goto %to, result, shared
      pad:; %e = landingpad cleanup; goto &shared, shared
      result:; return %r
      shared:; return 0)"));
  Function function = snippet.function();
  mergeIndirectJumps(function);
  EXPECT_EQ(test::countOpcode(function, Opcode::IndirectJump), 1);
  EXPECT_EQ(describeFault(function), std::nullopt);
}

/// The frequency of each block, in the order of the text.
Vector<float> frequenciesOf(const std::string& body) {
  test::Snippet snippet(functionOf(body));
  Function function = snippet.function();
  return ControlFlow(function).frequencies;
}

TEST(Frequencies, FollowGivenWeightsThroughNestedLoops) {
  const auto frequencies = frequenciesOf(R"(jump outer; outer:; jump inner
      inner:; branch %c, inner weight 3, latch weight 1
      latch:; branch %c, outer weight 9, end weight 1; end:; return 0)");
  const std::vector<float> expected{1, 10, 40, 10, 1};
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_FLOAT_EQ(frequencies[i], expected[i]) << i;
}

TEST(Frequencies, ThinkLittleOfPathsThatMustEndBadly) {
  const auto frequencies = frequenciesOf(R"(branch %c, a, end; a:; call @use(%x); jump b
      b:; unreachable; end:; return 0)");
  EXPECT_GT(frequencies[1], 0);
  EXPECT_LT(frequencies[1], 0.001);
}

TEST(Frequencies, StayFiniteInAnEndlessLoop) {
  EXPECT_FLOAT_EQ(frequenciesOf("jump loop; loop:; jump loop")[1], 4096);
}

TEST(Frequencies, SeeACycleWithTwoEntriesAsHot) {
  const auto frequencies =
      frequenciesOf("branch %c, a, b; a:; jump b; b:; branch %c, a, end; end:; return 0");
  EXPECT_GT(frequencies[1], 4);
  EXPECT_LE(frequencies[3], 1);
}

}  // namespace
}  // namespace tenon
