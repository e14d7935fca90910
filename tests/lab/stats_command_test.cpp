// `tenon stats` as a user meets it.
#include <nlohmann/json.hpp>

#include "tenon/lab/counts/counts.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Stats : public Workspace {
 protected:
  Stats() {
    write("echo.tn", R"(
      declare @getchar() -> i32
      declare @putchar(i32) -> i32
      function @"odd\x1b\"name"() {
        %c = call @getchar()
        call @putchar(%c)
        return
      }
      function @main(%count: i32) -> i32 {
        call @"odd\x1b\"name"()
        return %count
      })");
  }
};

TEST_F(Stats, RunsTheProgramAndReportsOnStandardErrorAndInJson) {
  const ProcessResult result = tenon({"stats", "echo.tn", "-g", "--convention", "platform",
                                      "--windows", "2", "--json", "out.json", "--", "a", "b"},
                                     "x");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.output, "x");
  EXPECT_THAT(result.errors, ContainsRegex("\ncalls +3 "));
  EXPECT_THAT(result.errors, HasSubstr("a model of 2 register windows"));
  EXPECT_THAT(result.errors, ContainsRegex("calls putchar .echo.tn:6:"));
  EXPECT_THAT(result.errors, Not(HasSubstr("\x1b")));

  const auto json = nlohmann::ordered_json::parse(read("out.json"));
  EXPECT_EQ(json.at("exit_status"), 3);
  EXPECT_EQ(json.at("options").at("convention"), "platform");
  EXPECT_EQ(json.at("window_model").at("traffic"), 2 * 16);
  const Counts counts = json;
  EXPECT_EQ(counts.functions.at(1).name, "odd\x1b\"name");
  const nlohmann::ordered_json again = counts;
  for (const auto& [key, value] : again.items()) EXPECT_EQ(value, json.at(key)) << key;
}

TEST_F(Stats, CountsAProgramThatRunsItselfAgain) {
  write("again.c", R"(
    #include <unistd.h>
    int main(int argc, char** argv) {
      if (argc > 1) return 0;
      execle("/proc/self/exe", "other", "again", (char*)0, (char*[]){0});
      return 1;
    })");
  const auto json = nlohmann::json::parse(
      outputOf(tenon({"stats", "again.c", "--json", "-", "--profile-out", "p"})));
  EXPECT_EQ(json["totals"]["activations"], 2);
  EXPECT_THAT(read("p"), ContainsRegex("@main [0-9a-f]+ 2\n"));
  outputOf(tenon({"compare", "again.c", "--journal", "journal"}));
}

TEST_F(Stats, CountsAndExplainsTheSameIfAWarningMakesItCompileTwice) {
  write("w.c", R"(
    volatile int sink;
    __attribute__((noinline)) void old(int x) { volatile int room[9]; sink = room[x] = x; }
    int main(int argc, char** argv) { old(argc); })");
  const auto resultsOf = [&](const Words& flags) {
    const std::string json =
        outputOf(tenon(Words{"stats", "w.c", "--json", "-", "--profile-out", "p"} + flags));
    return Words{nlohmann::json::parse(json)["totals"].dump(), read("p"),
                 outputOf(tenon(Words{"explain", "w.c", "--function", "old"} + flags))};
  };
  EXPECT_EQ(resultsOf({"--cflag=-Wframe-larger-than=1"}), resultsOf({}));
}

TEST_F(Stats, LosesNoCountToTheThreadsOfCxx) {
  write("t.cpp", R"(
    #include <thread>
    extern "C" [[gnu::noinline]] void step() { __asm__ volatile(""); }
    void work() { for (int i = 0; i < 5000000; ++i) step(); }
    int main() { std::thread other(work); work(); other.join(); })");
  outputOf(tenon({"stats", "t.cpp", "--profile-out", "p"}));
  EXPECT_THAT(read("p"), ContainsRegex("@step [0-9a-f]+ 10000000\n"));
}

TEST_F(Stats, RunsOneProgramOfASuiteWithItsArgumentsAndInput) {
  write("s/input", "y");
  const std::string program =
      "[[program]]\nsources = ['../echo.tn']\nstdin = 'input'\nargs = ['a']\nexit_status = 2\n";
  write("s/suite.toml", program + "name = 'one'\n" + program + "name = 'other'\n");
  const Words stats{"stats", "--suite", "s/suite.toml"};
  const ProcessResult result = tenon(stats + Words{"--program", "other", "--train", "-g"}, "x");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.output, "y");
  EXPECT_THAT(result.errors, ContainsRegex("  line\n[ 0-9]+[./a-z]*echo.tn:[0-9]+\n"));
  EXPECT_THAT(tenon(stats).errors, HasSubstr("has 2 programs; pick one"));
  EXPECT_THAT(tenon(stats + Words{"--program", "none"}).errors, HasSubstr("no program named"));
  EXPECT_THAT(tenon({"stats", "echo.tn", "--program", "one"}).errors, HasSubstr("needs --suite"));
}

TEST_F(Stats, FailsBeforeItRunsAnything) {
  outputOf(tenon({"compile", "echo.tn"}));
  const std::vector<std::pair<Words, std::string>> cases{
      {{"echo.o"}, "nothing to count"},
      {{"echo.tn", "--windows", "1"}, "--windows"},
      {{"echo.tn", "--json", "echo.tn"}, "both an input and the output"},
      {{"echo.tn", "--json", "missing/out.json"}, "missing/out.json"},
  };
  for (const auto& [arguments, complaint] : cases) {
    const ProcessResult result = tenon(Words{"stats"} + arguments, "x");
    EXPECT_EQ(result.status, 125);
    EXPECT_EQ(result.output, "");
    EXPECT_THAT(result.errors, HasSubstr(complaint));
  }
  EXPECT_THAT(files(), ElementsAre("echo.o", "echo.tn"));
}

}  // namespace
}  // namespace tenon::test
