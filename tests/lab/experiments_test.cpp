// compare, sweep and merge, as a user runs them.
#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tenon/lab/experiment/line_filter.h"
#include "tenon/lab/readable.h"
#include "tenon/lab/report/report.h"
#include "tenon/pipeline/conventions/choice.h"
#include "tenon/tests/support/workspace.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

using Json = nlohmann::json;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kHeaders = R"(
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#ifndef NAME
#define NAME
#endif
#ifdef __OPTIMIZE__
enum { kIsOptimized = 1 };
#else
enum { kIsOptimized = 0 };
#endif
static int fib(int) NAME;
__attribute__((noinline, unused)) static int fib(int n) { return n < 2 ? n : fib(n - 1) * 3 ^ fib(n - 2); }
/* Gives the number of this run, from 1. */
__attribute__((unused)) static long noteRun(void) {
  FILE* log = fopen("runs", "a");
  fputc('.', log);
  long count = ftell(log);
  fclose(log);
  return count;
}
)";

class Experiments : public Workspace {
 protected:
  void writeProgram(std::string_view name, std::string_view body) const {
    write(name, fmt::format("{}int main(int argc, char** argv) {{ {} }}", kHeaders, body));
  }
  ProcessResult lab(const Words& arguments, std::string input = "") const {
    return run(Words{"XDG_CACHE_HOME=" + pathOf("cache"), TENON_PROGRAM} + arguments,
               std::move(input));
  }
  Json reportOf(const Words& arguments, int status = 0, std::string input = "") const {
    const ProcessResult result = lab(arguments + Words{"--json", "-"}, std::move(input));
    EXPECT_EQ(result.status, status) << result.output << result.errors;
    return Json::parse(result.output);
  }
  static Words column(const Json& report, const char* key) {
    Words cells;
    for (const Json& result : report["results"]) cells.push_back(result.value(key, ""));
    return cells;
  }
};

TEST_F(Experiments, CrossesListsAndCountsAsStatsDoes) {
  writeProgram("p.c", "printf(\"%d %s\", fib(argc + 9), argv[0]); return 3;");
  const Json report =
      reportOf({"compare", "p.c", "--convention", "caller-save,callee-save",
                "--saves=simple,dataflow", "--leaf", "off", "--verify", "--expect-status", "3"});
  EXPECT_THAT(
      column(report, "configuration"),
      ElementsAre("platform", "convention=caller-save saves=simple",
                  "convention=caller-save saves=dataflow", "convention=callee-save saves=simple",
                  "convention=callee-save saves=dataflow"));
  EXPECT_EQ(report["results"][0]["options"]["leaf"], "off");
  tenon({"stats", "p.c", "--convention=callee-save", "--saves=simple", "--leaf=off",
         "--boundary=ideal", "--json", "s.json"});
  const Json stats = Json::parse(read("s.json"));
  const Json& result = report["results"][3];
  for (const auto& total : stats["totals"].items()) {
    if (total.key() == "max_stack_bytes") continue;
    EXPECT_EQ(result["totals"][total.key()], total.value()) << total.key();
  }
  EXPECT_EQ(result["exit_status"], 3);
  EXPECT_TRUE(std::filesystem::is_empty(pathOf("cache/tenon")));
}

TEST_F(Experiments, SweepsEachTargetToItsOwnMaximumWithOneFrontEnd) {
  writeProgram("p.c", "return fib(argc + 5) < 0;");
  writeScript(
      "clang",
      fmt::format("case \"$*\" in *-emit-llvm*) printf . >>translations; esac\nexec {} \"$@\"",
                  findClang().require()));
  outputOf(run({"TENON_CLANG=" + pathOf("clang"), TENON_PROGRAM, "sweep", "p.c", "--target", "all",
                "--callee-saved", "0..1,max", "--json", "r.json", "--journal", "journal"}));
  EXPECT_EQ(read("translations").size(), allTargets().size());
  const Json results = Json::parse(read("r.json"))["results"];
  ASSERT_EQ(results.size(), 4 * allTargets().size());
  for (size_t i = 0; i < allTargets().size(); ++i) {
    EXPECT_EQ(results[4 * i + 2]["callee_saved"], 1);
    EXPECT_EQ(results[4 * i + 3]["callee_saved"],
              conventionLimitsOf(*allTargets()[i]).preservedGeneral);
  }
}

TEST_F(Experiments, AFailureIsNeverADataPoint) {
  const std::pair<const char*, const char*> cases[]{
      {"putchar('0' + kIsOptimized);", "standard output differs"},
      {"return !kIsOptimized;", "exited with status 1, not 0"},
      {"fputc(kIsOptimized, out);", "file 'out' differs"},
      {"if (!kIsOptimized) unlink(\"out\");", "left no file 'out'"},
      {"if (!kIsOptimized) raise(SIGKILL);", "SIGKILL"},
      {"while (!kIsOptimized) puts(\"a flood of output\");", "too much output"},
  };
  std::string suite;
  for (size_t i = 0; i < std::size(cases); ++i) {
    writeProgram(fmt::format("{}.c", i),
                 fmt::format("FILE* out = fopen(\"out\", \"w\"); {}", cases[i].first));
    suite += fmt::format("[[program]]\nname = '{0}'\nsources = ['{0}.c']\noutputs = ['out']\n", i);
  }
  write("suite.toml", suite);
  const Json report =
      reportOf({"compare", "--suite", "suite.toml", "-O0,2", "--output-limit", "1"}, 1);
  for (size_t i = 0; i < std::size(cases); ++i) {
    const Json& failed = report["results"][3 * i + 1];
    EXPECT_THAT(failed.value("failure", ""), HasSubstr(cases[i].second));
    EXPECT_FALSE(failed.contains("totals"));
    EXPECT_EQ(report["results"][3 * i + 2]["status"], "ok");
  }
  EXPECT_TRUE(
      report["summary"][0]["configurations"][1]["geometric_mean"]["instructions"].is_null());
}

TEST_F(Experiments, ARowThatRepeatsTheBaselinesSettingHasItsCounts) {
  write("p.c", R"(
    volatile int v;
    __attribute__((noinline)) static void leaf(void) { v = 0; }
    __attribute__((noinline)) static int holds(void) { int a = v; leaf(); return a; }
    int main(void) { return holds() + holds(); })");
  const Json report =
      reportOf({"compare", "p.c", "--target", "all", "--regalloc", "linear-scan,stack"});
  const Json& results = report["results"];
  ASSERT_EQ(results.size(), 3 * allTargets().size());
  for (size_t i = 0; i < results.size(); i += 3) {
    EXPECT_EQ(results[i + 1]["configuration"], "regalloc=linear-scan");
    EXPECT_EQ(results[i + 1]["options"]["convention"], "platform");
    EXPECT_EQ(results[i + 1]["totals"], results[i]["totals"]);
  }
  const Json automatic = reportOf({"compare", "p.c", "--convention", "auto"})["results"][1];
  EXPECT_LT(automatic["ratios"]["frame_traffic"], 1) << "or this program tells nothing apart";
}

TEST_F(Experiments, AnUnexpectedExitStatusGetsNoFiguresAndNoWinner) {
  writeProgram("p.c", "return 1;");
  const Words compare{"compare", "p.c", "--journal", "journal"};
  outputOf(lab(compare + Words{"--expect-status", "1"}));
  const ProcessResult result = lab(compare);
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, AllOf(HasSubstr("FAILED: the program exited with status 1, not 0"),
                                   ::testing::Not(HasSubstr("Least"))));
  EXPECT_THAT(lab({"tune", "p.c"}).errors, HasSubstr("cannot tune p: the program exited"));
}

TEST_F(Experiments, AMeanOverFewerProgramsSaysSoInEveryForm) {
  writeProgram("good.c", "return 0;");
  writeProgram("bad.c", "return 1;");
  write("s.toml",
        "[[program]]\nname = 'good'\nsources = ['good.c']\n"
        "[[program]]\nname = 'bad'\nsources = ['bad.c']\n");
  const Words compare{"compare", "--suite", "s.toml", "--convention", "split:1"};
  EXPECT_THAT(lab(compare + Words{"--json", "r.json", "--html", "r.html"}).output,
              AllOf(HasSubstr("1.000 (1 of 2 programs)"), HasSubstr("The means leave out bad."),
                    HasSubstr("Least instructions (1 of 2 programs): ")));
  const Json summary = Json::parse(read("r.json"))["summary"][0];
  EXPECT_EQ(summary["programs_left_out"], Json{"bad"});
  EXPECT_EQ(summary["configurations"][1]["programs_in_mean"], 1);
  EXPECT_EQ(summary["configurations"][1]["programs_asked_for"], 2);
  const std::string page = pageInChromium("r.html");
  EXPECT_NE(page.find(">1.000 (1 of 2 programs)</td>"), page.npos);
  EXPECT_NE(page.find("Least frame traffic (1 of 2 programs): "), page.npos);

  EXPECT_EQ(reportOf({"merge", "r.json"}, 1)["summary"][0], summary);
  EXPECT_EQ(reportOf(compare + Words{"--shard", "1/2"})["summary"][0]["programs_left_out"],
            Json{"bad"});
}

TEST_F(Experiments, TriesNothingElseOnceTheBaselineRunsOutOfTime) {
  writeProgram("p.c", "for (;;) pause();");
  EXPECT_THAT(column(reportOf({"compare", "p.c", "--timeout", "0.1"}, 1), "failure"),
              ElementsAre(HasSubstr("ran out of time"), kNoBaseline, kNoBaseline));
}

TEST_F(Experiments, FlagsCountsAndRefusesOutputThatDoNotRepeat) {
  writeProgram("p.c", "printf(\"took %d\\nright\\n\", fib(noteRun() + 5));");
  EXPECT_THAT(lab({"compare", "p.c", "-j1"}).output,
              HasSubstr("do not repeat: standard output differs"));
  EXPECT_THAT(outputOf(lab({"compare", "p.c", "-j1", "--ignore-lines", "^took \\d+$"})),
              HasSubstr("Warning: counts do not repeat"));
}

TEST_F(Experiments, ReplaysStandardInputAndTimesEachBuild) {
  writeProgram("p.c", "int n = 0; while (getchar() != EOF) ++n; return n % 251;");
  const Json report = reportOf({"compare", "p.c", "--time", "--time-runs", "3", "--expect-status",
                                std::to_string(200'000 % 251)},
                               0, std::string(200'000, 'x'));
  ASSERT_EQ(report["results"].size(), 3U);
  for (const Json& result : report["results"]) {
    EXPECT_EQ(result["exit_status"], 200'000 % 251);
    EXPECT_EQ(result["time"]["seconds"].size(), 3U);
    EXPECT_EQ(result["time"]["baseline_seconds"], report["results"][0]["time"]["seconds"]);
  }
}

TEST_F(Experiments, TakesWhatItNeedsOfAnEndlessInput) {
  writeProgram("p.c", "return getchar() != 'y';");
  const Words command{"sh", "-c", "yes | \"$0\" compare p.c --json - --journal journal",
                      TENON_PROGRAM};
  EXPECT_EQ(Json::parse(outputOf(run(command)))["results"][2]["exit_status"], 0);
}

TEST_F(Experiments, GivesEachRunOfASuiteFreshFiles) {
  write("s/include/answer.h", "#include <math.h>\n#define ANSWER 40\n");
  writeProgram("s/main.c", R"(int first = fgetc(fopen(argv[1], "r")); unlink(argv[1]);
                              return ANSWER + (first == 'f') + (getchar() == 0xEF);)");
  write("s/data/file", "f");
  write("s/input", "\xEF\xBB\xBF");
  write("s/suite.toml", R"(version = 1
[[program]]
name = "p"
sources = ["*.c"]
cflags = ["-Iinclude", "-include", "include/answer.h"]
libs = ["m"]
args = ["data/file"]
stdin = "input"
files = ["data"]
exit_status = 42
)");
  const Json report = reportOf({"compare", "--suite", "s/suite.toml", "--expect-status", "1"});
  EXPECT_EQ(report["results"][2]["exit_status"], 42);
  EXPECT_EQ(read("s/data/file"), "f");
}

TEST_F(Experiments, ResumesAfterAnInterruptionUnlessAnInputChanged) {
  writeProgram("p.c",
               "if (noteRun() == 4) { kill(getppid(), SIGTERM); pause(); } putchar(LETTER);");
  const Words sweep{
      "sweep", "p.c", "-j1", "--callee-saved=0..2", "--noise-seeds=0", "--cflag=-includeletter.h"};
  for (const auto& [header, runs] :
       {std::pair{"#define LETTER 'a'", 4U + 2}, {"#define LETTER 'b'", 4U + 5}}) {
    write("runs", "");
    write("letter.h", "#define LETTER 'a'");
    const ProcessResult interrupted = lab(sweep);
    EXPECT_EQ(interrupted.status, 128 + SIGTERM);
    EXPECT_THAT(interrupted.errors, HasSubstr("will resume"));
    write("letter.h", header);
    outputOf(lab(sweep));
    EXPECT_EQ(read("runs").size(), runs);
  }
}

TEST_F(Experiments, ShardsUnderGnuParallelMergeIntoTheWhole) {
  writeProgram("p.c", "return fib(argc + 9) < 0;");
  const Words sweep{"sweep", "p.c", "--callee-saved", "0..4"};
  outputOf(run(Words{"HOME=" + pathOf(""), "XDG_CACHE_HOME=", "parallel", "--will-cite", "-q",
                     TENON_PROGRAM} +
               sweep + Words{"--shard", "{}/3", "--json", "{}.json", ":::", "1", "2", "3"}));
  const Json merged = reportOf({"merge", "3.json", "1.json", "2.json"});
  const Json whole = reportOf(sweep);
  EXPECT_EQ(merged["summary"], whole["summary"]);
  EXPECT_EQ(column(merged, "configuration"), column(whole, "configuration"));

  EXPECT_THAT(lab({"merge", "1.json", "3.json"}).errors, HasSubstr("shard 2/3 is missing"));
  EXPECT_THAT(lab({"merge", "1.json", "1.json"}).errors, HasSubstr("both shard 1/3"));
  writeProgram("p.c", "return fib(argc + 8) < 0;");
  outputOf(lab(sweep + Words{"--shard", "2/3", "--json", "2.json"}));
  EXPECT_THAT(lab({"merge", "1.json", "2.json", "3.json"}).errors, HasSubstr("different inputs"));
  EXPECT_THAT(lab({"merge", "p.c"}).errors, HasSubstr("p.c:2:1: error: this is not valid JSON"));
}

TEST_F(Experiments, RefusesWrongUsageBeforeCompiling) {
  write("p.c", "not C");
  const std::pair<Words, const char*> cases[]{
      {{"--callee-saved", "0..99"}, "takes numbers from 0 to"},
      {{"--callee-saved", "3..1"}, "empty range"},
      {{"--callee-saved", "1", "--convention", "platform"}, "only one of them"},
      {{"--saves", "simple,"}, "empty value"},
      {{"--saves", "simple,sometimes"}, "sometimes"},
      {{"--target", "arm,vax"}, "unknown target 'vax'"},
      {{"--expect-status", "256"}, "--expect-status"},
      {{"--train=maybe"}, "takes on or off"},
      {{"--diff", "callee-saved=99"}, "no configuration is labelled"},
      {{"--shard", "0/2"}, "from 1 to N"},
      {{"--ignore-lines", "("}, "not a regular expression"},
      {{"--suite", "s.toml"}, "names its own files"},
      {{"--json", "p.c"}, "both an input and the output"},
  };
  for (const auto& [options, message] : cases) {
    const ProcessResult result = lab(Words{"sweep", "p.c"} + options);
    EXPECT_EQ(result.status, 2) << message;
    EXPECT_THAT(result.errors, HasSubstr(message));
  }
}

TEST_F(Experiments, LocatesEachFaultOfASuite) {
  write("p.c", "");
  const std::string start = "[[program]]\nname = 'p'\nsources = ['p.c']\n";
  const std::pair<std::string, const char*> cases[]{
      {"", "1:1: error: the suite has no [[program]]"},
      {"version = 2", "1:11: error: this suite is of version 2"},
      {"[[program]\n", "1:11: error: "},
      {"[[program]]\nname = 'p'", "1:1: error: this program has no 'sources'"},
      {start + "arguments = []", "4:1: error: unknown key 'arguments'"},
      {start + "args = [1]", "4:9: error: 'args' needs a string"},
      {start + "stdin = 'absent'", "4:9: error: there is no file 'absent'"},
      {start + "outputs = ['../o']", "4:12: error: an output must lie"},
      {start + "ignore_lines = ['[']", "4:17: error: '[' is not a regular expression"},
      {start + "exit_status = 256", "4:15: error: 'exit_status' must be a whole number from 0"},
      {start + "exit_status = '1'", "4:15: error: 'exit_status' must be a whole number from 0"},
      {start + "training = 1", "4:12: error: 'training' must be a table"},
      {start + "training.libs = []", "4:10: error: unknown key 'libs'"},
      {start + start, "5:8: error: another program has this name"},
  };
  for (const auto& [suite, message] : cases) {
    write("s.toml", suite);
    const ProcessResult result = lab({"compare", "--suite", "s.toml"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.errors, HasSubstr(std::string("s.toml:") + message));
  }
}

TEST(LineFilter, DropsWholeLinesThatMatchAnywhere) {
  LineFilter filter;
  EXPECT_EQ(filter.add("[\\d.]+ ms$"), "");
  EXPECT_EQ(filter.apply("a\ntook 1.5 ms\n2 ms late\nd ms\n3 ms"), "a\n2 ms late\nd ms\n");
}

TEST_F(Experiments, MeasuresNoiseWithTheSeedsThatStatsTakes) {
  const std::string source = TENON_SOURCE_DIR "/examples/frames.c";
  const Json report = reportOf({"compare", source, "--registers", "6", "--noise-seeds", "3"});
  const Json& seeded = report["results"][0]["seeded_totals"];
  ASSERT_EQ(seeded.size(), 3U);
  for (size_t seed = 1; seed <= 3; ++seed) {
    tenon({"stats", source, "--registers=6", "--convention=platform", "--boundary=ideal",
           "--allocator-seed", std::to_string(seed), "--json", "s.json"});
    EXPECT_EQ(seeded[seed - 1]["instructions"],
              Json::parse(read("s.json"))["totals"]["instructions"]);
  }
  EXPECT_TRUE(report["summary"][0]["noise"]["frame_traffic"].is_number());
  EXPECT_TRUE(
      reportOf({"compare", source, "--noise-seeds", "0"})["summary"][0]["noise"]["frame_traffic"]
          .is_null());
}

TEST_F(Experiments, TrainsOnTheSuitesOtherInputAndKeepsTheProfileInTheJournal) {
  writeProgram("p.c", R"(
    if (argc > 2) fputc('.', fopen(argv[2], "a"));
    int sum = 0;
    for (int i = 0; i < 1000; ++i) sum += __builtin_expect(i % 100 < atoi(argv[1]), 1) ? fib(i & 3) : getpid() < 0;
    return sum < 0;)");
  const std::string start = "[[program]]\nname = 'p'\nsources = ['p.c']\nargs = ['3']\n";
  write("s.toml",
        start + fmt::format("training.args = ['2', '{}']", realPathOf(pathOf("")) + "/trained"));
  const Words compare{"compare", "--suite", "s.toml", "--train=off,on", "--journal", "journal"};
  const Json results = reportOf(compare)["results"];
  outputOf(tenon({"stats", "p.c", "--profile-out", "profile", "--", "2"}));
  const Json expected = Json::parse(outputOf(
      lab({"compare", "p.c", "--profile", "none,profile", "--json", "-", "--", "3"})))["results"];
  EXPECT_EQ(results[1]["totals"], results[0]["totals"]);
  EXPECT_NE(results[2]["totals"], results[0]["totals"]);
  EXPECT_EQ(results[2]["totals"]["instructions"], expected[2]["totals"]["instructions"]);
  EXPECT_FALSE(results[2].contains("trained_on_its_input"));
  EXPECT_EQ(read("trained"), ".");

  write("s.toml", start + "training.args = ['2']");
  outputOf(lab(compare));
  const std::string journal = read("journal");
  outputOf(lab(compare));
  EXPECT_EQ(read("journal"), journal);

  write("s.toml", start);
  EXPECT_THAT(outputOf(lab(compare)), HasSubstr("its profile comes from the measured input"));
  write("s.toml", start + "training.args = []");
  EXPECT_THAT(column(reportOf(compare, 1), "failure"),
              ElementsAre("", "", HasSubstr("in training, the program was killed")));
}

TEST_F(Experiments, ComparesAnyTwoConfigurationsByFunctionAndByLine) {
  writeProgram("p.c", "return fib(argc + 9) < 0;");
  const Json report = reportOf({"sweep", "p.c", "-g", "--callee-saved", "0,3"});
  for (const Json& result : report["results"]) {
    for (const char* kind : {"functions", "lines"}) {
      for (const size_t column : {1, 2}) {
        uint64_t sum = 0;
        for (const Json& row : result[kind]) sum += row[column].get<uint64_t>();
        EXPECT_EQ(sum, result["totals"][report["cost_columns"][column].get<std::string>()]) << kind;
      }
    }
  }
  write("r.json", report.dump());
  const auto trafficOfFib = [&](size_t i) {
    return grouped(report["results"][i]["functions"][0][2]);
  };
  const std::string figures = fmt::format(" +{} +{} ", trafficOfFib(1), trafficOfFib(2));
  EXPECT_THAT(outputOf(lab({"merge", "r.json", "--diff", "callee-saved=0,callee-saved=3"})),
              AllOf(ContainsRegex("\n  fib" + figures), ContainsRegex("p.c:15" + figures)));
}

TEST_F(Experiments, RanksWindowsByNetTraffic) {
  writeProgram("p.c", "return fib(argc + 11) < 0;");
  const Json report = reportOf({"sweep", "p.c", "--windows", "2,32"});
  const Json& results = report["results"];
  EXPECT_GT(results[1]["ratios"]["net_traffic"], 1);
  EXPECT_EQ(results[2]["totals"]["net_traffic"], 0) << "it only saves general registers";
  EXPECT_EQ(results[2]["totals"]["window_saves_avoided"], results[0]["totals"]["frame_traffic"]);
  EXPECT_EQ(report["summary"][0]["within_noise"]["net_traffic"], Json{"windows=32"});

  write("floats.c", R"(
    double cos(double);
    volatile double v = 1;
    int main(void) { double kept = v; v = cos(v); v = kept; })");
  const Json floats = reportOf(
      {"compare", "floats.c", "--target", "all", "--windows", "8", "--convention", "platform"});
  ASSERT_EQ(floats["results"].size(), 4U);
  for (const Json& each : floats["results"])
    EXPECT_EQ(each["totals"]["net_traffic"], 2) << each["target"];
}

TEST_F(Experiments, OpensAReportOfTheFirstRelease) {
  const std::string path = TENON_SOURCE_DIR "/tests/lab/programs/report-0.1.json";
  const Json old = Json::parse(readFile(path));
  const Json merged = reportOf({"merge", path, "--html", "r.html", "--export", "files"}).flatten();
  const Json leaves = old.flatten();
  for (const auto& [pointer, value] : leaves.items()) {
    if (value.is_number_float()) {
      EXPECT_NEAR(merged.value(pointer, -1.0), value, 1e-9) << pointer;
    } else {
      EXPECT_EQ(merged.at(pointer), value) << pointer;
    }
  }
  EXPECT_THAT(pageInChromium("r.html"),
              HasSubstr("<h3>Functions that changed most from platform to "));
  EXPECT_THAT(lab({"merge", path, "--diff", "callee-saved=0"}).errors,
              HasSubstr("an earlier Tenon"));
}

TEST_F(Experiments, TheStudyFindsPlantedCliffsAndFrailConclusions) {
  outputOf(run({"python3", "-B", TENON_SOURCE_DIR "/tests/lab/study_test.py"}));
}

TEST_F(Experiments, ThePageTakesKeysExportsAndPrintsInChromium) {
  outputOf(
      run({"python3", "-B", TENON_SOURCE_DIR "/tests/lab/report_page_test.py", TENON_PROGRAM}));
}

}  // namespace
}  // namespace tenon::test
