// Which locals share their room, and which must not.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

/// The bytes of all locals once they are shared. A ';' ends a line.
uint64_t roomFor(std::string body, const std::string& flags = "") {
  std::ranges::replace(body, ';', '\n');
  test::Snippet snippet("declare @use(ptr)\nfunction @f(%p: ptr, %c: i1) " + flags + " {\n" + body +
                        "\n}");
  Function function = snippet.function();
  promoteLocals(function);
  shareLocals(function);
  verify(function);
  EXPECT_TRUE(instructionsWith(function, {Opcode::LifetimeMarker}).empty());
  uint64_t bytes = 0;
  for (const Local& local : function.locals) bytes += local.bytes;
  return bytes;
}

std::string scopeOf(const std::string& local) {
  return fmt::format("lifetime start %{0}; call @use(%{0}); lifetime end %{0}; ", local);
}

const std::string kTwoLocals = "%a = local 100; %b = local 60; ";
constexpr uint64_t kShared = 100;
constexpr uint64_t kApart = 160;

TEST(SharedLocals, TakeTheRoomOfTheLargest) {
  EXPECT_EQ(roomFor(kTwoLocals + scopeOf("b") + scopeOf("a") + "return"), kShared);
}

TEST(SharedLocals, AreNotNested) {
  EXPECT_EQ(roomFor(kTwoLocals + "lifetime start %a; call @use(%a); " + scopeOf("b") +
                    "lifetime end %a; return"),
            kApart);
}

TEST(SharedLocals, NeedAStart) {
  EXPECT_EQ(roomFor(kTwoLocals + "call @use(%a); lifetime end %a; " + scopeOf("b") + "return"),
            kApart);
}

TEST(SharedLocals, TakeTurnsInALoop) {
  EXPECT_EQ(roomFor(kTwoLocals + "jump loop; loop:; " + scopeOf("a") + scopeOf("b") +
                    "branch %c, loop, end; end:; return"),
            kShared);
}

TEST(SharedLocals, DoNotLiveOnAroundABackEdge) {
  EXPECT_EQ(roomFor(kTwoLocals + "jump loop; loop:; " + scopeOf("b") +
                    "lifetime start %a; call @use(%a); branch %c, loop, end; end:; return"),
            kApart);
}

TEST(SharedLocals, EndOnEveryPath) {
  EXPECT_EQ(roomFor(kTwoLocals + "lifetime start %a; call @use(%a); branch %c, ends, join;" +
                    "ends:; lifetime end %a; jump join; join:; " + scopeOf("b") + "return"),
            kApart);
}

TEST(SharedLocals, MayBeDeclaredTogetherAndUsedOnDifferentPaths) {
  EXPECT_EQ(roomFor(kTwoLocals + R"(lifetime start %a; lifetime start %b; branch %c, one, other
      one:; call @use(%a); jump join; other:; call @use(%b); jump join
      join:; lifetime end %b; lifetime end %a; return)"),
            kShared);
}

TEST(SharedLocals, LiveFromTheirStartIfAnEarlierTripMayHaveLeftTheirAddress) {
  EXPECT_EQ(roomFor(kTwoLocals + "jump loop; loop:; lifetime start %a; " + scopeOf("b") +
                    "store %p, %a; lifetime end %a; branch %c, loop, end; end:; return"),
            kApart);
}

TEST(SharedLocals, LiveFromAWriteThatAJumpIntoTheirScopeReaches) {
  EXPECT_EQ(roomFor(kTwoLocals + R"(branch %c, declared, inside
      declared:; lifetime start %a; call @use(%a); lifetime end %a; return
      inside:; call @use(%a); )" +
                    scopeOf("b") + "return"),
            kApart);
}

TEST(SharedLocals, HaveNoMarkerThatMayMeanAnother) {
  for (const char* address : {"select %c, %a, %p", "add %a, %p", "%a + 8"}) {
    EXPECT_EQ(roomFor(kTwoLocals + scopeOf("a") + "%x = " + address + "; lifetime start %x; " +
                      scopeOf("b") + "return"),
              kApart)
        << address;
  }
  EXPECT_EQ(roomFor(kTwoLocals + "start:; " + scopeOf("a") + "branch %c, other, join; other:; " +
                    "jump join; join:; %x: ptr = phi start: %a, other: %p; lifetime start %x; " +
                    scopeOf("b") + "return"),
            kApart);
}

TEST(SharedLocals, AreNotInAFunctionThatCallsSetjmp) {
  EXPECT_EQ(
      roomFor(kTwoLocals + "call returnstwice @use(%p); " + scopeOf("a") + scopeOf("b") + "return"),
      kApart);
}

TEST(SharedLocals, KeepAScalarBelowLargerLocalsUnderAStackProtector) {
  EXPECT_EQ(roomFor(kTwoLocals + scopeOf("a") + scopeOf("b") + "return", "stackprotector"), kApart);
}

TEST(SharedLocals, AreOfLikeSizeAndAlignment) {
  const std::string scopes = scopeOf("a") + scopeOf("b") + "return";
  EXPECT_EQ(roomFor("%a = local 4096; %b = local 8; " + scopes), 4104U);
  EXPECT_EQ(roomFor("%a = local 64 align 64; %b = local 8; " + scopes), 72U);
  EXPECT_EQ(roomFor("%a = local 4096; %b = local 2048 align 64; " + scopes), 4096U);
}

TEST(SharedLocals, HoldNoReferences) {
  EXPECT_EQ(roomFor("%a = local 16 references 1; %b = local 8; " + scopeOf("a") + scopeOf("b") +
                    "return"),
            24U);
}

TEST(SharedLocals, AreStillPromotedIfTheyCanBe) {
  EXPECT_EQ(roomFor(R"(%a = local 8; lifetime start %a; store %a, %p; %x: ptr = load %a
      lifetime end %a; call @use(%x); return)"),
            0U);
}

TEST(SharedLocals, MayBeHundredsInEachScope) {
  constexpr unsigned kEach = 200;
  std::string body;
  for (const char scope : {'a', 'b', 'c'}) {
    for (unsigned i = 0; i < kEach; ++i) {
      body +=
          fmt::format("%{0}{1} = local 8; lifetime start %{0}{1}; call @use(%{0}{1}); ", scope, i);
    }
    for (unsigned i = 0; i < kEach; ++i) body += fmt::format("lifetime end %{}{}; ", scope, i);
  }
  EXPECT_EQ(roomFor(body + "return"), 8 * kEach);
}

}  // namespace
}  // namespace tenon
