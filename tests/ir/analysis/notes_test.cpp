// Which instructions are noted for lowering, and that the notes follow edits.
#include "tenon/ir/analysis/notes.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/fold.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

/// A ';' ends a line.
std::string functionOf(std::string body) {
  std::ranges::replace(body, ';', '\n');
  return "function @f(%x: i32, %p: ptr, %c: i1) {\n" + body + "\nreturn\n}";
}

Value lastBeforeReturn(const Function& function) {
  return function[function.blocks[kEntryBlock].last].previous;
}

bool isLastNoted(const std::string& body, unsigned pointerBits = 64) {
  test::Snippet snippet(functionOf(body), pointerBits);
  Function function = snippet.function();
  return std::ranges::count(notableInstructions(function), lastBeforeReturn(function)) == 1;
}

TEST(Notes, LeaveOutWhatEveryTargetSelects) {
  EXPECT_FALSE(isLastNoted("%y = add %x, %x"));
  EXPECT_FALSE(isLastNoted("%y = cmp eq %x, 1"));
  EXPECT_FALSE(isLastNoted("%y: i64 = load %p"));
  EXPECT_FALSE(isLastNoted("store volatile %p, %x"));
}

TEST(Notes, ListWhatATargetMayRefuse) {
  EXPECT_TRUE(isLastNoted("%y = sdiv %x, %x"));
  EXPECT_TRUE(isLastNoted("%y = cmp eq %c, %c"));
  EXPECT_TRUE(isLastNoted("%y: i64 = load %p", 32));
  EXPECT_TRUE(isLastNoted("%y: i32 = load relaxed %p"));
  EXPECT_TRUE(isLastNoted("store %p, %x align 2"));
  EXPECT_TRUE(isLastNoted("store %p, %c"));
}

TEST(Notes, FollowWhatIsBuiltAndRemoved) {
  test::Snippet snippet(functionOf("%y = add %x, %x"));
  Function function = snippet.function();
  takeNotes(function);
  Builder builder(function);
  builder.insertBefore(lastBeforeReturn(function));
  const Value trap = builder.emit({Opcode::Trap});
  EXPECT_EQ(instructionsWith(function, {Opcode::Trap}), Vector<Value>{trap});
  EXPECT_EQ(notableInstructions(function).back(), trap);
  function.remove(trap);
  EXPECT_TRUE(instructionsWith(function, {Opcode::Trap}).empty());
}

TEST(Notes, StayRightWhenFoldingMakesAnInstructionNotable) {
  test::Snippet snippet(functionOf("%wide: i32 = zext %c; %y = cmp eq %wide, 0"));
  Function function = snippet.function();
  takeNotes(function);
  const Value comparison = lastBeforeReturn(function);
  Builder builder(function);
  refold(builder, comparison);
  ASSERT_TRUE(function[comparison].is(Opcode::Xor));
  EXPECT_TRUE(areNotesRight(function));
}

}  // namespace
}  // namespace tenon
