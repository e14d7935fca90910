// `tenon cc` in the hands of make, CMake, configure scripts and gdb.
#include <future>

#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Cc : public Workspace {
 protected:
  Cc() {
    write("src/five.h", "#define FIVE 5\n");
    write("src/five.c", "#include \"five.h\"\nint five(void) { return FIVE; }\n");
    write("src/main.c", "int five(void);\nint main(void) { return five(); }\n");
  }
  std::string cc(const Words& arguments, std::string input = "") const {
    return outputOf(tenon(Words{"cc"} + arguments, std::move(input)));
  }
};

TEST_F(Cc, NamesItsOutputsAsACCompilerDoes) {
  cc({"-c", "src/five.c", "src/main.c"});
  cc({"-S", "src/five.c"});
  cc({"main.o", "five.s"});
  EXPECT_THAT(files(), ElementsAre("a.out", "five.o", "five.s", "main.o", "src"));
  EXPECT_EQ(run({"./a.out"}).status, 5);
}

TEST_F(Cc, WritesDependencyFiles) {
  const std::string rest = ": src/five.c src/five.h\n";
  cc({"-c", "-MMD", "src/five.c"});
  EXPECT_EQ(read("five.d"), "five.o" + rest);
  cc({"-c", "-MMD", "-MP", "src/five.c", "-o", "src/a b.o"});
  EXPECT_THAT(read("src/a b.d"), StartsWith("src/a\\ b.o" + rest));
  cc({"-c", "-MMD", "-MT", "goal", "-MF", "named", "src/five.c"});
  EXPECT_EQ(read("named"), "goal" + rest);
  cc({"-c", "-Wp,-MMD,old", "src/five.c", "-o", "x.o"});
  EXPECT_EQ(read("old"), "x.o" + rest);
  EXPECT_EQ(cc({"-MM", "src/five.c"}), "five.o" + rest);
}

TEST_F(Cc, PreprocessesAndOptimisesOnlyWhenAsked) {
  const char* probe = "N __OPTIMIZE__ __OPTIMIZE_SIZE__";
  EXPECT_EQ(cc({"-E", "-P", "-D", "N=1", "-"}, probe), "1 __OPTIMIZE__ __OPTIMIZE_SIZE__\n");
  EXPECT_EQ(cc({"-E", "-P", "-DN=1", "-UN", "-O3", "-Os", "-xc", "-"}, probe), "N 1 1\n");
  cc({"-E", "src/five.c", "-o", "five.i"});
  cc({"-fsyntax-only", "five.i"});
  cc({"five.i", "-x", "c", "-", "-ofive"}, "int five(void); int main(void) { return five(); }");
  EXPECT_EQ(run({"./five"}).status, 5);
  EXPECT_THAT(files(), ElementsAre("five", "five.i", "src"));
}

TEST_F(Cc, KeepsTheOrderOfLibraries) {
  cc({"-c", "src/five.c"});
  outputOf(run({"ar", "rcs", "libfive.a", "five.o"}));
  EXPECT_EQ(tenon({"cc", "-L.", "-lfive", "src/main.c"}).status, 1);
  cc({"-Wl,--whole-archive", "libfive.a", "-Xlinker", "--no-whole-archive", "src/main.c"});
  cc({"-L", ".", "src/main.c", "-l", "five", "-pthread"});
  EXPECT_EQ(run({"./a.out"}).status, 5);
}

TEST_F(Cc, ReadsResponseFiles) {
  write("inner", "--whole-program src/five.c\r\n'src/main.c'");
  std::string padding;
  for (int i = 0; i < 5000; ++i) padding += " -Wl,--no-as-needed";
  write("outer", "-o \"my prog\"\\'s @inner -j2" + padding);
  cc({"@outer"});
  EXPECT_EQ(run({"./my prog's"}).status, 5);
  write("loop", "@loop");
  EXPECT_THAT(tenon({"cc", "@loop"}).errors, HasSubstr("includes itself"));
}

TEST_F(Cc, FailsOnAFlagThatNoToolKnows) {
  EXPECT_EQ(tenon({"cc", "-fno-such-thing", "-c", "src/five.c"}).status, 1);
  EXPECT_EQ(tenon({"cc", "-Wl,--no-such-thing", "src/main.c", "src/five.c"}).status, 1);
  ASSERT_EQ(tenon({"cc", "-c", "src/main.c", "src/five.c"}).status, 0);
  EXPECT_EQ(tenon({"cc", "-fno-such-thing", "main.o", "five.o"}).status, 1);
  EXPECT_EQ(tenon({"cc", "-g", "-gembed-source", "-MD", "main.o", "five.o"}).status, 0);
}

using CcForTarget = WorkspaceForTarget;

TEST_P(CcForTarget, AnswersQuestionsAboutItself) {
  const std::string triple(target().platform.gnuTriple);
  EXPECT_EQ(outputOf(cc({"-dumpmachine"})), triple + "\n");
  EXPECT_THAT(outputOf(cc({"--version"})), ContainsRegex("^tenon .*" + triple + ".*clang version"));
  EXPECT_THAT(outputOf(cc({"-print-libgcc-file-name"})), ContainsRegex(triple + ".*/libgcc.a"));
  EXPECT_THAT(outputOf(cc({"-dumpversion"})), ContainsRegex("^[0-9]+"));
  EXPECT_THAT(outputOf(cc({"-Wl,--version"})), HasSubstr("GNU ld"));
  const ProcessResult verbose = cc({"-v"});
  EXPECT_EQ(verbose.status, 0);
  EXPECT_THAT(verbose.errors, ContainsRegex("Target: " + triple + ".*clang version"));
}

TEST_P(CcForTarget, LinksAssemblyStatically) {
  write("value.S",
        ".data\n.p2align 2\n.globl value\nvalue: .long N\n"
        ".section .note.GNU-stack,\"\",%progbits\n");
  write("main.c", "extern int value; int main(void) { return value; }");
  outputOf(cc({"-static", "-DN=42", "main.c", "value.S"}));
  EXPECT_EQ(tenon({"run", "a.out"}).status, 42);
}

TEST_P(CcForTarget, BuildsACMakeProjectWhoseTestsRunUnderCTest) {
  outputOf(tenon({"toolchain", "--target", GetParam(), "-o", "tenon.cmake"}));
  const std::string configuring = outputOf(
      run({"cmake", "-G", "Ninja", "-S", sourcePath("tests/driver/cmake_project"), "-B", "my build",
           "--toolchain", pathOf("tenon.cmake"), "-DCMAKE_BUILD_TYPE=RelWithDebInfo"}));
  const std::string word = std::to_string(target().registers.wordBytes);
  EXPECT_THAT(configuring,
              HasSubstr("CMake sees " + word + ", try_run sees " + word + ", libm is /"));
  outputOf(run({"cmake", "--build", "my build"}));
  EXPECT_THAT(outputOf(run({"cmake", "--build", "my build"})), HasSubstr("no work to do"));
  const ProcessResult tests = run({"ctest", "--test-dir", "my build"});
  EXPECT_NE(tests.status, 0);
  EXPECT_THAT(tests.output, ContainsRegex("right_sum [. ]*Passed"));
  EXPECT_THAT(tests.output, ContainsRegex("wrong_sum [. *]*Failed"));
}

class Debugger : public WorkspaceForTarget {
 protected:
  /// Runs `commands` in gdb, with a.out stopped at `main`. A foreign program waits under QEMU, on a
  /// socket in the workspace.
  std::string debug(const Words& commands) const {
    Words script{"break main", "run"};
    std::future<ProcessResult> emulator;
    if (&target() != hostTarget()) {
      emulator = std::async(std::launch::async, [this] {
        return run(emulatorFor(target()) + Words{"-g", "./stub", "a.out"});
      });
      while (!std::filesystem::exists(pathOf("stub")) &&
             emulator.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
      }
      script = {"set sysroot " + crossRootOf(target()), "target remote ./stub", "break main",
                "continue"};
    }
    Words command{"gdb-multiarch", "-nx", "-batch", "-iex", "set debuginfod enabled off", "a.out"};
    for (const std::string& line : script + commands + Words{"kill"})
      command = command + Words{"-ex", line};
    const ProcessResult result = run(command);
    return result.output + result.errors;
  }
};

TEST_P(Debugger, ShowsAFullBacktraceFromAPrologueALeafAndACallback) {
  write("sort.c", R"(#include <stdlib.h>
    volatile int sink;
    __attribute__((noinline)) int leaf(int x) {
      sink = x;
      return sink;
    }
    static int compare(const void* a, const void* b) {
      volatile int room[100];
      room[sink] = leaf(*(const int*)a);
      return room[0] - leaf(*(const int*)b);
    }
    __attribute__((noinline)) int sort(int* values) {
      qsort(values, 3, sizeof *values, compare);
      return values[0];
    }
    int main(void) {
      int values[] = {0, 0, 0};
      return sort(values) + sink;
    })");
  outputOf(cc({"-g", "-O2", "sort.c"}));
  constexpr int kSteps = 6;
  Words commands{"break *compare", "break sort.c:4", "continue"};
  for (int i = 0; i < kSteps; ++i)
    commands = commands + Words{"echo TRACE\\n", "backtrace", "nexti"};
  const std::string log = debug(commands + Words{"continue", "echo TRACE\\n", "backtrace"});

  Words traces;
  for (size_t at = log.find("TRACE"); at != std::string::npos;) {
    const size_t next = log.find("TRACE", at + 1);
    traces.push_back(log.substr(at, next - at));
    at = next;
  }
  ASSERT_EQ(traces.size(), kSteps + 1U) << log;
  for (const std::string& trace : traces) {
    EXPECT_THAT(trace,
                ContainsRegex("compare \\(\\) at [^\n]*sort.c.* in sort \\(\\) at [^\n]*sort.c:13"
                              ".* in main \\(\\) at [^\n]*sort.c:18"));
    EXPECT_THAT(trace, Not(HasSubstr("corrupt")));
  }
  EXPECT_THAT(traces.back(),
              ContainsRegex("#0 +leaf \\(\\) at [^\n]*sort.c:4\n#1 [^\n]* in compare"));
}

TENON_FOR_EACH_TARGET(CcForTarget);
TENON_FOR_EACH_TARGET(Debugger);

}  // namespace
}  // namespace tenon::test
