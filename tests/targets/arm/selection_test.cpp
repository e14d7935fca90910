// Checks that common idioms become ARM's own instructions for them.
#include <gtest/gtest.h>

#include <algorithm>
#include <sstream>
#include <string>

#include "tenon/pipeline/pipeline.h"
#include "tenon/targets/arm/target.h"
#include "tenon/tests/support/snippet.h"
#include "tenon/tests/targets/own_target.h"

namespace tenon::arm {
namespace {

struct Idiom {
  std::string name;
  std::string signature;
  std::string body;  ///< With semicolons for line ends.
  std::string mnemonics;
};

std::string mnemonicsOf(const Idiom& idiom) {
  std::string text = "declare @g()\ninternal data @v = i32 0, 0\nfunction @f" + idiom.signature +
                     " {\n" + idiom.body + "\n}\n";
  std::replace(text.begin(), text.end(), ';', '\n');
  test::Snippet snippet(text, 32);
  std::istringstream assembly(
      compile(snippet.module, {.target = &target(), .emit = Emit::Assembly, .verifies = true})
          .output);
  std::string mnemonics;
  for (std::string line; std::getline(assembly, line);) {
    if (!line.starts_with('\t') || line.starts_with("\t.")) continue;
    mnemonics += (mnemonics.empty() ? "" : " ") + line.substr(1, line.find(' ') - 1);
  }
  return mnemonics;
}

const char* const kWords = "(%a: i32, %b: i32, %c: i32) -> i32";
const char* const kPairs = "(%a: i64, %b: i64) -> i64";
const char* const kFloats = "(%a: f64, %b: f64, %c: f64) -> f64";

const std::vector<Idiom> kIdioms{
    {"NegatedImmediate", kWords, "%x = add %a, -4096; return %x", "sub bx"},
    {"InvertedImmediate", kWords, "%x = and %a, -256; return %x", "bic bx"},
    {"ShiftedOperand", kWords, "%s = lshr %a, 3; %x = sub %s, %b; return %x", "rsb bx"},
    {"MultiplySubtract", kWords, "%p = mul %a, %b; %x = sub %c, %p; return %x", "mls bx"},
    {"ProductOfHalves", kWords,
     "%t = ashr %a, 16; %h: i16 = trunc %b; %s: i32 = sext %h; %p = mul %s, %t; %x = add %c, %p; "
     "return %x",
     "smlatb bx"},
    {"ShiftBesideAWideConstant", kWords, "%s = lshr %a, 5; %x = and %s, 0x7F8; return %x",
     "movw and bx"},
    {"SwappedHalf", kWords, "%h: i16 = load %a; %s = bswap %h; %x: i32 = sext %s; return %x",
     "ldrh revsh bx"},
    {"LoadForAConversion", "(%p: ptr) -> f32", "%i: i32 = load %p; %x: f32 = sitofp %i; return %x",
     "vldr vcvt.f32.s32 bx"},
    {"ProductByShift", kWords, "%x = mul %a, 7; return %x", "rsb bx"},
    {"ExtendAndAdd", kWords, "%m = and %b, 65535; %x = add %a, %m; return %x", "uxtah bx"},
    {"FieldExtraction", kWords, "%s = lshr %a, 7; %x = and %s, 31; return %x", "ubfx bx"},
    {"FieldClearing", kWords, "%x = and %a, 0xFF0000FF; return %x", "bfc bx"},
    {"ScaledIndex", kWords, "%s = shl %b, 2; %p = add %a, %s; %x: i32 = load %p; return %x",
     "ldr bx"},
    {"SignedLoad", kWords, "%h: i16 = load %a; %x: i32 = sext %h; return %x", "ldrsh bx"},
    {"LoadFromThePc", kWords, "%x: i32 = load volatile @v + 4; return %x", "movw movt ldr bx"},
    {"PostIndex", kWords, "store %a, %b; %x = add %a, 4; return %x", "str bx"},
    {"TwoWordsAtOnce", kWords, "store %a, %b; store %a + 4, %c; return %a", "stm bx"},
    {"ConditionalArithmetic", kWords,
     "%t = cmp slt %b, %c; %s = add %a, 9; %x = select %t, %s, %a; return %x", "cmp addlt bx"},
    {"FlagsFromArithmetic", kWords,
     "%s = sub %a, %b; %t = cmp slt %s, 0; %x = select %t, %c, %s; return %x", "subs movmi bx"},
    {"Saturation", kWords,
     "%t = cmp sgt %a, 0; %m = select %t, %a, 0; %u = cmp ult %m, 255; %x = select %u, %m, 255; "
     "return %x",
     "usat bx"},
    {"PredicatedStore", kWords,
     "%t = cmp eq %b, 1; branch %t, yes, no; yes:; store %a, %c; no:; %x = add %a, %b; return %x",
     "cmp streq add bx"},
    {"ReturnByPop", kWords, "call @g(); return 1", "push bl mov pop"},
    {"NoTailCallFromUnderAVaList", "(%list: ptr, %b: i32, %c: i32, ...)",
     "vastart %list; call maytail @g(); return", "sub str str add str bl ldr add bx"},
    {"WideSum", kPairs, "%x = add %a, %b; return %x", "adds adc bx"},
    {"CarryThatTheNextCarryReads", kWords,
     "%low = add %a, 2; %t = cmp ult %low, %a; %carry: i32 = zext %t; %middle = add %b, %carry; "
     "%u = cmp ult %middle, %b; %next: i32 = zext %u; %both = mul %middle, %low; "
     "%high = add %both, %next; return %high",
     "add cmp mov movlo adds adc mul adds adc bx"},
    {"WideDifference", kPairs, "%x = sub %a, %b; return %x", "subs sbc bx"},
    {"WideProduct", "(%a: i32, %b: i32) -> i64",
     "%x: i64 = sext %a; %y: i64 = sext %b; %p = mul %x, %y; return %p", "smull bx"},
    {"WideOrder", kPairs, "%t = cmp slt %a, %b; %x: i64 = zext %t; return %x",
     "subs sbcs mov movlt mov bx"},
    {"FloatImmediate", kFloats, "%x = fmul %a, 1.5; return %x", "vmov.f64 vmul.f64 bx"},
    {"UnfusedMultiplyAdd", kFloats, "%x = fmuladd %b, %c, %a; return %x", "vmla.f64 bx"},
    {"MisalignedFloatAvoidsVfp", "(%p: ptr) -> f32", "%x: f32 = load %p align 2; return %x",
     "ldr vmov bx"},
    {"MisalignedWordsStayApart", kWords,
     "store %a, %b align 2; store %a + 4, %c align 2; return %a", "str str bx"},
    {"AcquiringLoad", kWords, "%x: i32 = load acquire %a; return %x", "ldr dmb bx"},
    {"SequentialStore", kWords, "store seqcst %a, %b; return %a", "dmb str dmb bx"},
};

class ArmSelection : public ::testing::TestWithParam<Idiom> {};

TEST_P(ArmSelection, Chooses) { EXPECT_EQ(mnemonicsOf(GetParam()), GetParam().mnemonics); }

INSTANTIATE_TEST_SUITE_P(Idioms, ArmSelection, ::testing::ValuesIn(kIdioms),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace tenon::arm
