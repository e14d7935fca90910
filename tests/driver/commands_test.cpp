// The commands other than `cc`, and what each does when something goes wrong.
#include <sys/stat.h>

#include <csignal>

#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kReturnsSeven = "function @main() -> i32 {\n  return 7\n}\n";
constexpr const char* kEcho = R"(
  #include <math.h>
  #include <stdio.h>
  int main(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) printf("[%s]", argv[i]);
    for (int c; (c = getchar()) != EOF;) putchar(c);
    return (int)cbrt(9.5 * argc);
  })";

class Commands : public Workspace {
 protected:
  Commands() { write("seven.tn", kReturnsSeven); }

  static std::string foreignName() {
    return std::string(allTargets()[allTargets().front() == hostTarget() ? 1 : 0]->platform.name);
  }
  /// The process whose id is in this file is gone, or is dead and waits only to be reaped.
  void expectEnded(const std::string& idFile) const {
    const std::string status = "/proc/" + std::to_string(std::stoi(read(idFile))) + "/status";
    EXPECT_NE(run({"grep", "-q", "^State:.[^ZX]", status}).status, 0);
  }
};

TEST_F(Commands, CompileStartsNoOtherProgramForItsOwnIr) {
  outputOf(run({"PATH=/nowhere", TENON_PROGRAM, "compile", "seven.tn"}));
  EXPECT_THAT(read("seven.o"), StartsWith("\177ELF"));
  EXPECT_EQ(tenon({"run", "seven.o"}).status, 7);
}

TEST_F(Commands, CompileWritesEachTextForm) {
  for (const char* form : {"asm", "ir", "mir", "frames"}) {
    EXPECT_THAT(outputOf(tenon({"compile", "seven.tn", "--emit", form})), HasSubstr("main"))
        << form;
  }
  EXPECT_THAT(outputOf(tenon({"compile", "seven.tn", "--emit", "mir", "--target", "riscv64"})),
              HasSubstr("\n  Ret "));
}

TEST_F(Commands, CompileGivesTheSameBytesOnAnyNumberOfThreads) {
  std::string source;
  for (int i = 0; i < 60; ++i) {
    const char* operation = i % 2 == 0 ? "x / y" : "__builtin_fmod(x, y)";
    source += "long long f" + std::to_string(i) + "(long long x, long long y) { return " +
              operation + "; }\n";
  }
  write("many.c", source);
  for (const Target* target : allTargets()) {
    const Words command{
        "compile", "many.c", "-g", "-o", "-", "--target", std::string(target->platform.name)};
    EXPECT_EQ(outputOf(tenon(command + Words{"-j4"})), outputOf(tenon(command)));
  }
}

TEST_F(Commands, CompileJoinsFilesAndPassesFlagsToClang) {
  write("my include/two.h", "#define TWO 2\n");
  write("-a b.c",
        "#include <two.h>\nint f(void) { return TWO * N * M + (__STDC_VERSION__ == 199901); }");
  write("main.tn",
        "declare @f() -> i32\nfunction @main() -> i32 {\n %x = call @f()\n return %x\n}");
  outputOf(tenon({"compile", "-I", "my include", "-DN=5", "--cflag", "-DM=3", "-std=c99", "-fPIC",
                  "-O1", "main.tn", "-o", "-out.o", "--", "-a b.c"}));
  EXPECT_EQ(tenon({"run", "./-out.o"}).status, 31);
}

TEST_F(Commands, InputMayComeFromAPipe) {
  EXPECT_EQ(tenon({"run", "-"}, kReturnsSeven).status, 7);
  EXPECT_EQ(tenon({"run", "/dev/stdin"}, "define i32 @main() {\n  ret i32 8\n}\n").status, 8);
  EXPECT_EQ(tenon({"run", "-x", "c", "-"}, "\xEF\xBB\xBFint main(void) {\r\nreturn 9; }").status,
            9);
}

TEST_F(Commands, OutputMayBeADeviceOrALink) {
  const std::string object = outputOf(tenon({"compile", "seven.tn", "-o", "/dev/stdout"}));
  write("real.o", "old");
  std::filesystem::create_symlink("real.o", pathOf("link.o"));
  outputOf(tenon({"compile", "seven.tn", "-o", "link.o"}));
  EXPECT_TRUE(std::filesystem::is_symlink(pathOf("link.o")));
  EXPECT_EQ(read("real.o"), object);
}

TEST_F(Commands, TimePassesCoversReadingAndWriting) {
  EXPECT_THAT(tenon({"compile", "seven.tn", "--time-passes"}).errors,
              ContainsRegex("read module.*write file.*total"));
}

TEST_F(Commands, EachMistakeHasAMessageAndAStatusAndKeepsTheOldOutput) {
  write("bad.tn", "function @main() -> i32 {\n  return %nothing\n}\n");
  write("bad.c", "int main(void) { return nothing; }\n");
  write("bad.bc", "BC\xC0\xDE\x35\x14 damaged");
  write("mips.ll", "target triple = \"mips-unknown-linux-gnu\"\n");
  write("arm.ll", "\ntarget triple = \"aarch64-unknown-linux-gnu\"\n");
  write("unlinkable.c", "int absent(void); int main(void) { return absent(); }");
  write("notes.txt", "words");
  write("out", "old");
  const Words before = files();
  struct Case {
    Words arguments;
    int status;
    const char* message;
  };
  const Words compile{"compile", "-o", "out"};
  const std::vector<Case> cases{
      {{}, 2, "no command"},
      {{"frobnicate"}, 2, "unknown command 'frobnicate'"},
      {compile, 2, "no input files"},
      {compile + Words{"seven.tn", "--frobnicate"}, 2, "--frobnicate"},
      {compile + Words{"seven.tn", "--target", "vax"}, 2, "unknown target 'vax'"},
      {compile + Words{"seven.tn", "--target", "all"}, 2, "unknown target 'all'"},
      {compile + Words{"seven.tn", "--emit", "pdf"}, 2, "--emit"},
      {compile + Words{"seven.tn", "-Oq"}, 2, "-Oq"},
      {compile + Words{"seven.tn", "--registers", "many"}, 2, "--registers"},
      {compile + Words{"seven.tn", "--registers", "1"}, 2, "needs at least"},
      {{"compile", "seven.tn", "-o", "./seven.tn"}, 2, "both an input and the output"},
      {compile + Words{"absent.tn"}, 1, "cannot read 'absent.tn': No such file"},
      {compile + Words{"notes.txt"}, 1, "cannot tell what 'notes.txt' holds"},
      {compile + Words{"bad.tn"}, 1, "bad.tn:2:10: error: "},
      {compile + Words{"bad.c"}, 1, "bad.c:1:25: error: "},
      {compile + Words{"bad.bc"}, 1, "bad.bc: error: this bitcode is damaged"},
      {compile + Words{"mips.ll"}, 1, "mips.ll:1:18: error: this file is for 'mips"},
      {compile + Words{"arm.ll", "--target", "x86_64"}, 1, "arm.ll:2:18: error: this file is for"},
      {{"compile", "seven.tn", "-o", "absent/out"}, 1, "cannot write 'absent/out'"},
      {{"cc", "unlinkable.c", "-o", "out"}, 1, "undefined reference to `absent'"},
      {{"cc", "-c", "bad.c", "-o", "out"}, 1, "bad.c:1:25: error: "},
      {{"cc", "-c", "bad.c", "seven.tn", "-o", "out"}, 2, "-o names one file"},
      {{"cc", "-c", "a.mm"}, 1, "a compiler for C"},
      {{"cc", "bad.c", "-o"}, 2, "-o needs a value"},
      {{"cc"}, 2, "no input files"},
      {{"run", "bad.tn"}, 125, "bad.tn:2:10: error: "},
      {{"run", "unlinkable.c"}, 125, "cannot link"},
      {{"run", "arm.ll", "--target", "all"}, 125, "this file is for"},
  };
  for (const auto& [arguments, status, message] : cases) {
    SCOPED_TRACE(::testing::PrintToString(arguments));
    const ProcessResult result = tenon(arguments);
    EXPECT_EQ(result.status, status);
    EXPECT_THAT(result.errors, HasSubstr(message));
    EXPECT_EQ(read("out"), "old");
    EXPECT_EQ(files(), before);
  }
}

TEST_F(Commands, AFileThatCannotGrowLeavesTheOldOutput) {
  write("out", "old");
  const ProcessResult result =
      run({"prlimit", "--fsize=100", TENON_PROGRAM, "compile", "seven.tn", "-o", "out"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("cannot write 'out': File too large"));
  EXPECT_EQ(read("out"), "old");
  EXPECT_THAT(files(), ElementsAre("out", "seven.tn"));
}

TEST_F(Commands, AMissingToolIsNamedWithItsPackage) {
  write("a.c", "int main(void) { return 0; }");
  outputOf(tenon({"cc", "--target", foreignName(), "seven.tn", "-o", "foreign"}));
  const Words bare{"PATH=/nowhere", "TENON_CLANG=", TENON_PROGRAM};
  EXPECT_THAT(run(bare + Words{"run", "a.c"}).errors, HasSubstr("Debian package clang-19"));
  EXPECT_THAT(run(bare + Words{"run", "seven.tn", "--target", foreignName()}).errors,
              ContainsRegex("Debian package gcc-.*-linux-gnu"));
  EXPECT_THAT(run(bare + Words{"run", "foreign"}).errors, HasSubstr("Debian package qemu-user"));
  const ProcessResult doctor = run(bare + Words{"doctor"});
  EXPECT_EQ(doctor.status, 1);
  EXPECT_THAT(doctor.output, ContainsRegex("apt-get install clang-19 .*qemu-user"));
  EXPECT_THAT(outputOf(tenon({"doctor"})), HasSubstr("Every tool is present"));
}

TEST_F(Commands, AFailingEmulatorGivesNoCounts) {
  writeScript("bin/" + std::string(findTarget(foreignName())->platform.qemu),
              "echo broken >&2; exit 3");
  const Words broken{std::string("PATH=bin:") + std::getenv("PATH"), TENON_PROGRAM};
  for (const Words& command : {Words{"stats"}, Words{"stats", "--profile-out", "a.profile"},
                               Words{"compare", "--convention", "caller-save"}}) {
    const ProcessResult result =
        run(broken + command + Words{"seven.tn", "--target", foreignName()});
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(
        result.errors + result.output,
        AllOf(HasSubstr("exited with status 3 before any of its code ran"), HasSubstr("broken")));
  }
}

TEST_F(Commands, TheNewestClangIsUsedUnlessOneIsChosen) {
  write("a.c", "");
  for (const std::string name : {"clang", "clang-9", "clang-21", "clang-format-30"}) {
    writeScript("bin/" + name, "exit 3");
  }
  writeScript("crashes", "kill -SEGV $$");
  const Words compile{TENON_PROGRAM, "compile", "a.c"};
  EXPECT_THAT(run(Words{"PATH=bin", "TENON_CLANG="} + compile).errors,
              HasSubstr("clang-21 exited with status 3"));
  EXPECT_THAT(run(Words{"TENON_CLANG=./crashes"} + compile).errors,
              HasSubstr("crashes was killed by SIGSEGV"));
}

TEST_F(Commands, AnInterruptionEndsTheLinkerAndLeavesNoFile) {
  // This linker has a child of its own, ignores the signal, and sends it to Tenon.
  writeScript(
      "bin/" + findGcc(*findTarget(foreignName())).name,
      "trap '' TERM; /bin/sleep 600 & echo $! > child; echo $$ > linker; kill -TERM $PPID; wait");
  write("out", "old");
  const ProcessResult result =
      run({"PATH=bin", TENON_PROGRAM, "cc", "--target", foreignName(), "seven.tn", "-o", "out"});
  EXPECT_EQ(result.end, ProcessResult::End::Signalled);
  EXPECT_EQ(result.status, 128 + SIGTERM);
  expectEnded("linker");
  expectEnded("child");
  EXPECT_EQ(read("out"), "old");
  EXPECT_THAT(files(), ElementsAre("bin", "child", "linker", "out", "seven.tn"));
}

TEST_F(Commands, CtrlCEndsTheRunningProgram) {
  write("waits.c", R"(
    #include <signal.h>
    #include <stdio.h>
    #include <unistd.h>
    int main(void) {
      FILE* file = fopen("program", "w");
      fprintf(file, "%d", getpid());
      fclose(file);
      kill(getppid(), SIGINT);
      for (;;) pause();
    })");
  const ProcessResult result =
      run({"env", "--default-signal=INT", TENON_PROGRAM, "run", "waits.c"});
  EXPECT_EQ(result.end, ProcessResult::End::Signalled);
  EXPECT_EQ(result.status, 128 + SIGINT);
  expectEnded("program");
}

TEST_F(Commands, RunOnAllTargetsGivesEachTheInputAndPrintsOnce) {
  write("echo.c", kEcho);
  const std::string input(200'000, 'x');
  const ProcessResult result = tenon({"run", "echo.c", "--target", "all", "--", "a", "b"}, input);
  EXPECT_TRUE(result.output == "[a][b]" + input);
  EXPECT_THAT(result.errors, HasSubstr("all targets agree"));
  EXPECT_EQ(result.status, 3);
}

TEST_F(Commands, RunOnAllTargetsShowsADisagreement) {
  write("char.c", "int printf(const char*, ...); int main(void) { printf(\"%d\", (char)255); }");
  const ProcessResult result = tenon({"run", "char.c", "--target", "all"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.output, HasSubstr("== x86_64: exited with status 0\n-1\n"));
  EXPECT_THAT(result.output, HasSubstr("== aarch64: exited with status 0\n255\n"));
  EXPECT_THAT(result.errors, HasSubstr("disagree"));
}

TEST_F(Commands, EveryExampleRunsAlikeOnAllTargets) {
  for (const auto& entry : std::filesystem::directory_iterator(sourcePath("examples"))) {
    if (entry.path().extension() != ".c" && entry.path().extension() != ".tn") continue;
    SCOPED_TRACE(entry.path().string());
    EXPECT_NE(outputOf(tenon({"run", entry.path(), "--target", "all", "--verify"})), "");
  }
}

TEST(Process, StopsAProgramThatHangsOrFloods) {
  EXPECT_EQ(runProcess({"sleep", "600"}, {.timeLimit = std::chrono::milliseconds(1)}).end,
            ProcessResult::End::TimedOut);
  EXPECT_EQ(runProcess({"yes"}, {.capturesOutput = true, .captureLimit = 1000}).end,
            ProcessResult::End::Flooded);
}

using CommandsForTarget = WorkspaceForTarget;

TEST_P(CommandsForTarget, RunPassesOnArgumentsInputAndStatus) {
  write("echo.c", kEcho);
  const ProcessResult result =
      tenon({"run", "--target", GetParam(), "echo.c", "--", "$x y", "--help"}, "input");
  EXPECT_EQ(result.output, "[$x y][--help]input");
  EXPECT_EQ(result.status, 3);
}

TEST_P(CommandsForTarget, RunReportsASignal) {
  write("aborts.c", "void abort(void); int main(void) { abort(); }");
  const ProcessResult result =
      run({"prlimit", "--core=0", TENON_PROGRAM, "run", "--target", GetParam(), "aborts.c"});
  EXPECT_EQ(result.status, 128 + SIGABRT);
  EXPECT_THAT(result.errors, HasSubstr("the program was killed by SIGABRT"));
}

TEST_P(CommandsForTarget, RunTakesTheTargetFromItsInput) {
  write("size.c", "int main(void) { return sizeof(long); }");
  const std::vector<Words> ways{{"-S", "-emit-llvm", "-o", "size.ll"},
                                {"-c", "-emit-llvm", "-o", "size.bc"},
                                {"-c", "-o", "size.o"},
                                {"-o", "size"}};
  for (const Words& way : ways) {
    outputOf(cc(Words{"size.c"} + way));
    const ProcessResult result = tenon({"run", way.back()});
    EXPECT_EQ(result.status, target().registers.wordBytes) << result.errors;
    const Target* other = allTargets()[&target() == allTargets().front() ? 1 : 0];
    EXPECT_THAT(tenon({"run", way.back(), "--target", std::string(other->platform.name)}).errors,
                HasSubstr("this file is for"));
  }
}

TEST_P(CommandsForTarget, TargetsStatesTheFewestRegistersThatWork) {
  const std::string fewest = std::to_string(target().registers.fewestGeneral);
  const std::string list = "\n" + outputOf(tenon({"targets"}));
  const std::string entry = list.substr(list.find('\n' + GetParam()));
  EXPECT_THAT(entry.substr(0, entry.find("\n\n")), ContainsRegex("--registers +" + fewest + " to"));
  EXPECT_EQ(outputOf(tenon({"run", sourcePath("examples/frames.c"), "--verify", "--target",
                            GetParam(), "--registers", fewest, "--frame-pointer", "always"})),
            "6 12870 45\n");
}

TENON_FOR_EACH_TARGET(CommandsForTarget);

}  // namespace
}  // namespace tenon::test
