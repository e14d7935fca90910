#include "tenon/frames/nesting/static_locals.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A function with a local that must stay in memory, which then runs `statements`.
std::string withArray(const std::string& head, const std::string& statements = "") {
  return fmt::format("{} {{\n%array = local 64\ncall @use(%array)\n{}\nreturn\n}}\n", head,
                     statements);
}

/// The names of the data that the locals become.
std::vector<std::string> staticsOf(const std::string& text, bool isWholeProgram = true) {
  Snippet snippet("declare @use(ptr)\n" + text);
  const size_t before = snippet.module.data.size();
  makeLocalsStatic(snippet.module, {isWholeProgram});
  std::vector<std::string> names;
  for (const Data& data : std::span(snippet.module.data).subspan(before)) {
    names.push_back(snippet.module.symbols[data.symbol].name);
  }
  return names;
}

std::string mainThat(const std::string& statements) {
  return fmt::format("function @main() {{\n{}\nreturn\n}}\n", statements);
}

TEST(StaticLocals, MovesOnlyWhatWouldLiveInTheFrame) {
  EXPECT_THAT(staticsOf(withArray("function @main()", "%x: i32 = 1\n%x = add %x, 1")),
              ElementsAre("main.local0"));
}

TEST(StaticLocals, LeavesRecursiveFunctionsButNotTheirCallees) {
  EXPECT_THAT(
      staticsOf(mainThat("call @even()\ncall @self()") +
                withArray("function @even()", "call @odd()") +
                withArray("function @odd()", "call @even()\ncall @leaf()") +
                withArray("function @self()", "call @self()") + withArray("function @leaf()")),
      ElementsAre("leaf.local0"));
}

TEST(StaticLocals, LeavesWhatACallbackSignalOrThreadCouldReach) {
  const std::string rest = withArray("internal function @handler()", "call @shared()") +
                           withArray("internal function @shared()");
  EXPECT_THAT(staticsOf(mainThat("call @handler()\ncall @shared()") + rest),
              ElementsAre("handler.local0", "shared.local0"));
  EXPECT_THAT(staticsOf(mainThat("call @use(@handler)\ncall @shared()") + rest), IsEmpty());
  for (const char* holder : {"data @table = @handler\n", "destructor @handler\n"}) {
    EXPECT_THAT(staticsOf(holder + mainThat("call @handler()\ncall @shared()") + rest), IsEmpty());
  }
}

TEST(StaticLocals, LeavesWhatOutsideCodeCouldName) {
  const std::string text = mainThat("call @helper()\ncall @malloc()") +
                           withArray("function @helper()") + withArray("function @malloc()");
  EXPECT_THAT(staticsOf(text), ElementsAre("helper.local0"));
  EXPECT_THAT(staticsOf(text, false), IsEmpty());
}

TEST(StaticLocals, TwoFunctionsThatRunOnceMayRunAtOnce) {
  EXPECT_THAT(staticsOf(withArray("function @first() once", "call @shared()") +
                            withArray("function @second() once", "call @shared()") +
                            withArray("internal function @shared()"),
                        false),
              ElementsAre("first.local0", "second.local0"));
}

}  // namespace
}  // namespace tenon::test
