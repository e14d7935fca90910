// `tenon cc` in the hands of make, CMake and configure scripts.
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"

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

TEST_F(Cc, KnowsClangsOtherSpellings) {
  cc({"--compile", "--std", "c99", "--include", "src/five.h", "-fPIC", "src/main.c", "src/five.c"});
  cc({"--shared", "main.o", "--output=main.so"});
  EXPECT_THAT(files(), ElementsAre("five.o", "main.o", "main.so", "src"));
  EXPECT_THAT(tenon({"cc", "-shared", "main.o", "--no-undefined"}).errors,
              HasSubstr("undefined reference"));
  outputOf(run({"ar", "rcs", "libfive.a", "five.o"}));
  cc({"-ufive", "--library-directory", ".", "-lfive", "main.o", "-rpath", "/some,where"});
  EXPECT_THAT(outputOf(run({"readelf", "-d", "a.out"})), HasSubstr("[/some,where]"));
}

TEST_F(Cc, TheLinkerRecordsTheOutputsOwnName) {
  cc({"src/main.c", "src/five.c", "-o", "five", "-Wl,--dependency-file=five.d"});
  EXPECT_THAT(read("five.d"), StartsWith("five:"));
  cc({"-shared", "src/five.c", "-o", "five.so", "-Xlinker", "--default-symver"});
  EXPECT_THAT(outputOf(run({"nm", "-D", "five.so"})), HasSubstr("five@@five.so"));
  EXPECT_THAT(files(), ElementsAre("five", "five.d", "five.so", "src"));
}

TEST_F(Cc, AHeaderAmongTheInputsDoesNotStopTheLink) {
  cc({"-c", "src/five.c"});
  cc({"src/five.h", "src/main.c", "five.o"});
  EXPECT_EQ(run({"./a.out"}).status, 5);
  EXPECT_EQ(tenon({"cc", "five.o", "src/five.h", "-o", "five"}).status, 2);
  EXPECT_THAT(files(), ElementsAre("a.out", "five.o", "src"));
}

TEST_F(Cc, FastMathFlushesAProgramsDenormalsButNotThoseOfALibrarysUser) {
  write("tiny.c", "int main(void) { volatile double tiny = 1e-308; return tiny / 100 != 0; }");
  cc({"-c", "tiny.c"});
  for (const char* flag : {"-ffast-math", "-funsafe-math-optimizations", "-Ofast"}) {
    cc({flag, "tiny.o"});
    EXPECT_EQ(run({"./a.out"}).status, 0) << flag;
    cc({"-shared", flag, "src/five.c", "-o", "five.so"});
    cc({"-Ofast", "-O2", "tiny.o", "-Wl,--no-as-needed", "./five.so"});
    EXPECT_EQ(run({"./a.out"}).status, 1) << flag;
  }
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

TENON_FOR_EACH_TARGET(CcForTarget);

}  // namespace
}  // namespace tenon::test
