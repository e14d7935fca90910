#include "tenon/ir/fold.h"

#include <gtest/gtest.h>

#include <string>

#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

/// Lines that leave `%r` of `type`, and what they fold to. A ';' ends a line.
struct Rule {
  const char* name;
  const char* type;
  const char* before;
  const char* after;
};

std::string functionOf(const char* type, std::string body) {
  std::replace(body.begin(), body.end(), ';', '\n');
  if (!body.contains("return")) body += "\nreturn %r";
  return std::string("data @g = zero 64\n") +
         "function @f(%x: i32, %y: i32, %b: i8, %c: i1, %d: i1, %p: ptr, %f: f64) -> " + type +
         " {\n" + body + "\n}";
}

constexpr Rule kRules[] = {
    {"ConstantsWrap", "i8", "%r: i8 = mul 100, 3", "return 44"},
    {"ConstantGoesRight", "i32", "%r = and 6, %x", "%r = and %x, 6"},
    {"SubtractionBecomesAddition", "i32", "%t = sub %x, 3; %r = add %t, 10", "%r = add %x, 7"},
    {"AdditionCancels", "i32", "%t = add %x, %y; %r = sub %t, %y", "return %x"},
    {"PowerOfTwoMultiplies", "i32", "%t = mul %x, 4; %r = shl %t, 1", "%r = shl %x, 3"},
    {"PowerOfTwoRemainder", "i32", "%r = urem %x, 16", "%r = and %x, 15"},
    {"RedundantMaskGoes", "i32", "%t = lshr %x, 24; %r = and %t, 255", "%r = lshr %x, 24"},
    {"ExtensionsJoin", "i64", "%t: i32 = zext %b; %r: i64 = sext %t", "%r: i64 = zext %b"},
    {"TruncationUndoesExtension", "i8", "%t: i64 = sext %b; %r: i8 = trunc %t", "return %b"},
    {"CompareLooksThroughExtension", "i1", "%t: i32 = zext %b; %r = cmp slt %t, 200",
     "%r = cmp ult %b, 200"},
    {"CompareOutOfRangeIsKnown", "i1", "%t: i32 = zext %b; %r = cmp eq %t, 256", "return false"},
    {"ComparePrefersZero", "i1", "%r = cmp slt -1, %x", "%r = cmp sge %x, 0"},
    {"NegationEntersCompare", "i1", "%t = cmp ult %x, %y; %r = xor %t, true",
     "%r = cmp uge %x, %y"},
    {"BooleanAdditionIsXor", "i1", "%r = add %c, %d", "%r = xor %c, %d"},
    {"BooleanSurvivesWidening", "i1", "%t: i32 = zext %c; %r = cmp ne %t, 0", "return %c"},
    {"BooleanSelectIsAnd", "i1", "%r = select %c, %d, false", "%r = and %c, %d"},
    {"SelectOfOneAndZeroExtends", "i32", "%r: i32 = select %c, 1, 0", "%r: i32 = zext %c"},
    {"OffsetEntersLoad", "i32", "%t = add %p, 8; %r: i32 = load %t + 4", "%r: i32 = load %p + 12"},
    {"OffsetEntersAddress", "ptr", "%r = add @g, 8", "return @g + 8"},
    {"FloatsFold", "f64", "%r: f64 = fmul 1.5, 4.0", "return 6.0"},
    {"AtomicKeepsItsAddress", "i32", "%t = add %p, 8; %r: i32 = load acquire %t", nullptr},
    {"DivisionByZeroStays", "i32", "%r: i32 = udiv 1, 0", nullptr},
    {"OverflowingDivisionStays", "i8", "%r: i8 = sdiv -128, -1", nullptr},
    {"AddingFloatZeroStays", "f64", "%r = fadd %f, 0.0", nullptr},
    {"NanIsLeftToTheTarget", "f64", "%r: f64 = fsub inf, inf", nullptr},
};

class Fold : public testing::TestWithParam<Rule> {};

TEST_P(Fold, GivesTheCanonicalForm) {
  const Rule& rule = GetParam();
  test::Snippet snippet(functionOf(rule.type, rule.before));
  Function function = snippet.function();
  numberValues(function, ControlFlow(function));
  removeDeadCode(function);
  verify(function);
  EXPECT_EQ(printFunction(function),
            test::canonicalFunction(functionOf(rule.type, rule.after ? rule.after : rule.before)));
}

INSTANTIATE_TEST_SUITE_P(Rules, Fold, testing::ValuesIn(kRules),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace tenon
