// `tenon explain`: its account of frames and values, and its page.
#include "tenon/lab/explain/explain.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/random_program.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kFrames = R"(
int take(int*), use(int);
struct Big { int a[40]; } shelf, other;
int variables(int i) {
  int escaping = i, table[9] = {0}, promoted = 3;
  volatile int flag = i;
  for (int k = 0; k < i; ++k) table[use(k)] += promoted;
  return take(&escaping) + table[i] + flag;
}
void swap(void) { struct Big held = shelf; shelf = other; other = held; }
int nine(int a, int b, int c, int d, int e, int f, int g, int h, int i) { return a + i; }
)";

/// Thirty values outlive a call, in a loop of ten turns.
std::string crowdedProgram() {
  std::string loads;
  std::string sums;
  for (int i = 0; i < 30; ++i) {
    loads += fmt::format("%v{0}: i32 = load volatile @cell\n", i);
    sums += fmt::format("store volatile @cell, %v{}\n", i);
  }
  return fmt::format(R"(
declare @getpid() -> i32
data @cell = i32 0
function @"</script><b id=bold>"() {{
  %turns: i32 = 10
again:
{}  call @getpid()
{}  %turns = sub %turns, 1
  %goesOn = cmp ne %turns, 0
  branch %goesOn, again, done
done:
  return
}}
function @main() -> i32 {{
  call @"</script><b id=bold>"()
  return 0
}})",
                     loads, sums);
}

class Explain : public Workspace {
 protected:
  static constexpr const char* kOddName = "</script><b id=bold>";
  Explain() { write("crowded.tn", crowdedProgram()); }
  std::string explainCrowded(const Words& options) const {
    return outputOf(
        tenon(Words{"explain", "crowded.tn", "--function", kOddName, "--interprocedural", "off"} +
              options));
  }
};

class ExplainOnTarget : public WorkspaceForTarget {
 protected:
  std::string explained(const std::string& file, const std::string& function,
                        const Words& options = {}) const {
    return outputOf(
        tenon(Words{"explain", file, "--function", function, "--target", GetParam()} + options));
  }
};

TEST_P(ExplainOnTarget, SaysWhyEachVariableIsInTheFrameAndWhereArgumentsArrive) {
  write("f.c", kFrames);
  const std::string text = explained("f.c", "variables");
  EXPECT_THAT(text,
              ContainsRegex("escaping .* address taken: its address is passed to take at f.c:8\n"));
  EXPECT_THAT(text, ContainsRegex(" 36 [^\n]*table [^\n]* array: it is indexed"));
  EXPECT_THAT(text, ContainsRegex("flag [^\n]* volatile:"));
  EXPECT_THAT(text, ContainsRegex("caller's [^\n]* saved: holds v[0-9][^\n]*across calls"));
  EXPECT_THAT(text, ContainsRegex("return address +[^\n]* at CFA-[0-9]+\n"));
  EXPECT_THAT(text, Not(HasSubstr("promoted")));
  EXPECT_THAT(explained("f.c", "swap"),
              ContainsRegex(" 160 [^\n]*held[^\n]* too large: it is copied"));
  EXPECT_THAT(
      explained("f.c", "nine"),
      ContainsRegex(
          "argument 0 \\(i32\\) +in [a-z0-9]+\n.*argument 8 \\(i32\\) +on the stack, at CFA\\+"));
}

TEST_P(ExplainOnTarget, NamesEachVariableThatSharesASlot) {
  write("f.c",
        "void take(char*); void f(void) { { char a[99]; take(a); } { char b[80]; take(b); } }");
  EXPECT_THAT(explained("f.c", "f"), ContainsRegex(" 99 [^\n]*a, b [^\n]* address taken"));
}

/// The rows tile the frame; no two values share a place; and each stay has a story.
void expectConsistent(const Explanation& explanation) {
  int64_t above = 0;
  for (const FrameRow& row : explanation.frame) {
    if (row.offset >= 0) continue;
    EXPECT_EQ(row.offset + static_cast<int64_t>(row.bytes), above) << row.name;
    above = row.offset;
  }
  EXPECT_LE(above, -static_cast<int64_t>(explanation.frameBytes));

  std::map<VirtualId, const ValueStory*> stories;
  for (const ValueStory& story : explanation.values) stories[story.value] = &story;
  for (size_t i = 0; i < explanation.stays.size(); ++i) {
    const Stay& stay = explanation.stays[i];
    EXPECT_TRUE(stories.contains(stay.value));
    // Only what the entry defines is there from the first line on.
    EXPECT_GT(stay.start, 0U) << explanation.placeNames[stay.place];
    if (i == 0 || explanation.stays[i - 1].place != stay.place) continue;
    EXPECT_LE(explanation.stays[i - 1].end, stay.start);
  }
  size_t loads = 0;
  for (const ListingLine& line : explanation.machine) {
    if ((line.cause != Cause::Reload && line.cause != Cause::CallerRestore) || !line.value)
      continue;
    ++loads;
    EXPECT_THAT(stories.at(line.value)->fate,
                HasSubstr(line.cause == Cause::Reload ? "spilled" : "saved"));
  }
  EXPECT_GT(loads, 0U);
}

/// Checks what an explanation claims against where its values stay.
class Claims {
 public:
  explicit Claims(const Explanation& explanation) : all_(explanation) {}

  void check() {
    for (const FrameRow& row : all_.frame) checkRow(row);
    for (const ValueStory& story : all_.values) {
      for (const std::string& reason : story.reasons) checkReason(story.value, reason);
    }
    for (const ListingLine& line : all_.machine) {
      if (line.cause != Cause::Reload && line.cause != Cause::Spill) continue;
      EXPECT_NE(std::ranges::count(all_.assembly, line.step, &ListingLine::step), 0) << line.text;
    }
  }
  static inline std::map<std::string, int> checked;

 private:
  std::vector<Stay> staysAt(uint32_t halfLine) const {
    std::vector<Stay> stays;
    std::ranges::copy_if(all_.stays, std::back_inserter(stays), [&](const Stay& stay) {
      return stay.start <= halfLine && halfLine < stay.end;
    });
    return stays;
  }

  /// In a place whose name ends `place`.
  bool crossesCall(VirtualId value, std::string_view place = "") const {
    return std::ranges::any_of(all_.stays, [&](const Stay& stay) {
      return stay.value == value && (place.empty() || place == all_.placeNames[stay.place]) &&
             std::ranges::any_of(all_.calls, [&](uint32_t call) {
               return stay.start <= 2 * call && 2 * call + 1 < stay.end;
             });
    });
  }

  static std::vector<VirtualId> valuesIn(const std::string& text) {
    static const std::regex kValue("(^| )v([0-9]+)");
    std::vector<VirtualId> values;
    for (std::sregex_iterator each(text.begin(), text.end(), kValue), end; each != end; ++each)
      values.emplace_back(std::stoi((*each)[2]));
    return values;
  }

  void checkRow(const FrameRow& row) const {
    const std::string reg =
        row.name.substr(row.name.find(' ') + 1, row.name.find(" (") - row.name.find(' ') - 1);
    for (const auto& [claim, isTrue] : {std::pair(", across calls", true),
                                        {", between calls", false},
                                        {", around calls", true}}) {
      const size_t at = row.detail.find(claim);
      for (const VirtualId value : valuesIn(row.detail.substr(0, at == row.detail.npos ? 0 : at))) {
        ++checked[claim];
        EXPECT_EQ(crossesCall(value, row.kind == FrameRow::Kind::Saved ? reg : ""), isTrue)
            << row.name << ": " << row.detail;
      }
    }
  }

  void checkReason(VirtualId value, const std::string& reason) const {
    if (reason.find(" for calls.") != reason.npos) {
      ++checked["for calls"];
      EXPECT_TRUE(crossesCall(value)) << reason;
    }
    if (reason.find("for lack of a register") == reason.npos) return;
    ++checked["for lack"];
    const int registers = std::stoi(reason.substr(reason.find("hold all ") + 9));
    bool isCrowdedOut = false;
    for (uint32_t at = 0; at < 2 * all_.machine.size() && !isCrowdedOut; ++at) {
      const std::vector<Stay> stays = staysAt(at);
      isCrowdedOut = std::ranges::count(stays, value, &Stay::value) != 0 &&
                     std::ranges::count_if(
                         stays, [](const Stay& stay) { return !isSlot(stay.place); }) >= registers;
    }
    EXPECT_TRUE(isCrowdedOut) << reason;
  }

  const Explanation& all_;
};

TEST_P(ExplainOnTarget, FollowsEveryValueOfRandomPrograms) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    const RandomProgram program = randomProgram(seed);
    BuildOptions options{{.target = &target(), .registerLimit = 8}};
    options.saves = seed % 2 == 0 ? SavePlacement::Dataflow : SavePlacement::Simple;
    options.convention = std::array{"auto", "callee-save", "per-function"}[seed % 3];
    const Explanation explanation =
        explain(std::vector{Input::fromText("r.tn", program.text)}, options, program.name);
    expectConsistent(explanation);
    Claims(explanation).check();
  }
  for (const char* claim : {", across calls", ", around calls", "for calls", "for lack"})
    EXPECT_GT(Claims::checked[claim], 0) << claim;
}

TEST_P(ExplainOnTarget, NamesEveryLocalOfUnoptimisedCodeAndTheValuesOfOptimisedCode) {
  write("f.c", kFrames);
  const std::string text = explained("f.c", "variables", {"-O0"});
  for (const std::string name : {"i", "escaping", "table", "promoted", "flag", "k"})
    EXPECT_THAT(text, ContainsRegex(" " + name + " \\(slot[0-9]+\\) "));
  EXPECT_THAT(explained("f.c", "variables"),
              ContainsRegex("i: argument 0.*holds [^\n]*v[0-9]+ \\(k\\)"));
}

TEST_P(ExplainOnTarget, EmitsOneFunctionWithItsConditionsByName) {
  write("f.c",
        "int other(int x) { return x; } void g(void); void wanted(int x) { if (x == 9) g(); }");
  const Words command{"compile", "f.c", "--function", "wanted", "--target", GetParam(), "--emit"};
  for (const char* form : {"asm", "ir", "mir", "frames"})
    EXPECT_THAT(outputOf(tenon(command + Words{form})),
                testing::AllOf(HasSubstr("wanted"), Not(HasSubstr("other"))));
  EXPECT_THAT(outputOf(tenon(command + Words{"mir"})), ContainsRegex(" if (ne|eq|e)\n"));
  EXPECT_EQ(tenon(command + Words{"obj"}).status, 2);
}

TENON_FOR_EACH_TARGET(ExplainOnTarget);

TEST_F(Explain, NamesTheCallAndTheAllocatorsStepsForASavedValue) {
  const std::string text = explainCrowded({"--target", "x86_64"});
  EXPECT_THAT(text, ContainsRegex("It outlives a call of getpid.*survives[ \n]+it[ \n]+\\(6\\)"));
  EXPECT_THAT(text,
              ContainsRegex("Allocator, step 1: (lost r[a-z0-9]+ to v|no register for all of it)"));
  EXPECT_THAT(text, ContainsRegex("slot[0-9]+ [^\n]*: v[0-9]+"));
}

TEST_F(Explain, SaysWhichCallsAreGoneAndWhichConventionTheFunctionHas) {
  write("f.c", R"(
    int use(int);
    static int square(int x) { return use(x) * x; }
    __attribute__((const)) int idle(int);
    int sum(int n) { (void)idle(n); return n == 0 ? 0 : square(n) + sum(n - 1); })");
  const std::string text =
      outputOf(tenon({"explain", "f.c", "--function", "sum", "--target", "x86_64"}));
  EXPECT_THAT(text, testing::AllOf(HasSubstr("convention System V (under --convention auto)"),
                                   HasSubstr("Clang removed the recursion"),
                                   HasSubstr("Clang inlined square."),
                                   HasSubstr("Clang removed or replaced each call of idle.")));
  EXPECT_THAT(outputOf(tenon({"explain", "f.c", "--function", "sum", "-O1"})),
              HasSubstr("Tenon's optimiser inlined square."));
  EXPECT_THAT(outputOf(tenon({"explain", "f.c", "--function", "sum", "-O0"})),
              Not(ContainsRegex("removed|inlined")));
}

TEST_F(Explain, ThePageTakesKeysKeepsItsPlaceAndFitsAPhoneInChromium) {
  outputOf(
      run({"python3", "-B", TENON_SOURCE_DIR "/tests/lab/explain_page_test.py", TENON_PROGRAM}));
}

TEST_F(Explain, WorksWithEveryAllocator) {
  EXPECT_THAT(explainCrowded({"--regalloc", "stack"}), Not(HasSubstr("for lack of a register")));
  for (const char* allocator : {"stack", "classic", "coloring"}) {
    EXPECT_THAT(explainCrowded({"--regalloc", allocator}), HasSubstr("Allocator, step 1: spilled"))
        << allocator;
  }
}

TEST_F(Explain, ShowsWhatNestedFunctionsCapture) {
  write("n.tn", R"(
    function @outer(%step: i32) -> i32 {
      %total: i32 = 0
      function @inner() {
        outer %total
        %total = add %total, %step
        return
      }
      call @inner()
      return %total
    })");
  EXPECT_THAT(
      outputOf(tenon({"explain", "n.tn", "--function", "outer", "--nesting", "static-link"})),
      ContainsRegex("total[^\n]* captured: a nested function uses it"));
}

TEST_F(Explain, CountsWhatAProfileCounted) {
  outputOf(tenon({"stats", "crowded.tn", "--profile-out", "p"}));
  EXPECT_THAT(explainCrowded({"--profile", "p"}),
              ContainsRegex("In the profile it ran once.*Stored or loaded 20 times for"));
}

TEST_F(Explain, CountsALoopThatOnlyExitEnds) {
  write("loop.tn", R"(
    declare @exit(i32)
    function @step(%n: i32) noinline {
      %ends = cmp eq %n, 9999
      branch %ends, end, more
    end:
      call @exit(0)
    more:
      return
    }
    function @main() -> i32 {
      %n: i32 = 0
    again:
      call @step(%n)
      %n = add %n, 1
      %goesOn = cmp ne %n, 0
      branch %goesOn, again, done
    done:
      return 1
    })");
  outputOf(tenon({"stats", "loop.tn", "--profile-out", "p"}));
  EXPECT_THAT(outputOf(tenon({"explain", "loop.tn", "--profile", "p", "--convention", "caller-save",
                              "--whole-program"})),
              ContainsRegex("a call of step[ \n]+\\(in[ \n]+m[0-9],[ \n]+9,999[ \n]+times"));
}

TEST_F(Explain, SuggestsNamesAndLeavesAnOldPageAlone) {
  write("old.html", "old");
  const ProcessResult result =
      tenon({"explain", "crowded.tn", "--function", "mai", "--html", "old.html"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, ContainsRegex("no function 'mai'.*they have main\n"));
  EXPECT_EQ(read("old.html"), "old");
  EXPECT_EQ(tenon({"explain", "crowded.tn", "--html", "crowded.tn"}).status, 2);
}

TEST_F(Explain, ShowsARunsCountsOnTheCodeThatStatsCounts) {
  write("p.c", R"(
    int getpid(void), atoi(const char*);
    __attribute__((noinline)) int work(int n) {
      int sum = 0;
      for (int i = 0; i < n; ++i) sum += i % 7 == 0 ? getpid() & 1 : i & 3;
      return sum;
    }
    int main(int argc, char** argv) { return work(atoi(argv[1])) + work(argc) < 0; })");
  write("s.toml", "[[program]]\nname = 'p'\nsources = ['p.c']\nargs = ['700']\n");
  for (const Target* target : allTargets()) {
    const Words options{"--suite",     "s.toml",   "--convention",
                        "caller-save", "--target", std::string(target->platform.name)};
    const auto pageOf = [&](const Words& more) {
      const std::string page =
          outputOf(tenon(Words{"explain", "--function", "work", "--html", "-"} + options + more));
      const size_t start = page.find("[{\"assembly");
      return nlohmann::json::parse(page.substr(start, page.find("</script>", start) - start))[0];
    };
    const nlohmann::json counted = pageOf({"--counts"});
    const nlohmann::json plain = pageOf({});
    EXPECT_EQ(counted["entries"], 2);
    ASSERT_EQ(counted["assembly"].size(), plain["assembly"].size());
    for (size_t i = 0; i < plain["assembly"].size(); ++i)
      EXPECT_EQ(counted["assembly"][i][0], plain["assembly"][i][0]);

    double calls = 0;
    double restores = 0;
    for (const nlohmann::json& line : counted["machine"]) {
      if (line[0].get<std::string>().contains("getpid")) calls += 2 * line[2].get<double>();
      if (line[4] == nameOf(Cause::CallerRestore)) restores += 2 * line[2].get<double>();
    }
    EXPECT_NEAR(calls, 101, 1e-6);
    const auto stats =
        nlohmann::json::parse(outputOf(tenon(Words{"stats", "--json", "-"} + options)));
    for (const nlohmann::json& function : stats["functions"]) {
      if (function["name"] == "work.body") restores -= function["caller_restores"].get<double>();
    }
    EXPECT_NEAR(restores, 0, 1e-6);
  }
}

TEST_F(Explain, ChromiumDrawsEachViewOfTwoTargetsAndShowsNamesAsText) {
  outputOf(tenon({"stats", "crowded.tn", "--profile-out", "p"}));
  explainCrowded({"--target", "x86_64,arm", "--profile", "p", "--html", "e.html"});
  write("e.html", read("e.html") + R"js(<script>
    const all = (selector) => [...document.querySelectorAll(selector)];
    const open = (title) => all("nav button").find((each) => each.textContent === title).click();
    const inEachPane = (test) => all(".pane").map((pane) => test((s) => pane.querySelector(s), pane));
    const seen = {frame: inEachPane((find) => /return address/.test(find(".frame").textContent))};
    open("Reasons");
    seen.story = inEachPane((find) => {
      find(".reasons a[data-value]").click();
      return /Stored or loaded [1-9]\d times/.test(find(".story").textContent);
    });
    seen.intervals = inEachPane((find) => {
      find(".buttons button:nth-child(2)").click();
      const [line, bar] = [find(".line.linked .tag").parentNode, find(".bar.slot")];
      return /caller/.test(line.textContent) && bar.getBoundingClientRect().height > 100;
    });
    open("Code");
    all("#options input").filter((box) => !box.checked).forEach((box) => box.click());
    seen.linked = inEachPane((find, pane) => {
      [...pane.querySelectorAll(".line")].find((line) => line.dataset.key === "ir" && /call @getpid/.test(line.textContent)).click();
      return [...pane.querySelectorAll(".linked")].filter((line) => /getpid/.test(line.textContent)).length;
    });
    document.body.dataset.seen = Object.entries(seen).join(" ");
  </script>)js");
  const std::string page = pageInChromium("e.html");
  EXPECT_THAT(page.substr(page.find("<body"), 200),
              HasSubstr("frame,true,true story,true,true intervals,true,true linked,4,4"));
  EXPECT_NE(page.find("<h1>&lt;/script&gt;&lt;b id=bold&gt;</h1>"), page.npos);
  EXPECT_EQ(page.find("<b id=\"bold\""), page.npos);
}

}  // namespace
}  // namespace tenon::test
