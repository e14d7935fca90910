// Conventions that are settled function by function, and what else callers learn from callees.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/frames/check_frame.h"
#include "tenon/frontends/llvm/reader.h"
#include "tenon/ir/text/text.h"
#include "tenon/lab/counts/counts.h"
#include "tenon/lab/training/training.h"
#include "tenon/pipeline/ipra/check_clobbers.h"
#include "tenon/pipeline/passes.h"
#include "tenon/tests/targets/every_target.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kCommonC = R"(
  #include <stdlib.h>
  #define APART __attribute__((noinline))
  #define RARELY(x) __builtin_expect(x, 0)
  volatile int v[40];
  APART static void outside(void) { v[0] = atoi((const char*)&v[39]); }
)";

/// `main` keeps three values across a call of `@callee`, which does `{1}`.
constexpr const char* kCallerTn = R"(
data @cells = zero 64
{0} function @callee(%x: i32) noinline {{
  {1}
  return
}}
function @main() -> i32 {{
  %a: i32 = load volatile @cells
  %b: i32 = load volatile @cells
  %c: i32 = load volatile @cells
  call @callee(%a)
  store volatile @cells, %b
  store volatile @cells, %c
  return %a
}})";

std::string callerOf(const char* linkage, const char* body = "store volatile @cells, %x") {
  return fmt::format(kCallerTn, linkage, body);
}

class PerFunction : public OnTarget {
 protected:
  static BuildOptions under(const char* convention, std::optional<bool> isInterprocedural = {}) {
    BuildOptions options = verifying();
    options.convention = convention;
    options.isInterprocedural = isInterprocedural;
    options.isWholeProgram = true;
    return options;
  }
  static Counts count(const Input& input, const BuildOptions& options = under("per-function")) {
    const CountedRun run = CountedProgram({&input, 1}, options, 0)
                               .run({}, {.capturesOutput = true, .capturesErrors = true});
    EXPECT_EQ(run.process.status, 0) << run.process.errors;
    return run.counts;
  }
  /// Under per-function, with a profile of its own run.
  static Counts countTrained(const Input& source) {
    BuildOptions options = under("per-function");
    const Input input = translateInput(source, options);
    options.profile = std::make_shared<Profile>(train({&input, 1}, options, {}, {}).profile);
    return count(input, options);
  }
  static Input inC(const std::string& source) {
    return Input::fromText("test.c", kCommonC + source);
  }
  static Totals totalsOf(const Counts& counts, const std::string& name) {
    for (const FunctionCounts& function : counts.functions) {
      if ((function.name == name || function.name == name + ".body") && !function.isBridge) {
        return function.totals;
      }
    }
    ADD_FAILURE() << name << " did not run";
    return {};
  }
  static uint64_t savesOf(const Totals& totals) {
    return totals.calleeSaves + totals.callerSaves + totals.spills;
  }
  static std::string assemblyOf(const std::string& text, CompileOptions options) {
    Module module(target().pointerBits());
    readTenon(SourceText::fromString("test.tn", text), module);
    options.emit = Emit::Assembly;
    return compile(module, options).output;
  }
  static std::string mainIn(const std::string& assembly) {
    return assembly.substr(assembly.find("\nmain:"));
  }
};
TENON_ON_EVERY_TARGET(PerFunction);

TEST_P(PerFunction, ACallerKeepsValuesInWhatItsCalleeLeavesAlone) {
  const auto savesUnder = [](const BuildOptions& options) {
    const std::string text = mainIn(assemblyOf(callerOf("internal"), options));
    return text.find(" save") != text.npos || text.find("spill") != text.npos;
  };
  if (target().convention(ConventionName::Platform)->arguments.general.size() > 4) {
    EXPECT_FALSE(savesUnder(under("auto")));
    EXPECT_FALSE(savesUnder(under("platform", true)));
  }
  EXPECT_THAT(mainIn(assemblyOf(callerOf("internal"), under("caller-save", true))),
              Not(HasSubstr("caller save")));
  EXPECT_TRUE(savesUnder(under("platform")));
  EXPECT_EQ(assemblyOf(callerOf("internal"), under("auto", false)),
            assemblyOf(callerOf("internal"), under("platform")));
}

TEST_P(PerFunction, ACallThatReturnsTwiceKeepsNoMoreThanThePlatformPreserves) {
  std::string text = callerOf("internal");
  text.insert(text.find("@callee(%a)"), "returnstwice ");
  EXPECT_THAT(mainIn(assemblyOf(text, under("auto"))), ContainsRegex(" save|spill"));
}

TEST_P(PerFunction, AReplaceableCalleeKeepsThePlatformsAssumptions) {
  EXPECT_EQ(assemblyOf(callerOf("weak"), under("per-function")),
            assemblyOf(callerOf("weak"), under("platform")));
  std::array shared{under("per-function"), under("platform")};
  for (BuildOptions& options : shared) options.isPositionIndependent = true;
  EXPECT_EQ(assemblyOf(callerOf(""), shared[0]), assemblyOf(callerOf(""), shared[1]));
}

TEST_P(PerFunction, AVisibleCalleeIsTrustedOnlyInAWholeProgram) {
  for (const char* linkage : {"", "hidden", "protected"}) {
    const std::string platform = assemblyOf(callerOf(linkage), under("platform"));
    for (BuildOptions options : {under("auto"), under("per-function"), under("platform", true)}) {
      EXPECT_NE(assemblyOf(callerOf(linkage), options), platform) << linkage;
      options.isWholeProgram = false;
      EXPECT_EQ(assemblyOf(callerOf(linkage), options), platform) << linkage;
    }
  }
}

TEST_P(PerFunction, OnlyThatConventionBridgesAVisibleFunction) {
  EXPECT_THAT(mainIn(assemblyOf(callerOf(""), under("per-function"))), HasSubstr("callee.body"));
  EXPECT_THAT(assemblyOf(callerOf(""), under("auto")), Not(HasSubstr(".body")));
}

TEST_P(PerFunction, ArgumentsArriveWhereTheCalleeWantsThem) {
  const Counts counts = countTrained(inC(R"(
    APART static void keeps(int a, int b) { outside(); v[1] = a; v[2] = b; }
    APART static void many(int a, int b, int c, int d, int e, int f, int g) {
      v[1] = a, v[2] = b, v[3] = c, v[4] = d, v[5] = e, v[6] = f, v[7] = g;
    }
    int main(void) {
      keeps(v[1], v[2]);
      many(v[1], v[2], v[3], v[4], v[5], v[6], v[7]);
      return 0;
    })"));
  EXPECT_EQ(totalsOf(counts, "keeps").moves, 0);
  EXPECT_EQ(totalsOf(counts, "keeps").argumentSaves, 0);
  EXPECT_EQ(totalsOf(counts, "many").stackArguments, 0);
  EXPECT_EQ(totalsOf(counts, "main").callsUnderConvention, 2);
}

TEST_P(PerFunction, ASaveGoesToWhicheverSideRunsLessOften) {
  const Counts counts = countTrained(inC(R"(
    #define HOLD_THREE { int a = v[1], b = v[2], c = v[3]; outside(); v[1] = c, v[2] = a, v[3] = b; }
    APART static void always(void) HOLD_THREE
    APART static void seldom(void) { if (RARELY(v[9])) HOLD_THREE }
    APART static void calls_seldom(void) { for (int i = v[8]; i < 100; i++) seldom(), v[7] = i; }
    int main(void) {
      for (int i = v[8]; i < 100; i++) always();
      calls_seldom();
      return 0;
    })"));
  EXPECT_LE(savesOf(totalsOf(counts, "always")), 100 * 1) << "at most the frame pointer";
  EXPECT_EQ(savesOf(totalsOf(counts, "seldom")), 0);
  EXPECT_LE(savesOf(totalsOf(counts, "calls_seldom")), 2);
  EXPECT_LT(savesOf(totalsOf(counts, "main")), 20);
}

TEST_P(PerFunction, WithoutAProfileAFunctionThatCallsKeepsWhatThePlatformPreserves) {
  const Counts counts = count(inC(R"(
    APART static void holds(void) { int a = v[1], b = v[2]; outside(); v[1] = b, v[2] = a; }
    int main(void) {
      int a = v[3], b = v[4], c = v[5];
      for (int i = v[8]; i < 100; i++) holds(), v[3] = a, v[4] = b, v[5] = c;
      return 0;
    })"));
  EXPECT_EQ(totalsOf(counts, "main").callerRestores, 0);
  EXPECT_GE(totalsOf(counts, "holds").calleeSaves, 200);
}

TEST_P(PerFunction, AFastPathBetweenSlowOnesBuildsNoFrame) {
  const Counts counts = count(inC(R"(
    APART static int checked(int n) {
      if (RARELY(v[1])) outside();
      v[2] = n;
      if (RARELY(v[3])) abort();
      v[4] = n;
      if (RARELY(v[5])) { outside(); return 1; }
      return 0;
    }
    int main(void) { return checked(v[0]); })"));
  const Totals checked = totalsOf(counts, "checked");
  EXPECT_EQ(checked.frameTraffic, target().registers.linkRegister ? 0 : 1) << "only ret's own";
}

TEST_P(PerFunction, AColdCalleeSavesWhatItsCallersHold) {
  const Counts counts = count(inC(R"(
    APART __attribute__((cold)) static void complain(void) { outside(); v[9] = 1; }
    APART static void holds(void) {
      int a = v[1], b = v[2], c = v[3];
      complain();
      v[1] = c, v[2] = a, v[3] = b;
    }
    int main(void) { holds(); return 0; })"));
  EXPECT_GE(totalsOf(counts, "complain").calleeSaves, 3);
  EXPECT_EQ(totalsOf(counts, "holds").callerSaves, 0);
}

TEST_P(PerFunction, AnIndirectCallWithProvedTargetsClobbersOnlyWhatTheyDo) {
  const auto savesWith = [](const std::string& qualifier) {
    const Counts counts = count(inC("#define QUALIFIER " + qualifier + R"(
      static void one(void) { v[1] = 0; }
      static void two(void) { v[2] = 0; }
      void (*QUALIFIER table[])(void) = {one, two};
      volatile double w[3];
      int main(void) {
        double a = w[0], b = w[1], c = w[2];
        table[v[0]]();
        w[0] = b, w[1] = c, w[2] = a;
        return 0;
      })"));
    return savesOf(totalsOf(counts, "main"));
  };
  EXPECT_GE(savesWith(""), savesWith("const") + 2);
}

TEST_P(PerFunction, ACycleOfTailCallsStillNeedsNoStack) {
  const Counts counts = count(inC(R"(
    int ping(int n);
    APART static int pong(int n) { int a = v[1], b = v[2]; outside(); v[3] = a + b; return ping(n - 1); }
    APART static int relay(int n) { int a = v[1]; outside(); v[3] = a; return pong(n); }
    APART int ping(int n) { return n == 0 ? v[7] : relay(n); }
    int main(void) { return ping(10000); })"));
  EXPECT_LT(counts.totals.maxStackBytes, 1000);
}

TEST_P(PerFunction, ALocalFunctionThatGeneratedCodeCallsKeepsThePlatformsConvention) {
  const std::string text = R"(
    data @from = i32 7
    data @to = zero 4
    data @size = i32 4
    internal function @memmove(%to: ptr, %from: ptr, %size: ptr) noinline {
      %word: i32 = load %from
      store %to, %word
      return
    }
    function @main() -> i32 {
      call @memmove(@to, @to, 4)
      %size: i32 = load volatile @size
      %wide: ptr = zext %size
      memmove @to, @from, %wide
      %copied: i32 = load volatile @to
      %wrong = sub %copied, 7
      return %wrong
    })";
  EXPECT_EQ(totalsOf(count(Input::fromText("test.tn", text)), "memmove").activations, 2);
}

TEST_P(PerFunction, ALocalOutlastsTheBlockThatTookItsAddress) {
  const std::string assembly = assemblyOf(R"(
    declare @fill(ptr)
    function @main(%p: ptr, %c: i1) -> i32 {
      %buffer = local 1000
      branch %c, own, join
    own:
      call @fill(%buffer)
      %p = %buffer
      jump join
    join:
      %word: i32 = load volatile %p
      return %word
    })",
                                          under("platform"));
  const size_t call = assembly.find("fill");
  EXPECT_THAT(assembly.substr(call, assembly.find("stack adjust", call) - call),
              ContainsRegex("movl \\(|ldr|lw"));
}

TEST_P(PerFunction, ATinyLeafIsInlinedUnlessItForbidsThat) {
  const auto callsWith = [](const char* flag, const BuildOptions& options) {
    return count(Input::fromText("test.tn", fmt::format(R"(
      data @cell = i32 -5
      function @clamp(%x: i32) -> (i32, i32) {} {{
        %negative = cmp slt %x, 0
        branch %negative, low, fine
      low:
        return 0, 1
      fine:
        return %x, 0
      }}
      function @main() -> i32 {{
        %x: i32 = load volatile @cell
        %y, %was = call @clamp(%x)
        %z, %is = call @clamp(%was)
        %sum = add %y, %is
        %one = sub %z, 1
        %wrong = or %sum, %one
        return %wrong
      }})",
                                                        flag)),
                 options)
        .totals.calls;
  };
  EXPECT_EQ(callsWith("", under("auto")), 0);
  EXPECT_EQ(callsWith("noinline", under("auto")), 2);
  EXPECT_EQ(callsWith("", under("platform")), 2);
}

TEST_P(PerFunction, IdleVectorRegistersStandInForSlotsWhereTheTargetGains) {
  const Input input = inC(R"(
    #define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17)
    #define LOAD(n) int a##n = v[n] + n;
    #define STORE(n) v[20] = a##n;
    int main(void) {
      EACH(LOAD)
      for (int i = v[0]; i < 1000; i++) { EACH(STORE) }
      return v[20] - 17;
    })");
  const Totals plain = count(input, under("auto", false)).totals;
  const Totals leased = count(input, under("auto")).totals;
  EXPECT_EQ(plain.vectorSpills, 0);
  if (target().registers.vectorSlots.empty()) {
    EXPECT_EQ(leased.vectorSpills, 0);
  } else {
    EXPECT_GE(plain.reloads, 3000);
    EXPECT_GE(leased.vectorSpills, 3000);
    EXPECT_LT(leased.reloads, 100);
  }
}

TEST_P(PerFunction, ALongChainOfCallsCompilesAlikeOnAnyNumberOfThreads) {
  constexpr int kFunctions = 300;
  std::string text = "data @cell = zero 4\n";
  for (int n = 0; n < kFunctions; ++n) {
    text += fmt::format(
        "internal function @f{}(%x: i32) -> i32 {{\n %a = call @f{}(%x)\n %b = call @f{}(%a)\n"
        " %c = add %b, %x\n return %c\n}}\n",
        n, (n + 1) % kFunctions, (n * 7 + 3) % kFunctions);
  }
  BuildOptions several = under("per-function");
  several.threads = 4;
  EXPECT_EQ(assemblyOf(text, several), assemblyOf(text, under("per-function")));
}

TEST_P(PerFunction, TheScanOfLlvmTextMissesNoUseOfAFunction) {
  Module module(target().pointerBits());
  readLlvm(SourceText::fromString("test.ll", R"(
    define internal void @"odd name"() { ret void
    }
    define internal void @plain() { ret void
    }
    define internal void @forced() { ret void
    }
    define void @user() {
      store ptr @"odd name", ptr null
      call void @plain()
      musttail call void @forced()
      ret void
    })"),
           module);
  const CallGraph graph(module, {}, false);
  EXPECT_TRUE(graph[FunctionId(0)].hasBlindCallers);
  EXPECT_FALSE(graph[FunctionId(1)].hasBlindCallers);
  EXPECT_TRUE(graph[FunctionId(2)].hasBlindCallers);
  EXPECT_THAT(graph.calleesOf(FunctionId(3)), ::testing::ElementsAre(FunctionId(1)));
}

/// Compiles a callee and its caller as far as the checks, and lets a test spoil either.
class PlantedClobberFaults : public PerFunction {
 protected:
  using Plant = void (*)(MachineFunction&, Convention& exact);

  static std::string faultIn(uint32_t victim, Plant plant) {
    Module module(target().pointerBits());
    readTenon(
        SourceText::fromString(
            "test.tn",
            callerOf("internal",
                     "%y = mul %x, %x\n store volatile @cells, %y\n store volatile @cells, %x")),
        module);
    const CompileOptions options = under("auto");
    const ModuleConventions conventions(module, options);
    module.reserveRuntimeSymbols();
    for (uint32_t number = 0;; ++number) {
      FunctionCode code;
      std::string text;
      Unit unit{module, options, target(), conventions, number, {code, text}};
      for (const Pass& pass : passesFor(options)) {
        if (pass.name == "check frame") break;
        pass.run(unit);
      }
      if (number != victim) continue;
      const Convention* published = conventions.ipra()->published(*unit.ir);
      Convention exact = published != nullptr ? *published : unit.convention();
      plant(unit.machine, exact);
      try {
        checkFrame(unit.machine, *unit.frame);
        checkClobbers(unit.machine, *unit.frame, exact, conventions);
      } catch (const Error& error) {
        return error.what();
      }
      return "";
    }
  }
};
TENON_ON_EVERY_TARGET(PlantedClobberFaults);

TEST_P(PlantedClobberFaults, AreCaught) {
  for (const uint32_t victim : {0, 1}) {
    EXPECT_EQ(faultIn(victim, [](MachineFunction&, Convention&) {}), "");
  }
  EXPECT_THAT(faultIn(0,
                      [](MachineFunction& function, Convention& exact) {
                        exact.preserved = function.registerFile->allocatable -
                                          RegisterSet::of({function.registerFile->linkRegister});
                      }),
              HasSubstr("callers are told is preserved"));
  EXPECT_THAT(faultIn(0,
                      [](MachineFunction&, Convention& exact) {
                        std::swap(exact.arguments.general[0], exact.arguments.general[1]);
                      }),
              HasSubstr("read from another register"));
  EXPECT_THAT(faultIn(0, [](MachineFunction& function,
                            Convention&) { function.blocks[kEntryBlock].neverReturns = true; }),
              HasSubstr("a dead end returns"));
  EXPECT_THAT(faultIn(1,
                      [](MachineFunction& function, Convention&) {
                        for (CallFacts& call : function.calls) call.clobbers = {};
                      }),
              HasSubstr("trusted with more"));
  EXPECT_THAT(faultIn(1,
                      [](MachineFunction& function, Convention&) {
                        for (const MachineInstruction& each : function.instructions) {
                          if (!each.has(machine_trait::kCall)) continue;
                          function.operands(each).back().reg = function.registerFile->framePointer;
                        }
                      }),
              HasSubstr("does not look for it"));
}

}  // namespace
}  // namespace tenon::test
