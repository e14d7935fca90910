// No flag of a C compiler is dropped, and the probes of build tools get true answers.
#include "tenon/tests/support/workspace.h"
#include "tenon/toolchain/tools.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class CompilerFlags : public Workspace {
 protected:
  CompilerFlags() {
    write("seven.c", "int main(void) { return 7; }\n");
    write("seven.ll", "define i32 @main() {\n  ret i32 7\n}\n");
  }
  ProcessResult cc(const Words& arguments) const { return tenon(Words{"cc"} + arguments); }
  void expectRefused(const Words& command, const std::string& name) const {
    const Words before = files();
    const ProcessResult result = tenon(command);
    EXPECT_EQ(result.status, 1) << name;
    EXPECT_THAT(result.errors, HasSubstr("'" + name + "'"));
    EXPECT_EQ(files(), before);
  }
  /// A clang that adds a line to the file `starts` whenever it runs, after doing `more`.
  void wrapClang(const std::string& name, const std::string& more = "") const {
    writeScript(name, "echo >>starts\n" + more + "\nexec " + findClang().require() + " \"$@\"");
  }
};

TEST_F(CompilerFlags, RefusesByNameWhatWouldBypassTheIr) {
  for (const char* flag : {"-femulated-tls", "-fno-use-init-array", "-masm=intel",
                           "-fbasic-block-sections=all", "-fstack-size-section"}) {
    expectRefused({"cc", "-c", "-fwrapv", flag, "-fno-common", "seven.c"}, flag);
    expectRefused({"compile", "--cflag", flag, "seven.c"}, flag);
    expectRefused({"cc", "-c", flag, "seven.ll"}, flag);
  }
  expectRefused({"cc", "-c", "-mllvm", "-enable-ipra", "seven.c"}, "-mllvm -enable-ipra");
  expectRefused({"cc", "-c", "-Xclang", "-femulated-tls", "seven.c"}, "-Xclang -femulated-tls");
  expectRefused({"cc", "-c", "-Wp,-femulated-tls", "seven.c"}, "-Wp,-femulated-tls");
  expectRefused({"cc", "-c", "-Wa,--noexecstack,--execstack", "seven.c"}, "--execstack");
  expectRefused({"compile", "--cflag=-Xassembler", "--cflag=-al", "seven.ll"}, "-al");
  expectRefused({"cc", "--target", "arm", "-mfloat-abi=softfp", "-c", "seven.c"},
                "-mfloat-abi=softfp");
  expectRefused({"cc", "--target", "riscv64", "-mabi=lp64", "-c", "seven.c"}, "-mabi=lp64");
}

TEST_F(CompilerFlags, RefusesForOtherInputsWhatOnlyTheIrOfCRecords) {
  outputOf(cc({"-c", "-emit-llvm", "seven.c"}));
  for (const char* input : {"seven.ll", "seven.bc"}) {
    expectRefused({"cc", "-c", "-mcmodel=large", input}, "-mcmodel=large");
    expectRefused({"cc", "-c", "-mno-sse", input}, "-mno-sse");
    outputOf(cc({"-fwrapv", "-march=x86-64-v2", "-I.", "-Werror", input}));
  }
}

TEST_F(CompilerFlags, ChecksThemWithoutStartingClangAgain) {
  wrapClang("clang");
  outputOf(cc({"--clang", "./clang", "-O2", "-g", "-fwrapv", "-ffunction-sections",
               "-DTEXT=\"a\nb\"", "-c", "seven.c"}));
  outputOf(cc({"--clang", "./clang", "-O2", "-fPIC", "-Wall", "-c", "seven.ll"}));
  EXPECT_EQ(read("starts"), "\n");
}

TEST_F(CompilerFlags, ChecksThemThroughAWrapperThatHidesClangsJobs) {
  wrapClang("clang", "unset CC_PRINT_OPTIONS");
  EXPECT_THAT(cc({"--clang", "./clang", "-femulated-tls", "-c", "seven.c"}).errors,
              HasSubstr("'-femulated-tls' is not supported"));
}

TEST_F(CompilerFlags, ObeysThoseThatComeThroughCflag) {
  write("global.c", "int n, zeros[9]; int get(void) { return n; }");
  const Words compile{"compile", "global.c", "--emit", "asm"};
  const std::string plain = outputOf(tenon(compile));
  EXPECT_THAT(plain, Not(ContainsRegex("GOTPCREL|\\.loc")));
  EXPECT_THAT(plain, HasSubstr(".bss"));
  EXPECT_THAT(outputOf(tenon(compile + Words{"--cflag=-fPIC"})), HasSubstr("n@GOTPCREL"));
  EXPECT_THAT(outputOf(tenon(compile + Words{"--cflag=-g"})), HasSubstr(".loc"));
  EXPECT_THAT(outputOf(tenon(compile + Words{"--cflag=-fno-zero-initialized-in-bss"})),
              Not(HasSubstr(".bss")));
  write("linked.c", "extern char n[]; int main(void) { return n - (char*)main; }");
  EXPECT_EQ(tenon({"run", "linked.c", "--cflag=-Wl,--defsym,n=main+9"}).status, 9);
}

TEST_F(CompilerFlags, QueriesLeaveFilesAlone) {
  write("a.out", "keep");
  write("seven.o", "keep");
  write("text.s", "");
  const Words before = files();
  for (const Words& query : {Words{"-Wl,--version"},
                             {"-Xlinker", "-version", "seven.c"},
                             {"-Wl,--help", "-o", "absent/new"},
                             {"-###", "-MD", "-c", "seven.c", "seven.ll", "text.s"},
                             {"-###", "-S", "seven.c"},
                             {"-###", "seven.c"},
                             {"--cflag=-###", "seven.c"},
                             {"-ccc-print-phases", "-c", "seven.c"},
                             {"-fdriver-only", "seven.c"},
                             {"-print-targets", "seven.c"},
                             {"-mcpu=help", "-c", "seven.c"},
                             {"-help", "seven.c"}}) {
    outputOf(cc(query));
    EXPECT_EQ(read("a.out") + read("seven.o"), "keepkeep") << query.front();
    EXPECT_EQ(files(), before) << query.front();
  }
  EXPECT_THAT(cc({"-###", "seven.c", "-lm"}).errors,
              ContainsRegex("-cc1.*seven.c.*collect2.* -lm"));
  EXPECT_EQ(tenon({"compile", "--cflag=-###", "seven.c"}).status, 1);
  EXPECT_EQ(read("seven.o"), "keep");
}

TEST_F(CompilerFlags, FailsWhereClangFails) {
  expectRefused({"cc", "/W4", "-c", "seven.c"}, "/W4");
  expectRefused({"cc", "-###", "absent.o"}, "absent.o");
  expectRefused({"cc", "-c", "-maltivec", "seven.c"}, "-maltivec");
  expectRefused({"cc", "-c", "-mfpu=neon", "seven.ll"}, "-mfpu=");
  expectRefused({"cc", "--target", "aarch64", "-c", "-msse2", "seven.c"}, "-msse2");
  expectRefused({"cc", "-Werror", "-c", "--param=a=1", "seven.c"}, "--param=a=1");
}

TEST_F(CompilerFlags, MesonReadsClangsVersion) {
  write("meson.build",
        "project('m', 'c', default_options: ['c_std=c17'])\nexecutable('seven', 'seven.c')\n");
  const std::string version = outputOf(cc({"-dumpversion"}));
  EXPECT_THAT(outputOf(run({"CC=" TENON_PROGRAM " cc", "meson", "setup", "build"})),
              HasSubstr("(clang " + version.substr(0, version.find('\n'))));
  outputOf(run({"ninja", "-C", "build"}));
  EXPECT_EQ(run({"build/seven"}).status, 7);
}

TEST_F(CompilerFlags, KeepsItsClangWhenANewerOneIsInstalled) {
  wrapClang("bin/clang-99");
  const Words tenon{"TENON_CLANG=", "PATH=bin:/usr/bin", TENON_PROGRAM};
  EXPECT_THAT(outputOf(run(tenon + Words{"cc", "-dumpversion"})), StartsWith("19."));
  EXPECT_THAT(outputOf(run(tenon + Words{"toolchain"})),
              HasSubstr("\"--clang\" \"/usr/bin/clang-19\""));
  EXPECT_THAT(files(), ElementsAre("bin", "seven.c", "seven.ll"));
  EXPECT_THAT(outputOf(run({"TENON_CLANG=clang-22", TENON_PROGRAM, "cc", "--clang", "clang-14",
                            "-dumpversion"})),
              StartsWith("14."));
}

TEST_F(CompilerFlags, ExtensionsMatchInAnyCaseExceptWhereCapitalsMeanMore) {
  write("SEVEN.LL", read("seven.ll"));
  write("SEVEN.Tn", outputOf(tenon({"compile", "seven.ll", "--emit", "ir"})));
  write("SEVEN.I", read("seven.c"));
  write("MINE.TOML", outputOf(tenon({"targets", "--convention", "split:3"})));
  outputOf(cc({"-c", "seven.c", "-o", "SEVEN.O"}));
  for (const char* input : {"SEVEN.LL", "SEVEN.Tn", "SEVEN.I", "SEVEN.O"}) {
    EXPECT_EQ(tenon({"run", input, "--convention", "MINE.TOML"}).status, 7) << input;
  }
  for (const char* input : {"seven.C", "seven.CPP"}) {
    write(input, "int main() { return 6 + sizeof 'c'; }");
    EXPECT_EQ(tenon({"run", input}).status, 7) << input;
  }
  write("macro.S", "N");
  EXPECT_THAT(outputOf(cc({"-E", "-DN=nop", "macro.S"})), HasSubstr("nop"));
}

TEST_F(CompilerFlags, CoverageCountsEachLine) {
  write("loop.c",
        "volatile int n;\nint main(void) {\n  for (int i = 0; i < 5; ++i)\n    ++n;\n}\n");
  std::filesystem::create_directory(pathOf("out"));
  outputOf(cc({"--coverage", "-c", "loop.c", "-o", "out/loop.c.o"}));
  outputOf(cc({"--coverage", "out/loop.c.o"}));
  outputOf(run({"./a.out"}));
  EXPECT_THAT(outputOf(run({"llvm-cov-19", "gcov", "-t", "out/loop.c.gcda"})),
              ContainsRegex(" 5: +4: +\\+\\+n"));
  outputOf(cc({"--coverage", "loop.c", "-o", "out/p"}));
  outputOf(cc({"--coverage", "-c", "loop.c", "-o", "/dev/null"}));
  EXPECT_EQ(outputOf(run({"ls", "-A", "out"})),
            "loop.c.gcda\nloop.c.gcno\nloop.c.o\np\np-loop.gcno\n");

  outputOf(cc({"-O2", "-fprofile-instr-generate", "-fcoverage-mapping", "loop.c"}));
  outputOf(run({"./a.out"}));
  outputOf(run({"llvm-profdata-19", "merge", "default.profraw", "-o", "sum"}));
  EXPECT_THAT(outputOf(run({"llvm-cov-19", "show", "a.out", "-instr-profile=sum"})),
              ContainsRegex("4\\| +5\\| +\\+\\+n"));
  EXPECT_THAT(files(), ElementsAre("a.out", "default.profraw", "loop.c", "out", "seven.c",
                                   "seven.ll", "sum"));
}

TEST_F(CompilerFlags, SanitizersReportAPlantedFaultAndNothingElse) {
  write("faults.c", R"(
    #include <stdlib.h>
    static int zero(void) { return 0; }
    int (*volatile call)(void) = zero;
    volatile int big = 0x7fffffff;
    int main(int count, char** words) {
      char* volatile room = calloc(1, 1);
      big += room[count - 1] + count - 1;
      free(room);
      return call();
    })");
  for (const auto& [flag, report] :
       {std::pair{"-fsanitize=address", "heap-buffer-overflow"},
        std::pair{"-fsanitize=undefined", "signed integer overflow"}}) {
    outputOf(cc({"-O1", flag, "-fno-sanitize=vptr", "faults.c"}));
    const ProcessResult clean = run({"ASAN_OPTIONS=detect_leaks=0", "./a.out"});
    EXPECT_EQ(outputOf(clean) + clean.errors, "");
    EXPECT_THAT(tenon({"run", "faults.c", "--cflag", flag, "--", "fault"}).errors,
                HasSubstr(report));
  }
  // Here gcc's runtime stands in for clang's.
  outputOf(cc({"--target", "aarch64", "-fsanitize=signed-integer-overflow", "faults.c"}));
  EXPECT_THAT(tenon({"run", "a.out", "--", "fault"}).errors, HasSubstr("signed integer overflow"));
}

TEST_F(CompilerFlags, AddressSanitizerForgetsAnArrayWhoseScopeHasEnded) {
  write("scopes.c", R"(
    #include <sanitizer/asan_interface.h>
    struct big { long words[40]; } big;
    void clear(struct big onTheStack, char* byte) { *byte = 0; }
    int main(int count, char** words) {
      char* end;
      {
        char array[count];
        end = array + count;
        clear(big, array + 2 * (count - 1));
      }
      return __asan_address_is_poisoned(end);
    })");
  outputOf(cc({"-fsanitize=address", "scopes.c"}));
  outputOf(run({"ASAN_OPTIONS=detect_leaks=0", "./a.out"}));
  EXPECT_THAT(run({"./a.out", "fault"}).errors, HasSubstr("dynamic-stack-buffer-overflow"));
}

TEST_F(CompilerFlags, OpenMpRunsOnSeveralThreads) {
  write("team.c",
        "int main(void) {\nint n = 0;\n#pragma omp parallel num_threads(3) reduction(+ : "
        "n)\n++n;\nreturn n;\n}\n");
  // Debian installs the runtime of only one clang at a time.
  outputOf(cc({"--clang", "clang-14", "-fopenmp", "team.c"}));
  EXPECT_EQ(run({"./a.out"}).status, 3);
}

TEST_F(CompilerFlags, AMissingRuntimeNamesItsPackage) {
  for (const auto& [flag, package] : {std::pair{"--coverage", "libclang-rt-19-dev:riscv64"},
                                      std::pair{"-fopenmp", "libomp-19-dev:riscv64"}}) {
    const ProcessResult result = cc({"--target", "riscv64", flag, "seven.c"});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.errors, ContainsRegex(std::string(flag) + ".*" + package));
  }
}

TEST_F(CompilerFlags, EveryCommandTakesAProcessorsName) {
  write("count.c", "int count(long x) { return __builtin_popcountl(x); }");
  EXPECT_THAT(outputOf(tenon({"compile", "count.c", "-march=x86-64-v2", "--emit", "asm"})),
              HasSubstr("popcnt"));
  EXPECT_EQ(tenon({"run", "seven.ll", "-march=native"}).status, 7);
}

TEST_F(CompilerFlags, LinksTheLibrariesThatOnlyItsOwnCodeCalls) {
  write("own.c", R"(
    __int128 wide;
    volatile double a = 2, b = 3;
    int own(void) { return __sync_bool_compare_and_swap(&wide, 0, 1) + __builtin_fmax(a, b + 4); })");
  write("main.c", "int own(void); int main(void) { return own(); }");
  const Words flags{"-O2", "-mcx16"};
  outputOf(cc(flags + Words{"-S", "own.c"}));
  outputOf(cc(flags + Words{"-c", "own.c"}));
  outputOf(cc(flags + Words{"-shared", "own.c", "-o", "shared.so"}));
  outputOf(run({"ar", "rc", "libown.a", "own.o"}));
  outputOf(run({"ar", "rcT", "thin.a", "own.o"}));
  for (const Words& own : {flags + Words{"own.c"},
                           {"own.s"},
                           {"own.o", "-static"},
                           {"-L", ".", "-lown"},
                           {"thin.a"},
                           {"./shared.so"},
                           {"own.o", "-fuse-ld=gold"}}) {
    outputOf(cc(Words{"main.c"} + own));
    EXPECT_EQ(run({"./a.out"}).status, 8) << own.back();
  }
  // As autoconf asks whether a function needs a library.
  write("probe.c", "char floor(); int main(void) { return floor(); }");
  EXPECT_EQ(cc({"-w", "probe.c"}).status, 1);
}

using CompilerFlagsForTarget = WorkspaceForTarget;

TEST_P(CompilerFlagsForTarget, TakesWhatDistributionsAndBuildSystemsPass) {
  write("empty.c", "int main(void) { return 0; }\n");
  const Words flags{"-g",
                    "-O2",
                    "-Werror",
                    "-pipe",
                    "-ffile-prefix-map=/a=.",
                    "-fstack-protector-strong",
                    "-Wdate-time",
                    "-Wp,-D_FORTIFY_SOURCE=2",
                    "-Wl,-z,relro",
                    "-flto=auto",
                    "-ffat-lto-objects",
                    "-grecord-gcc-switches",
                    "-fexceptions",
                    "-fasynchronous-unwind-tables",
                    "-fno-omit-frame-pointer",
                    "-fdiagnostics-color=always",
                    "-fvisibility=hidden",
                    "-fPIC",
                    "-fno-strict-aliasing",
                    "-fwrapv",
                    "-fno-semantic-interposition",
                    "-funroll-loops",
                    "-ftree-vectorize",
                    "-fsigned-char",
                    "-pthread",
                    "-Wa,--noexecstack",
                    "-pedantic",
                    "-std=gnu11",
                    "-MD",
                    "-isystem",
                    ".",
                    "-include",
                    "stddef.h"};
  const Words hardening = GetParam() == "x86_64"    ? Words{"-fcf-protection", "-fno-plt"}
                          : GetParam() == "aarch64" ? Words{"-mbranch-protection=standard"}
                                                    : Words();
  for (const char* clang : {"clang-14", "clang-19", "clang-22"}) {
    const ProcessResult result = cc(flags + hardening + Words{"--clang", clang, "-c", "empty.c"});
    EXPECT_EQ(outputOf(result) + result.errors, "") << clang;
  }
}

TEST_P(CompilerFlagsForTarget, KeepsAnUnusedThreadLocalVariableOnRequest) {
  write("mine.c", "static _Thread_local int unusedMine = 1;");
  EXPECT_THAT(
      outputOf(cc({"-O2", "-fkeep-persistent-storage-variables", "-S", "mine.c", "-o", "-"})),
      HasSubstr("unusedMine:"));
}

TEST_P(CompilerFlagsForTarget, ProfileRecordsReachTheirCountersAcrossSections) {
  write("counted.c", R"(
    extern struct { long long name, hash; long counters; } __start___llvm_prf_data[];
    int main(void) { return *((char*)__start___llvm_prf_data + __start___llvm_prf_data->counters); })");
  outputOf(cc({"-fprofile-instr-generate", "-c", "counted.c"}));
  outputOf(cc({"counted.o"}));
  EXPECT_EQ(tenon({"run", "a.out"}).status, 1);
}

TEST_P(CompilerFlagsForTarget, TheLinkerDropsEachUnusedFunctionAndDatum) {
  write("parts.c", R"(
    #include <unwind.h>
    extern int absent(int), absentData;
    extern _Thread_local int absentMine;
    int *unusedPointer = &absentData, *const unusedConstant = &absentData, used = 3;
    _Thread_local int *unusedMine = &absentData, mine = 4;
    char unusedZeros[99], zeros[9];
    #define CHOOSE(f, i) switch (i) { case 0: return f(7) + 1; case 1: return f(i) * 3; \
      case 2: return f(1) ^ 9; case 3: return f(2) - 1; case 4: return f(f(5)); } return 0
    int unused(int i) { CHOOSE(absent, i + absentMine); }
    __attribute__((cold)) int unusedCold(void) { return absent(0); }
    static _Unwind_Reason_Code count(struct _Unwind_Context* frame, void* n) { ++*(int*)n; return 0; }
    __attribute__((noinline)) int depth(int n) { _Unwind_Backtrace(count, &n); return n; }
    __attribute__((noinline)) int choose(int i) { CHOOSE(depth, i); }
    const int cst8[] = {0, 0, 1};
    volatile double half = 0.5;
    int rel(void) { static volatile int ro = 1; return ++ro + cst8[(int)(half * 1.2345)]; }
    int main(void) { volatile int outer = depth(0); return choose(used) - outer + mine++ + zeros[used] + rel(); })");
  const Words sections{"-ffunction-sections", "-fdata-sections", "-funwind-tables", "-g"};
  EXPECT_THAT(cc({"-Wl,--gc-sections", "parts.c"}).errors, HasSubstr("absent"));
  for (const Words& style : {Words{"-O0", "-c", "-o", "parts.o"},
                             {"-O2", "-c", "-fPIC", "-o", "parts.o"},
                             {"-O2", "-S", "-o", "parts.s"}}) {
    outputOf(cc(sections + Words{"parts.c"} + style));
    outputOf(cc({"-Wl,--gc-sections", style.back()}));
    EXPECT_EQ(tenon({"run", "a.out"}).status, 8) << style[1];
    EXPECT_THAT(outputOf(run({"llvm-nm-19", "a.out"})), Not(HasSubstr("unused")));
  }
}

TEST_P(CompilerFlagsForTarget, DispatchedFunctionsKeepTheirPlacesAmongFunctionSections) {
  write("pointers.c", R"(
    static int one(int x) { return x + 1; }
    static int two(int x) { return x * 2; }
    int (*volatile each[])(int) = {one, two};
    int main(void) { return each[1](each[0](5)); })");
  outputOf(cc({"-O2", "--whole-program", "--convention", "caller-save", "-ffunction-sections",
               "-Wl,--gc-sections,--sort-section=name", "pointers.c"}));
  EXPECT_EQ(tenon({"run", "a.out"}).status, 12);
}

TENON_FOR_EACH_TARGET(CompilerFlagsForTarget);

}  // namespace
}  // namespace tenon::test
