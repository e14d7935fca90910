// `tenon tune`, as a user runs it.
#include <nlohmann/json.hpp>

#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using Json = nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Passes more arguments than any platform has registers for, and keeps values across that call.
constexpr std::string_view kManyArguments = R"(
internal function @mix(%a: i32, %b: i32, %c: i32, %d: i32, %e: i32, %f: i32, %g: i32) -> i32 {
  %x = add %a, %b
  %x = xor %x, %c
  %x = add %x, %d
  %x = xor %x, %e
  %x = add %x, %f
  %x = mul %x, %g
  return %x
}
data @result = i32 0
function @main() -> i32 {
  %i: i32 = 0
  %sum: i32 = 1
next:
  %m = call @mix(%i, %sum, 3, 4, 5, 6, 7)
  %sum = add %sum, %m
  %i = add %i, 1
  %goesOn = cmp slt %i, 500
  branch %goesOn, next, done
done:
  store volatile @result, %sum
  return 0
})";

class Tune : public Workspace {
 protected:
  Tune() { write("p.tn", kManyArguments); }
  uint64_t countUnder(const std::string& convention, const char* key) const {
    return Json::parse(
        tenon({"stats", "p.tn", "--convention", convention, "--json", "-"}).output)["totals"][key];
  }
};

TEST_F(Tune, WritesAConventionThatGainsWhatItReports) {
  const std::string text =
      outputOf(tenon({"tune", "p.tn", "--budget", "600", "-o", "best.toml", "--json", "r.json",
                      "--csv", "r.csv", "--html", "r.html"}));
  const Json tuning = Json::parse(read("r.json"))["tuning"];
  const auto ratio = static_cast<double>(countUnder("best.toml", "frame_traffic")) /
                     static_cast<double>(countUnder("platform", "frame_traffic"));
  EXPECT_LT(ratio, 0.6);
  EXPECT_DOUBLE_EQ(tuning["ratio"], ratio);
  EXPECT_EQ(tuning["finished"], true);
  EXPECT_THAT(text, ContainsRegex("best.toml cuts frame traffic by [45][0-9]\\.[0-9]%"));
  EXPECT_THAT(read("r.csv"), HasSubstr(",best.toml,"));
  EXPECT_THAT(read("r.html"), HasSubstr("best.toml cuts"));
}

TEST_F(Tune, KeepsThePlatformsConventionIfThereIsNoTime) {
  write("suite.toml",
        "[[program]]\nname = 'one'\nsources = ['p.tn']\n"
        "[[program]]\nname = 'other'\nsources = ['p.tn']\n");
  EXPECT_THAT(
      outputOf(tenon({"tune", "--suite", "suite.toml", "--objective", "size", "--budget", "0"})),
      ContainsRegex("tuned.toml gains nothing in code.* 0 candidates.*the budget ran out"));
  EXPECT_EQ(countUnder("tuned.toml", "code_bytes"), countUnder("platform", "code_bytes"));
}

TEST_F(Tune, RefusesWhatItCannotTuneAndWritesNothing) {
  write("crash.tn", "function @main() -> i32 {\ntrap\nunreachable\n}");
  EXPECT_THAT(tenon({"tune", "crash.tn"}).errors,
              HasSubstr("cannot tune crash: the program was killed"));
  for (const Words& wrong : {Words{"--target", "all"}, Words{"--saves", "simple,dataflow"},
                             Words{"--convention", "platform"}, Words{"-o", "p.tn"}}) {
    EXPECT_EQ(tenon(Words{"tune", "p.tn"} + wrong).status, 2) << wrong.front();
  }
  EXPECT_THAT(files(), ElementsAre("crash.tn", "p.tn"));
}

}  // namespace
}  // namespace tenon::test
