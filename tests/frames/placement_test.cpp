// A placement is written as its arguments, then "->" and its results. The pieces of one parameter
// are joined by colons: r2 and f1 are registers, f1.hi an upper half, [8] a stack slot, [8+24] a
// block of 24 bytes there, st the x87 stack, & the address of a copy, and ! a hidden piece.
#include "tenon/frames/placement.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tenon/tests/frames/model_conventions.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

constexpr std::string_view kTypes = R"(
struct Empty {}
struct Rgb { i8, i8, i8 }
struct Longs { i64, i64 }
struct Wide { i128 }
struct Raised align 16 { i32, i32, i32 }
union FloatsFirst { f80, f64, Longs }
union LongsFirst { Longs, f80, f64 }
struct Ints { i32, i32, i32 }
struct Mixed { f64, i64 }
struct IntAndFloat { i32, f32, f32 }
struct Floats { f32, f32, f32, f32 }
struct FiveFloats { [5 x f32] }
struct Doubles { f64, f64 }
struct Halves { f16, f16, f16 }
struct Extended { f80 }
struct Quad { f128 }
struct Big { [6 x i64] }
struct Straddling packed { i32, i64 }
struct Gapped { f32, f32 align 8 }
struct FloatAndByte { i8, [1 x f32] }
struct DoubleAndPointer { f64, ptr }
union LoneFloat { f32 }
union FloatOrFloats { f32, [2 x f32] }
union DoubleOrLong { f64, i64 }
union ExtendedOrDouble { f80, f64 }
union QuadOrLong { f128, i64 }
)";

std::string describe(const Piece& piece) {
  switch (piece.place) {
    case Piece::Place::Stack: return fmt::format("[{}]", piece.stackOffset);
    case Piece::Place::StackBlock: return fmt::format("[{}+{}]", piece.stackOffset, piece.bytes);
    case Piece::Place::FloatStack: return "st";
    default:
      return fmt::format("{}{}{}", piece.reg.isFloat() ? 'f' : 'r', piece.reg.number(),
                         piece.place == Piece::Place::UpperHalf ? ".hi" : "");
  }
}

std::string describe(std::span<const Piece> pieces) {
  std::string text;
  for (size_t i = 0; i < pieces.size(); ++i) {
    if (i > 0) text += pieces[i].parameter == pieces[i - 1].parameter ? ':' : ' ';
    if (pieces[i].parameter == Piece::kHidden) text += '!';
    if (pieces[i].isAddressOfCopy) text += '&';
    text += describe(pieces[i]);
  }
  return text;
}

Placement placementOf(const Convention& convention, std::string_view signature) {
  Snippet snippet(fmt::format("{}function @f{} {{\n unreachable\n}}\n", kTypes, signature),
                  8 * convention.wordBytes);
  Placement placement;
  place(snippet.function().signature(), convention, snippet.module, placement);
  return placement;
}

std::string placed(const Convention& convention, std::string_view signature) {
  const Placement placement = placementOf(convention, signature);
  std::string arguments = describe(placement.arguments);
  if (placement.results.empty()) return arguments;
  return arguments + (arguments.empty() ? "-> " : " -> ") + describe(placement.results);
}

std::string systemV(std::string_view signature) { return placed(systemVModel(), signature); }
std::string aapcs64(std::string_view signature) { return placed(aapcs64Model(), signature); }
std::string aapcs32(std::string_view signature) { return placed(aapcs32Model(), signature); }

/// An opening parenthesis, `count` parameters of `type`, then `rest`.
std::string after(unsigned count, std::string_view type, std::string_view rest) {
  std::string text = "(";
  for (unsigned i = 0; i < count; ++i) text.append(type).append(", ");
  return text.append(rest);
}

TEST(SystemV, FillsEachClassOfRegistersThenTheStack) {
  EXPECT_EQ(systemV("(i32, f64, ptr, f32) -> f64"), "r0 f0 r1 f1 -> f0");
  EXPECT_EQ(systemV(after(6, "i64", "i8, f32, i32)")), "r0 r1 r2 r3 r4 r5 [0] f0 [8]");
}

TEST(SystemV, LeavesTheLastRegisterForWhatFollowsAnI128) {
  EXPECT_EQ(systemV(after(5, "i64", "i128, i64, i64, i128)")),
            "r0 r1 r2 r3 r4 [0]:[8] r5 [16] [32]:[40]");
  EXPECT_EQ(systemV("(i32, i128) -> i128"), "r0 r1:r2 -> r0:r1");
}

TEST(SystemV, ClassifiesEachEightbyte) {
  EXPECT_EQ(systemV("(Mixed, IntAndFloat, Floats, Rgb)"), "f0:r0 r1:f1 f2:f3 r2");
  EXPECT_EQ(systemV("(Quad, DoubleOrLong, QuadOrLong, Empty, i32)"), "f0 r0 r1:f1 r2");
  EXPECT_EQ(systemV("() -> Mixed"), "-> f0:r0");
}

TEST(SystemV, MergesTheClassesOfAUnionInTheOrderOfItsMembers) {
  EXPECT_EQ(systemV("(FloatsFirst, LongsFirst)"), "[0+16] r0:r1");
}

TEST(Placement, HonoursTheAlignmentOfAWholeStructOnlyUnderSystemV) {
  EXPECT_EQ(systemV(after(7, "i64", "Raised)")), "r0 r1 r2 r3 r4 r5 [0] [16+16]");
  EXPECT_EQ(aapcs64("(i32, Raised)"), "r0 r1:r2");
  EXPECT_EQ(aapcs32("(i32, Raised)"), "r0 r1:r2:r3:[0+4]");
}

TEST(Aapcs32, PassesAStructOfHalvesInGeneralRegisters) { EXPECT_EQ(aapcs32("(Halves)"), "r0:r1"); }

TEST(SystemV, PutsAllOfAStructThatPartlyFitsOnTheStack) {
  EXPECT_EQ(systemV(after(7, "f64", "Floats, f64)")), "f0 f1 f2 f3 f4 f5 f6 [0+16] f7");
  EXPECT_EQ(systemV(after(6, "i64", "Mixed, f64)")), "r0 r1 r2 r3 r4 r5 [0+16] f0");
}

TEST(SystemV, PassesLargeAndMisalignedStructsInMemory) {
  EXPECT_EQ(systemV("(Straddling, Big, ExtendedOrDouble, i32)"), "[0+12] [16+48] [64+16] r0");
  EXPECT_EQ(systemV("(ptr copy size 4 align 4, ptr copy size 32 align 32)"), "[0+4] [32+32]");
}

TEST(SystemV, PassesLongDoublesInMemoryAndReturnsThemOnTheX87Stack) {
  EXPECT_EQ(systemV("(Rgb, Straddling, f80, Extended) -> Extended"),
            "r0 [0+12] [16] [32+16] -> st");
  EXPECT_EQ(systemV("() -> (f80 members 2, f80 members 0)"), "-> st st");
}

TEST(SystemV, TreatsVariadicArgumentsLikeFixedOnes) {
  const std::string signature = "(Mixed, ..., Mixed, f64, f80)";
  EXPECT_EQ(systemV("(Mixed, ...)"), "f0:r0");
  Snippet snippet(
      fmt::format("{}function @f(%g: ptr) {{\n call %g(%g, ..., %g, 1.0, 1.0) as {}\n"
                  " return\n}}\n",
                  kTypes, signature));
  const Function function = snippet.function();
  Placement placement;
  place(function.signatureOf(function[function.blocks[kEntryBlock].last].previous), systemVModel(),
        snippet.module, placement);
  EXPECT_EQ(describe(placement.arguments), "f0:r0 f1:r1 f2 [0]");
  EXPECT_EQ(placement.registersTaken.floating, 3);
  EXPECT_EQ(placement.stackBytes, 16U);
}

TEST(SystemV, ReturnsTheAddressOfResultsInMemory) {
  EXPECT_EQ(systemV("(i32) -> Big"), "!r0 r1 -> !r0");
  EXPECT_EQ(systemV("(i32) -> (i64, i64, i64)"), "!r0 r1 -> !r0");
  EXPECT_EQ(systemV("(ptr sret, i32)"), "r0 r1 -> !r0");
}

TEST(Aapcs64, StartsWhatIsAlignedTo16InAnEvenRegister) {
  EXPECT_EQ(aapcs64("(i32, Wide, i32, i128)"), "r0 r2:r3 r4 r6:r7");
  EXPECT_EQ(aapcs64("(i32, Longs)"), "r0 r1:r2");
}

TEST(Aapcs64, ClosesTheGeneralRegistersWhenAPairDoesNotFit) {
  EXPECT_EQ(aapcs64(after(7, "i64", "i128, i64)")), "r0 r1 r2 r3 r4 r5 r6 [0]:[8] [16]");
  EXPECT_EQ(aapcs64(after(7, "i64", "Longs, i8)")), "r0 r1 r2 r3 r4 r5 r6 [0+16] [16]");
  EXPECT_EQ(aapcs64(after(7, "i64", "i64 members 2, i64 members 0, i64)")),
            "r0 r1 r2 r3 r4 r5 r6 [0] [8] [16]");
}

TEST(Aapcs64, GivesEachMemberOfAFloatStructARegister) {
  EXPECT_EQ(aapcs64("(Floats, FloatOrFloats, Quad) -> Doubles"), "f0:f1:f2:f3 f4:f5 f6 -> f0:f1");
  EXPECT_EQ(aapcs64("(Gapped, Mixed, DoubleOrLong)"), "r0:r1 r2:r3 r4");
}

TEST(Aapcs64, PacksAFloatStructThatPartlyFitsOnTheStack) {
  EXPECT_EQ(aapcs64(after(5, "f64", "Floats, f32)")), "f0 f1 f2 f3 f4 [0]:[4]:[8]:[12] [16]");
  EXPECT_EQ(aapcs64(after(6, "f64", "f32 align 8 members 3, f32 members 0, f32 members 0, f128)")),
            "f0 f1 f2 f3 f4 f5 [0] [4] [8] [16]");
  EXPECT_EQ(aapcs64(after(6, "f64", "Halves, f16)")), "f0 f1 f2 f3 f4 f5 [0]:[2]:[4] [8]");
}

TEST(Aapcs64, PassesALargeStructByTheAddressOfACopy) {
  EXPECT_EQ(aapcs64("(Big, FiveFloats)"), "&r0 &r1");
  EXPECT_EQ(aapcs64(after(8, "i64", "Big)")), "r0 r1 r2 r3 r4 r5 r6 r7 &[0]");
}

TEST(Aapcs64, KeepsTheResultAddressOutOfTheArgumentRegisters) {
  EXPECT_EQ(aapcs64("(i32) -> Big"), "!r8 r0");
  EXPECT_EQ(aapcs64("(ptr sret, i32)"), "r8 r0");
}

TEST(Aapcs32, SkipsR1ToAlignAnI64) {
  EXPECT_EQ(aapcs32("(ptr, i64, i32) -> i64"), "r0 r2:r3 [0] -> r0:r1");
  EXPECT_EQ(aapcs32("(ptr, i32 align 8 members 2, i32 members 0)"), "r0 r2 r3");
}

TEST(Aapcs32, NeverReturnsToASkippedR3) {
  EXPECT_EQ(aapcs32("(i32, i32, i32, i64, i32, i64)"), "r0 r1 r2 [0]:[4] [8] [16]:[20]");
}

TEST(Aapcs32, SplitsAStructBetweenRegistersAndTheStack) {
  EXPECT_EQ(aapcs32("(i32, i32, Ints, i32)"), "r0 r1 r2:r3:[0+4] [4]");
  EXPECT_EQ(aapcs32("(i32, Big)"), "r0 r2:r3:[0+40]");
  EXPECT_EQ(aapcs32("(i32, ptr copy size 80 align 4)"), "r0 r1:r2:r3:[0+68]");
  EXPECT_EQ(aapcs32("(i32, i64 members 2, i64 members 0)"), "r0 r2:r3 [0]:[4]");
}

TEST(Aapcs32, DoesNotSplitOnceTheStackIsInUse) {
  EXPECT_EQ(aapcs32(after(9, "f64", "i32, i32, Ints, i32)")),
            "f0 f1 f2 f3 f4 f5 f6 f7 [0] r0 r1 [8+12] [20]");
}

TEST(Aapcs32, BackFillsSingles) {
  EXPECT_EQ(aapcs32("(f32, f64, f32, f32)"), "f0 f1 f0.hi f2");
  EXPECT_EQ(aapcs32("(f32, f64, FloatOrFloats, f16)"), "f0 f1 f2:f2.hi f0.hi");
  EXPECT_EQ(aapcs32("(f32, Floats) -> Floats"), "f0 f0.hi:f1:f1.hi:f2 -> f0:f0.hi:f1:f1.hi");
}

TEST(Aapcs32, StopsBackFillingOnceAFloatIsOnTheStack) {
  EXPECT_EQ(aapcs32("(f32, f64, f64, f64, f64, f64, f64, Doubles, f32)"),
            "f0 f1 f2 f3 f4 f5 f6 [0]:[8] [16]");
}

TEST(Aapcs32, AlignsAQuadRegister) {
  EXPECT_EQ(aapcs32("(f64, f64 align 16 members 2, f64 members 0, f64)"), "f0 f2 f3 f1");
}

TEST(Aapcs32, UsesGeneralRegistersForTheFloatsOfVariadicFunctions) {
  EXPECT_EQ(aapcs32("(f32, f64, Doubles, ...) -> f64"), "r0 r2:r3 [0+16] -> r0:r1");
  EXPECT_EQ(aapcs32("(f32) -> Doubles softfloat"), "!r0 r1");
}

TEST(Aapcs32, ReturnsOnlyAStructOfOneWordInARegister) {
  EXPECT_EQ(aapcs32("() -> Rgb"), "-> r0");
  EXPECT_EQ(aapcs32("(i64) -> Ints"), "!r0 r2:r3");
}

std::string lp64d(std::string_view signature) { return placed(lp64dModel(), signature); }

TEST(Lp64d, GivesOneOrTwoFieldsRegistersOfTheirOwnClasses) {
  EXPECT_EQ(lp64d("(Mixed, Doubles, FloatAndByte, Gapped) -> Mixed"),
            "f0:r0 f1:f2 r1:f3 f4:f5 -> f0:r0");
  EXPECT_EQ(lp64d("(IntAndFloat, LoneFloat, DoubleAndPointer, Quad, Empty)"),
            "r0:r1 r2 r3:r4 r5:r6");
}

TEST(Lp64d, PassesAFloatThatFindsNoRegisterAsAnInteger) {
  EXPECT_EQ(lp64d("(Doubles, Doubles, Doubles, f64, Doubles, f32, f32, f128)"),
            "f0:f1 f2:f3 f4:f5 f6 r0:r1 f7 r2 r3:r4");
}

TEST(Lp64d, SplitsTwoWordsBetweenTheLastRegisterAndTheStack) {
  EXPECT_EQ(lp64d("(i8, i128, Longs, Longs, i128, i128)"), "r0 r1:r2 r3:r4 r5:r6 r7:[0] [16]:[24]");
  EXPECT_EQ(lp64d("(i8, Longs, Longs, Longs, Ints, Mixed)"),
            "r0 r1:r2 r3:r4 r5:r6 r7:[0+4] [8+16]");
}

TEST(Lp64d, PassesWhatIsLargerThanTwoWordsByAddress) {
  EXPECT_EQ(lp64d("(Big, i256, ptr copy size 8) -> Big"), "!r0 &r1 &r2 &r3");
}

TEST(Lp64d, PassesUnnamedFloatsAsIntegersAndAlignsUnnamedPairs) {
  const std::array<Parameter, 4> parameters{{{kF64}, {kF64}, {kF128}, {kF64}}};
  Placement placement;
  place({parameters, {}, 1}, lp64dModel(), Module(64), placement);
  EXPECT_EQ(describe(placement.arguments), "f0 r0 r2:r3 r4");
}

TEST(Placement, ExtendsABoolEvenIfTheSignatureDoesNotAsk) {
  const Piece piece = placementOf(aapcs64Model(), "(i1)").arguments.front();
  EXPECT_EQ(piece.type, kI8);
  EXPECT_EQ(piece.extension, Extension::Zero);
}

TEST(Placement, IsDirectOnlyIfNothingIsCutOrCopied) {
  EXPECT_TRUE(placementOf(systemVModel(), "(i8 signext, f80, ptr) -> f32").isDirect);
  for (const char* signature : {"(i24)", "(i128)", "(Longs)", "(ptr copy size 8)", "(ptr sret)"}) {
    EXPECT_FALSE(placementOf(systemVModel(), signature).isDirect) << signature;
  }
}

TEST(Placement, UsesOnlyTheStackWithoutArgumentRegisters) {
  Convention convention = aapcs32Model();
  convention.arguments = {};
  EXPECT_EQ(placed(convention, "(i32, i64, f32, Rgb)"), "[0] [8]:[12] [16] [20+3]");
}

}  // namespace
}  // namespace tenon::test
