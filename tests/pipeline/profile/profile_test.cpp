// Profiles: training, the file, and what counts do to code.
#include "tenon/pipeline/profile/profile.h"

#include <random>

#include "tenon/lab/counts/counts.h"
#include "tenon/lab/training/training.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/random_program.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// Classifies each byte of its input, and ends with `_exit`.
constexpr std::string_view kClassifier = R"(
declare @getchar() -> i32
declare @_exit(i32)
function @"never ran%"(%x: i32) -> i32 { return %x }
function @classify(%c: i32) -> i32 {
  switch %c, other, 97: a, 98: b, 99: c, 100: d, 101: a, 102: c
a:
  return 1
b:
  return 2
c:
  return 3
d:
  return 4
other:
  return 0
}
function @main() -> i32 {
  %sum: i32 = 0
next:
  %c = call @getchar()
  %ends = cmp slt %c, 0
  branch %ends, done, more
more:
  %kind = call @classify(%c)
  %sum = add %sum, %kind
  jump next
done:
  call @_exit(%sum)
  unreachable
}
)";

Profile profileFrom(std::string_view text) {
  Profile profile;
  profile.read(SourceText::fromString("p", text));
  return profile;
}

class Profiles : public Workspace {
 protected:
  Profiles() { write("c.tn", kClassifier); }
  std::string trained(const std::string& name, std::string input, const Words& options = {}) const {
    tenon(Words{"stats", "c.tn", "--profile-out", name} + options, std::move(input));
    return read(name);
  }
};

class ProfilesOnTarget : public WorkspaceForTarget {};

TEST_F(Profiles, CountEachEntryAndEdgeHoweverTheProgramEnds) {
  const ProcessResult result = tenon({"stats", "c.tn", "--profile-out", "p"}, "abbezzz");
  EXPECT_EQ(result.status, 6);
  EXPECT_THAT(result.errors, ContainsRegex("activations +8\nbranches +15\n"));
  EXPECT_THAT(read("p"), ContainsRegex("^tenon-profile 1\n"
                                       "function @classify [0-9a-f]{16} 7\n  0 3 1 2 0 0 1 0\n"
                                       "function @main [0-9a-f]{16} 1\n  [0-9] 1 7\n"
                                       "function @never%20ran%25 [0-9a-f]{16} 0\nend\n$"));
}

TEST_F(Profiles, CountBothEdgesOfACallThatMayUnwind) {
  outputOf(tenon({"stats", sourcePath("examples/exceptions.tn"), "--profile-out", "p"}));
  EXPECT_THAT(read("p"), ContainsRegex("function @main [0-9a-f]{16} 1\n  [0-9] 2 1\n"));
  EXPECT_THAT(read("p"), ContainsRegex("function @show [0-9a-f]{16} 3\n  [0-9] 2 1\n"));
}

TEST_F(Profiles, AreTheSameUnderEveryOption) {
  const std::string plain = trained("p", "abcdefg");
  for (const Words& options : {Words{"-O0", "--regalloc", "stack"}, Words{"--target", "arm"},
                               Words{"--convention", "callee-save", "--saves", "simple"},
                               Words{"--profile", "p", "--target", "aarch64"}}) {
    EXPECT_EQ(trained("q", "abcdefg", options), plain) << options.front();
  }
}

TEST_F(Profiles, LeaveTheExactCountsAsTheyAreAndShareOneInputWithThem) {
  tenon({"stats", "c.tn", "--json", "alone.json"}, "abc");
  EXPECT_EQ(trained("p", "abc", {"--json", "both.json"}), trained("q", "abc"));
  EXPECT_EQ(read("both.json"), read("alone.json"));
}

TEST_F(Profiles, AddUpWhenMergedOrGivenTogether) {
  trained("one", "ddd");
  trained("other", "a");
  outputOf(tenon({"merge", "one", "other", "one", "--profile-out", "sum"}));
  EXPECT_THAT(read("sum"), HasSubstr(" 7\n  0 0 1 0 0 6 0 0\n"));
  const Words compile{"compile", "c.tn", "--emit", "ir"};
  const std::string merged = outputOf(tenon(compile + Words{"--profile", "sum"}));
  EXPECT_EQ(outputOf(tenon(compile + Words{"--profile=one", "--profile=other", "--profile=one"})),
            merged);
  EXPECT_NE(outputOf(tenon(compile + Words{"--profile", "one"})), merged);
}

TEST_F(Profiles, SkipAndReportAFunctionThatHasChanged) {
  trained("p", "aaab");
  std::string changed(kClassifier);
  write("c.tn", changed.replace(changed.find("102"), 3, "103"));
  const ProcessResult result = tenon({"compile", "c.tn", "--emit", "ir", "--profile", "p", "-j2"});
  EXPECT_THAT(
      result.errors,
      ContainsRegex("^c.tn:5:[0-9]+: warning: the profile does not match 'classify'[^\n]*\n$"));
  const size_t main = outputOf(result).find("function @main");
  EXPECT_THAT(result.output.substr(0, main), Not(HasSubstr("weight")));
  EXPECT_THAT(result.output.substr(main), HasSubstr("weight"));

  write("other.tn", "function @other() { return }");
  EXPECT_THAT(tenon({"compile", "other.tn", "--profile", "p"}).errors,
              HasSubstr("names no function"));
}

TEST_F(Profiles, FollowLocalFunctionsIntoFilesThatAreCompiledApart) {
  const std::string_view helper =
      "__attribute__((noinline)) static int helper(int x) { if (x {}) puts(\"\"); return x; }\n";
  const auto source = [&](std::string_view test, std::string_view rest) {
    std::string text = "int puts(const char*);" + std::string(helper) + std::string(rest);
    return text.replace(text.find("{}"), 2, test);
  };
  write("a.c", source("> 5", "int b(int); int main(int n) { return helper(n) + b(n) - 2; }"));
  write("b.c", source("== 9", "int b(int n) { return helper(n); }"));
  outputOf(tenon({"stats", "a.c", "b.c", "-O1", "--cflag=-ffreestanding", "--profile-out", "p"}));
  const ProcessResult result =
      tenon({"cc", "-O1", "-ffreestanding", "-c", "a.c", "b.c", "--profile", "p"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.errors, "");
}

TEST_F(Profiles, FitNestedFunctionsUnderEveryStrategy) {
  const std::string program = TENON_SOURCE_DIR "/examples/man_or_boy.tn";
  const std::string output = outputOf(tenon({"stats", program, "--profile-out", "p"}));
  for (const char* strategy : {"auto", "closure"}) {
    const ProcessResult result = tenon({"run", program, "--profile", "p", "--nesting", strategy});
    EXPECT_EQ(result.output, output);
    EXPECT_EQ(result.errors, "");
  }
}

TEST_F(Profiles, FitIfTheirRecorderSplitVectorsAsItReadThem) {
  write("v.ll", R"(define i32 @main(i32 %count, ptr %arguments) {
      %one = insertelement <4 x i32> <i32 1, i32 2, i32 3, i32 4>, i32 %count, i32 0
      %sum = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %one)
      %isTen = icmp eq i32 %sum, 10
      br i1 %isTen, label %yes, label %no
    yes:
      ret i32 0
    no:
      ret i32 1
    })");
  write("p", "tenon-profile 1\nfunction @main d13fd5e17b1e592a 1\n  0 1 0\nend\n");
  const ProcessResult result = tenon({"run", "v.ll", "--profile", "p"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.errors, "");
}

TEST_F(Profiles, SendFunctionsThatNeverRanAwayFromTheOthers) {
  trained("p", "a");
  const std::string text = outputOf(tenon({"compile", "c.tn", "--emit", "asm", "--profile", "p"}));
  EXPECT_LT(text.find(".text.unlikely"), text.find("never ran"));
  EXPECT_EQ(text.find(".text.unlikely", text.find("never ran")), text.npos);
}

TEST_F(Profiles, TestAFavouriteCaseBeforeTheTable) {
  trained("p", "ddddddabc");
  const Words compile{"compile", "c.tn", "--print-after", "lower switches", "-o", "c.o"};
  EXPECT_THAT(tenon(compile).errors, Not(ContainsRegex("cmp eq %0, 100")));
  EXPECT_THAT(tenon(compile + Words{"--profile", "p"}).errors,
              ContainsRegex("cmp eq %0, 100.*jumptable"));
}

TEST_F(Profiles, AreOneMoreSettingToCompare) {
  const std::string input(1000, 'd');
  trained("p", input);
  const std::string table =
      outputOf(run({"XDG_CACHE_HOME=" + pathOf("cache"), TENON_PROGRAM, "compare", "c.tn",
                    "--profile", "none,p", "--expect-status", "160"},
                   input));
  // The columns before the instructions' ratio: four of traffic, then instructions.
  EXPECT_THAT(table, ContainsRegex("profile=p( +[0-9,.]+){5} +0\\.[0-8]"));
}

TEST(ProfileText, ReadsTheSameHoweverItWasSaved) {
  const std::string clean = "tenon-profile 1\nfunction @f 00000000000000ab 2\n  3 1 1\nend\n";
  EXPECT_EQ(profileFrom(clean).text(), clean);
  EXPECT_EQ(
      profileFrom("\xEF\xBB\xBFtenon-profile 1\r\n\r\nfunction\t@f ab 2 \r\n3 1 1\rend").text(),
      clean);
}

TEST(ProfileText, SaturatesWhereASumWouldWrap) {
  const std::string record = "function @f 1 18446744073709551615\n";
  EXPECT_THAT(profileFrom("tenon-profile 1\n" + record + record + "end").text(),
              HasSubstr(" 18446744073709551615\n"));
}

TEST(ProfileText, SaysWhereItIsDamaged) {
  const std::string head = "tenon-profile 1\nfunction @f 1 1\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "p:1:1: error: not a profile"},
      {"tenon-profile 2\nend", "p:1:15: error: this Tenon reads profiles of version 1"},
      {head + "0 1 2\n", "p:4:1: error: the profile is cut short"},
      {head + "0 1\nend", "p:3:4: error: expected a count"},
      {head + "0 1 -2\nend", "p:3:5: error: expected a count"},
      {head + "0 1 99999999999999999999\nend", "p:3:5: error: expected a count"},
      {head + "4 1 2\n4 1 2\nend", "p:4:1: error: this block's number is out of order"},
      {head + "0 1 2\nfunction @f 1 1\n0 1 2 3\nend", "p:4:1: error: an earlier record"},
      {head + "function @%4 1 1\nend", "p:3:10: error: expected two hexadecimal digits"},
      {head + "end\n" + head, "p:4:1: error: text after the end"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&text = text] { profileFrom(text); },
                ::testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

/// With the same functions and edges, but counts from zero to the greatest.
Profile scrambled(const Profile& honest, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto anyCount = [&] { return random() % 3 == 0 ? 0 : random() >> random() % 64; };
  Profile lies;
  for (const auto& [name, shapes] : honest.functions()) {
    for (FunctionProfile function : shapes) {
      function.entries = anyCount();
      std::ranges::generate(function.counts, anyCount);
      lies.add(name, std::move(function));
    }
  }
  return lies;
}

TEST_P(ProfilesOnTarget, SaveInstructionsIfTrueAndChangeNoResultIfFalse) {
  const ProgramBatch batch = randomBatch(7000, 8);
  const std::vector inputs{Input::fromText("random.tn", batch.text)};
  const ProcessOptions captured{.capturesOutput = true};
  BuildOptions options{{.target = &target(), .verifies = true}};
  const Training training = train(inputs, options, {}, captured);
  EXPECT_EQ(training.process.output, batch.expectedOutput);

  const auto instructions = [&] {
    const CountedRun counted = CountedProgram(inputs, options).run({}, captured);
    EXPECT_EQ(counted.process.output, batch.expectedOutput);
    return counted.counts.totals.instructions;
  };
  const uint64_t guessed = instructions();
  options.profile = std::make_shared<Profile>(training.profile);
  EXPECT_LT(instructions(), guessed);
  for (uint64_t seed = 0; seed < 2; ++seed) {
    options.profile = std::make_shared<Profile>(scrambled(training.profile, seed));
    EXPECT_EQ(buildAndRun(inputs, options).output, batch.expectedOutput) << seed;
  }
}

TEST_P(ProfilesOnTarget, LoseNoCountToThreadsOrToFork) {
  write("t.c", R"(
    #include <pthread.h>
    #include <sys/wait.h>
    #include <unistd.h>
    __attribute__((noinline)) void step(void) { __asm__ volatile(""); }
    void* work(void* unused) { for (int i = 0; i < 100000; ++i) step(); return 0; }
    int main(void) {
      pthread_t thread;
      fork();
      pthread_create(&thread, 0, work, 0);
      work(0);
      pthread_join(thread, 0);
      wait(0);
    })");
  outputOf(tenon({"stats", "t.c", "--target", GetParam(), "--profile-out", "p"}));
  EXPECT_THAT(read("p"), ContainsRegex("@step [0-9a-f]+ 400000\n"));
}

TEST_P(ProfilesOnTarget, LoseNoCountToAChildThatRunsNoForkHandlers) {
  write("t.c", R"(
    #define _GNU_SOURCE
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    __attribute__((noinline)) void step(void) { __asm__ volatile(""); }
    int main(void) {
      SPLIT;
      for (int i = 0; i < 1000000; ++i) step();
      wait(0);
    })");
  for (const std::string split : {"_Fork()", "syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)"}) {
    outputOf(
        tenon({"stats", "t.c", "-DSPLIT=" + split, "--target", GetParam(), "--profile-out", "p"}));
    EXPECT_THAT(read("p"), ContainsRegex("@step [0-9a-f]+ 2000000\n")) << split;
  }
}

TENON_FOR_EACH_TARGET(ProfilesOnTarget);

}  // namespace
}  // namespace tenon::test
