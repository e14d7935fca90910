// Counts of programs that are small enough to count by reading, on every target.
#include "tenon/lab/counts/counts.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <future>

#include "tenon/tests/support/paths.h"
#include "tenon/tests/targets/every_target.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

using ::testing::FieldsAre;

constexpr const char* kPrelude = R"(
  #define _GNU_SOURCE
  #include <pthread.h>
  #include <setjmp.h>
  #include <signal.h>
  #include <stdlib.h>
  #include <sys/wait.h>
  #include <unistd.h>
  #define KEPT __attribute__((noinline))
  volatile int sink;
  KEPT void leaf(void) { sink = 1; }
  KEPT void leaves(int n) { while (n--) leaf(); sink = 2; }
)";

class Counting : public OnTarget {
 protected:
  static BuildOptions under(const char* convention) {
    BuildOptions options = verifying();
    options.convention = convention;
    options.isWholeProgram = true;
    return options;
  }
  static CountedRun count(const Input& input, const BuildOptions& options, unsigned windows = 0) {
    return CountedProgram({&input, 1}, options, windows)
        .run({}, {.capturesOutput = true, .capturesErrors = true});
  }
  static CountedRun countC(const std::string& source, unsigned windows = 0) {
    return count(Input::fromText("test.c", kPrelude + source), under("platform"), windows);
  }
  /// `main` makes `call` three times.
  static Counts countThrice(const std::string& functions, const std::string& call,
                            const BuildOptions& options = under("platform")) {
    const std::string text = fmt::format(
        "data @cells = zero 512\n"
        "function @use(%x: i32) {{\n store volatile @cells, %x\n return\n}}\n{0}\n"
        "function @main() -> i32 {{\n call {1}\n call {1}\n call {1}\n return 0\n}}\n",
        functions, call);
    const CountedRun run = count(Input::fromText("test.tn", text), options);
    EXPECT_EQ(run.process.status, 0) << run.process.errors;
    return run.counts;
  }
  /// By the name that it has in the source.
  static FunctionCounts functionOf(const Counts& counts, const std::string& name) {
    for (const FunctionCounts& function : counts.functions) {
      const bool isNamed = function.name == name || function.name.starts_with(name + '.');
      if (isNamed && !function.isBridge) return function;
    }
    ADD_FAILURE() << name << " did not run";
    return {};
  }
  static Totals totalsOf(const Counts& counts, const std::string& name) {
    return functionOf(counts, name).totals;
  }
  static bool hasLinkRegister() { return static_cast<bool>(target().registers.linkRegister); }
  static bool isRiscV() { return target().platform.name == "riscv64"; }
  static const Convention& platform() { return *target().convention(ConventionName::Platform); }

  /// The start of a list of parameters, and of one of arguments, after which no register is left.
  static std::pair<std::string, std::string> fillingRegisters() {
    std::string parameters;
    std::string arguments;
    for (size_t i = 0; i < platform().arguments.general.size(); ++i) {
      parameters += fmt::format("%r{}: ptr, ", i);
      arguments += "0, ";
    }
    return {parameters, arguments};
  }

  /// Runs the uncounted program one instruction at a time, and counts those in section "counted".
  static std::pair<ProcessResult, uint64_t> trace(const Input& input, BuildOptions options) {
    const TemporaryDirectory directory;
    options.linkFlags = {"-no-pie", "-Wl,--section-start=counted=0x1000000"};
    // What a linker adds against a processor's errata is not counted.
    if (target().platform.name == "aarch64") {
      options.linkFlags.insert(options.linkFlags.end(),
                               {"-mno-fix-cortex-a53-835769", "-mno-fix-cortex-a53-843419"});
    }
    link(target(), compileProgram({&input, 1}, options).items, directory.pathOf("plain"));
    std::vector<std::string> command = emulatorFor(target());
    if (command.empty()) command.emplace_back(target().platform.qemu);
    command.insert(command.end(),
                   {"-singlestep", "-d", "exec,nochain", "-dfilter", "0x1000000+0x100000", "-D",
                    directory.pathOf("log"), directory.pathOf("plain")});
    const ProcessResult result = runProcess(command, {.capturesOutput = true});
    const std::string log = readFile(directory.pathOf("log"));
    return {result, std::count(log.begin(), log.end(), '\n')};
  }
  static void expectCountsAsTraced(const std::string& name) {
    const Input input = Input::fromFile(sourcePath("tests/lab/programs/" + name));
    for (const unsigned level : {0, 2}) {
      BuildOptions options = under("platform");
      options.optimizationLevel = level;
      const auto [plain, instructions] = trace(input, options);
      const CountedRun counted = count(input, options, /*windows=*/level * 2);
      EXPECT_EQ(counted.process.status, 3);
      EXPECT_EQ(counted.process.output, plain.output);
      EXPECT_EQ(counted.counts.totals.instructions, instructions) << "at level " << level;
    }
  }
};

constexpr const char* kKeepsArgument = R"(
function @f(%x: i32 signext) -> i32 {
  call @use(1)
  call @use(%x)
  call @use(%x)
  call @use(%x)
  return %x
})";

TEST_P(Counting, InstructionsAreThoseThatTheUncountedProgramExecutes) {
  expectCountsAsTraced("every_shape.c");
}

TEST_P(Counting, InstructionsStayExactAcrossAThrow) { expectCountsAsTraced("throwing.cc"); }

TEST_P(Counting, ALeafCostsOnlyItsReturn) {
  const Counts counts = countThrice("function @f() { return }", "@f()");
  const uint64_t pops = hasLinkRegister() ? 0 : 3;
  const Totals leaf{.instructions = 3,
                    .returnAddress = pops,
                    .frameTraffic = pops,
                    .frameInstructions = pops,
                    .leafActivations = 3,
                    .callFreeActivations = 3,
                    .activations = 3,
                    .maxStackBytes = hasLinkRegister() ? 0U : 8U,
                    .codeBytes = isRiscV()           ? 2U
                                 : hasLinkRegister() ? 4U
                                                     : 1U};
  EXPECT_TRUE(totalsOf(counts, "f") == leaf);
  EXPECT_EQ(counts.totals.calls, 3);
  EXPECT_EQ(counts.totals.activations, 4);
  EXPECT_EQ(counts.totals.returnAddress, hasLinkRegister() ? 2 : 7);
  EXPECT_EQ(counts.functions.size(), 2);
}

TEST_P(Counting, APreservedRegisterIsSavedOnceForEachActivation) {
  const Totals f = totalsOf(countThrice(kKeepsArgument, "@f(5)"), "f");
  EXPECT_EQ(f.calleeSaves, 3);
  EXPECT_EQ(f.calleeRestores, 3);
  EXPECT_EQ(f.moves, 3 * 5);  // Into that register, to three calls, and to the result.
  EXPECT_EQ(f.returnAddress, hasLinkRegister() ? 3 * 2 : 3 * 5);
  EXPECT_EQ(f.frameTraffic, 6 + f.returnAddress);
  // On AArch64 and ARM, one instruction moves both that register and the link register.
  EXPECT_EQ(f.frameInstructions, hasLinkRegister() && !isRiscV() ? 3 * 2 : f.frameTraffic);
}

TEST_P(Counting, CallerSavesBelongToTheirCallSites) {
  const FunctionCounts f =
      functionOf(countThrice(kKeepsArgument, "@f(5)", under("caller-save")), "f");
  EXPECT_EQ(f.totals.callerSaves, 3);
  EXPECT_EQ(f.totals.argumentSaves, 3);
  EXPECT_EQ(f.totals.callerRestores, 3 * 4);
  EXPECT_EQ(f.totals.calleeSaves + f.totals.spills + f.totals.reloads, 0);
  EXPECT_EQ(f.totals.callsUnderConvention, 3 * 4);
  ASSERT_EQ(f.callSites.size(), 4);
  for (const CallSiteCounts& site : f.callSites) {
    EXPECT_THAT(site.callee, ::testing::StartsWith("use"));
    EXPECT_EQ(site.calls, 3);
    EXPECT_EQ(site.callerSaves, &site == f.callSites.data() ? 3 : 0);
    EXPECT_EQ(site.callerRestores, 3);
  }
}

TEST_P(Counting, ALackOfRegistersCausesSpillsEvenInAValueThatAlsoCrossesACall) {
  constexpr unsigned kValues = 12;
  constexpr unsigned kRegisters = 8;
  std::string loads;
  std::string stores;
  for (unsigned i = 0; i < kValues; ++i) {
    loads += fmt::format("%v{0}: i32 = load volatile %p + {1}\n", i, 4 * i);
    stores += fmt::format("store volatile %p + {1}, %v{0}\n", i, 4 * i);
  }
  BuildOptions options = under("caller-save");
  options.registerLimit = kRegisters;
  const std::string head = "function @f(%p: ptr) {\n" + loads + stores;
  const Totals alone = totalsOf(countThrice(head + "return\n}", "@f(@cells)", options), "f");
  // With the pointer there are 13 values. The allocator may keep one register to pass them through.
  EXPECT_THAT(alone.spills, ::testing::AnyOf(3 * (13 - kRegisters), 3 * (14 - kRegisters)));
  EXPECT_EQ(alone.reloads, alone.spills);
  EXPECT_EQ(alone.callerSaves + alone.callerRestores + alone.argumentSaves, 0);

  const std::string tail = "call @use(1)\n" + stores + "return\n}";
  const Totals both = totalsOf(countThrice(head + tail, "@f(@cells)", options), "f");
  EXPECT_EQ(both.callerSaves + both.spills, 3 * (kValues + 1));
  EXPECT_GE(both.reloads, alone.reloads);
  EXPECT_GE(both.callerRestores, 3 * kRegisters - 3);
}

TEST_P(Counting, AStackArgumentIsStoredByTheCallerAndLoadedByTheCallee) {
  const auto [parameters, arguments] = fillingRegisters();
  const Counts counts = countThrice(
      "function @f(" + parameters + "%a: ptr, %b: ptr) -> ptr {\n%c = add %a, %b\nreturn %c\n}",
      "@f(" + arguments + "1, 2)");
  EXPECT_EQ(totalsOf(counts, "f").stackArguments, 3 * 2);
  EXPECT_EQ(totalsOf(counts, "main").stackArguments, 3 * 2);
  EXPECT_EQ(functionOf(counts, "main").callSites.at(1).stackArguments, 2);
}

TEST_P(Counting, AStructOnTheStackCountsByTheWordOnBothSides) {
  const auto [parameters, arguments] = fillingRegisters();
  const Counts counts =
      countThrice(fmt::format(R"(
    function @f({0}%s: ptr copy size {1} align {2}) -> ptr {{
      %a: ptr = load %s
      %b: ptr = load %s + {2}
      %element = add %s, %r0
      %c: i8 = load volatile %element
      store volatile %s + {2}, %a
      call @use(1)
      %sum = add %a, %b
      return %sum
    }})",
                              parameters, 6 * platform().wordBytes, platform().wordBytes),
                  "@f(" + arguments + "@cells)");
  // RISC-V passes the address of a copy.
  const uint64_t words = isRiscV() ? 1 : 6;
  EXPECT_EQ(totalsOf(counts, "f").stackArguments, isRiscV() ? 3 : 3 * 4);
  EXPECT_EQ(functionOf(counts, "f").callSites.at(0).stackArguments, 0);
  EXPECT_EQ(totalsOf(counts, "main").stackArguments, 3 * words);
  EXPECT_EQ(functionOf(counts, "main").callSites.at(1).stackArguments, words);
}

TEST_P(Counting, AStructThatMemcpyCopiesCountsByTheWordToo) {
  if (isRiscV()) GTEST_SKIP() << "it passes the address of a copy";
  const auto [parameters, arguments] = fillingRegisters();
  const Counts counts = countThrice(fmt::format(R"(
    function @f({0}%s: ptr copy size 400 align 8, %t: ptr copy size 400 align 8) {{
      memcpy @cells, %t, 400
      return
    }})",
                                                parameters),
                                    "@f(" + arguments + "@cells, @cells)");
  const uint64_t words = 400 / platform().wordBytes;
  EXPECT_EQ(totalsOf(counts, "f").stackArguments, 3 * words);
  EXPECT_EQ(totalsOf(counts, "main").stackArguments, 3 * (2 * words));
  const CallSiteCounts site = functionOf(counts, "main").callSites.at(2);
  EXPECT_THAT(std::tie(site.callee, site.stackArguments), FieldsAre("f", 2 * words));
}

TEST_P(Counting, LocalsAndTheFramePointerHaveCountsOfTheirOwn) {
  BuildOptions options = under("platform");
  options.keepsFramePointer = true;
  const Totals f = totalsOf(countThrice(R"(
    function @f(%i: ptr) {
      %array = local [8 x i8]
      store volatile %array + 1, i8 7
      %element = add %array, %i
      %byte: i8 = load volatile %element
      call @use(1)
      return
    })",
                                        "@f(1)", options),
                            "f");
  EXPECT_EQ(f.localAccesses, 3 * 2);
  EXPECT_EQ(f.framePointer, 3 * 2);
  EXPECT_EQ(f.returnAddress, 3 * 2);
  EXPECT_EQ(f.frameTraffic, 3 * 4);
}

TEST_P(Counting, BridgesAreCountedApart) {
  const Counts counts = countThrice(kKeepsArgument, "@f(5)", under("caller-save"));
  // The bridge of `main` saves and restores all that the platform preserves.
  const uint64_t returnAddress = 2;
  EXPECT_EQ(counts.totals.bridges, 2 * platform().preserved.size() + returnAddress);
  EXPECT_EQ(counts.withoutBridges.bridges, 0);
  EXPECT_EQ(counts.withoutBridges.frameTraffic, counts.totals.frameTraffic - counts.totals.bridges);
  EXPECT_EQ(counts.withoutBridges.calls, 3 + 3 * 4);
  EXPECT_EQ(counts.shareUnderConvention(), 1);
}

TEST_P(Counting, AnActivationIsCallFreeIfItsOwnPathMadeNoCall) {
  // The two decisions are independent, so no count of blocks or edges could tell.
  const Counts counts = countC(R"(
    KEPT void f(int bits) {
      if (bits & 1) f(0);
      sink = 3, sink = 4, sink = 5, sink = 6, sink = 7, sink = 8, sink = 9;
      if (bits & 2) leaf();
      sink = 3, sink = 4, sink = 5, sink = 6, sink = 7, sink = 8, sink = 9;
      sink = 3, sink = 4, sink = 5, sink = 6, sink = 7, sink = 8, sink = 9;
    }
    KEPT void jumps(void) { leaf(); }
    int main(void) { f(0); f(1); f(2); f(3); f(3); jumps(); })")
                            .counts;
  const Totals f = totalsOf(counts, "f");
  EXPECT_EQ(f.activations, 5 + 3);
  EXPECT_EQ(f.callFreeActivations, 1 + 3);
  EXPECT_EQ(f.leafActivations, 0);
  const Totals jumps = totalsOf(counts, "jumps");
  EXPECT_THAT(std::tie(jumps.calls, jumps.tailCalls, jumps.leafActivations), FieldsAre(0, 1, 1));
}

TEST_P(Counting, TheDeepestStackIsTheSumOfTheFramesOnIt) {
  const Counts counts = countThrice(R"(
    function @f(%n: i32) {
      %isLast = cmp eq %n, 0
      branch %isLast, last, deeper
    deeper:
      %m = sub %n, 1
      call @f(%m)
      return
    last:
      %bytes = alloca 10000 align 8
      store volatile %bytes, i8 1
      return
    })",
                                    "@f(9)");
  EXPECT_EQ(counts.totals.maxStackBytes, totalsOf(counts, "main").maxStackBytes +
                                             10 * totalsOf(counts, "f").maxStackBytes + 10000);
}

TEST_P(Counting, CountsSurviveEveryWayOfEnding) {
  const Input input = Input::fromText("test.c", kPrelude + std::string(R"(
    static void atExit(void) { leaves(5); }
    int main(int argc, char** argv) {
      atexit(atExit);
      leaves(100);
      if (argc == 2) exit(4);
      if (argc == 3) _exit(5);
      if (argc == 4) raise(SIGKILL);
      leaves(1000);
    })"));
  const CountedProgram program({&input, 1}, under("platform"));
  const std::array<std::pair<int, uint64_t>, 4> expected{
      {{0, 1105}, {4, 105}, {5, 100}, {128 + SIGKILL, 100}}};
  std::vector<std::future<CountedRun>> runs;
  runs.reserve(expected.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    runs.push_back(std::async(std::launch::async, [&program, i] {
      return program.run(std::vector<std::string>(i, "word"), {.capturesErrors = true});
    }));
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const CountedRun run = runs[i].get();
    EXPECT_EQ(std::pair(run.process.status, totalsOf(run.counts, "leaf").activations), expected[i]);
  }
}

TEST_P(Counting, ThreadsAndChildProcessesLoseNothing) {
  const CountedRun run = countC(R"(
    static void* work(void* unused) { leaves(200000); pthread_exit(unused); }
    int main(void) {
      pthread_t threads[4];
      int child = fork();
      for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, work, 0);
        leaves(200000);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], 0);
      }
      if (child) wait(0);
    })");
  EXPECT_EQ(run.process.status, 0) << run.process.errors;
  EXPECT_EQ(totalsOf(run.counts, "leaf").activations, 2 * 2 * 5 * 200000);
  EXPECT_EQ(totalsOf(run.counts, "work").activations, 2 * 2 * 4);
  EXPECT_LT(run.counts.totals.maxStackBytes, 1000);
}

TEST_P(Counting, AChildThatRunsNoForkHandlersGetsCountersOfItsOwn) {
  // Lost counts would show only by chance, so the child looks for a mapping that its parent lacks.
  const Input input = Input::fromText("test.c", kPrelude + std::string(R"(
    #include <sched.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/syscall.h>
    static int blocks(void) {
      FILE* maps = fopen("/proc/self/maps", "r");
      int count = 0;
      for (char line[999]; fgets(line, sizeof line, maps);) count += strstr(line, "/counts") != 0;
      return count;
    }
    static int child(void* inherited) { leaves(1000); return blocks() - *(int*)inherited; }
    static char stack[1 << 18];
    int main(int argc, char** argv) {
      int inherited = blocks(), status, id = 0;
      switch (argv[1][0]) {
        case 'f': id = _Fork(); break;
        case 's': id = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); break;
        case 'c': id = clone(child, stack + sizeof stack, SIGCHLD, &inherited); break;
        case 'm': id = clone(child, stack + sizeof stack, SIGCHLD | CLONE_VM, &inherited); break;
      }
      if (id == 0) _exit(child(&inherited));
      leaves(1000);
      wait(&status);
      return WIFEXITED(status) ? WEXITSTATUS(status) : 99;
    })"));
  const CountedProgram program({&input, 1}, under("platform"));
  for (const std::string way : {"fork", "syscall", "clone", "memory"}) {
    if (way == "memory" && &target() != hostTarget()) continue;  // QEMU refuses it.
    const CountedRun run = program.run({&way, 1}, {});
    EXPECT_EQ(run.process.status, 1) << way;
    EXPECT_EQ(totalsOf(run.counts, "leaf").activations, 2000) << way;
  }
}

TEST_P(Counting, AProgramMayHaveItsOwnFunctionNamedClone) {
  const std::array inputs{
      Input::fromText("main.c", "double clone(double); int main(void) { return clone(3.5); }"),
      Input{SourceText::fromString(
                "own.o", compileInputs(std::array{Input::fromText(
                                           "own.c", "double clone(double x) { return 2 * x; }")},
                                       verifying())
                             .output),
            Language::Linkable, false}};
  EXPECT_EQ(CountedProgram(inputs, verifying()).run({}, {}).process.status, 7);
}

TEST_P(Counting, ABacktracePassesThroughCountedCode) {
  const CountedRun run = countC(R"(
    #include <execinfo.h>
    KEPT int depth(int n) { void* frames[64]; sink = n ? depth(n - 1) : backtrace(frames, 64); return sink; }
    int main(void) { return depth(9) - depth(2); })");
  EXPECT_EQ(run.process.status, 7);
}

TEST_P(Counting, WindowsFollowTheCallSequence) {
  // With 4 windows, 3 activations fit. down(n) is n + 1 activations deep.
  const Input input = Input::fromText("test.c", kPrelude + std::string(R"(
    static jmp_buf escape;
    KEPT void down(int n, void (*last)(void)) {
      if (n) down(n - 1, last); else if (last) last();
      sink = 3;
    }
    KEPT void jump(void) { longjmp(escape, 1); }
    KEPT void wiggle(void) { leaf(); leaf(); leaf(); sink = 4; }
    KEPT void tail(int n) { __attribute__((musttail)) return leaves(n); }
    static void* thread(void* unused) { down(3, 0); return unused; }
    int main(int argc, char** argv) {
      pthread_t other;
      switch (argv[1][0]) {
        case 'f': down(1, 0); down(1, 0); break;
        case 'd': down(4, 0); down(4, 0); break;
        case 'w': down(1, wiggle); break;
        case 't': tail(1); break;
        case 'j': if (!setjmp(escape)) down(4, jump); down(1, 0); break;
        case 'p': pthread_create(&other, 0, thread, 0); pthread_join(other, 0); break;
      }
    })"));
  const CountedProgram program({&input, 1}, under("platform"), 4);
  const std::array<std::tuple<std::string, uint64_t, uint64_t>, 6> cases{{
      {"fits", 0, 0},      // Depth 3.
      {"deep", 6, 6},      // Depth 6, twice.
      {"wiggles", 2, 2},   // Depth 5 three times, but the window that it freed stays free.
      {"tail", 0, 0},      // main, leaves in the place of tail, and leaf.
      {"jumps", 4, 1},     // Depth 7; then only the window of main is fetched.
      {"parallel", 2, 2},  // Depth 5 in a thread, which has windows of its own.
  }};
  for (const auto& [name, overflows, underflows] : cases) {
    EXPECT_THAT(program.run({&name, 1}, {}).counts.windows, FieldsAre(4, overflows, underflows))
        << name;
  }
}

TENON_ON_EVERY_TARGET(Counting);

}  // namespace
}  // namespace tenon::test
