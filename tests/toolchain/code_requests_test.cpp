// What C asks of a back end beyond plain code: assembly, hardening, placement and diagnostics.
#include <fmt/core.h>

#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kStatements = TENON_SOURCE_DIR "/tests/conformance/assembly/statements.c";

using CodeRequestForTarget = WorkspaceForTarget;

TEST_P(CodeRequestForTarget, InlineAssemblyRunsWhileItIsCounted) {
  const Words vectors = GetParam() == "arm" ? Words{"--cflag=-mfpu=neon"} : Words();
  const ProcessResult result = tenon(Words{"stats", "--verify", "--boundary", "ideal", "--target",
                                           GetParam(), "--convention", "callee-save", kStatements} +
                                     vectors);
  EXPECT_EQ(outputOf(result), "done\n");
  EXPECT_THAT(result.errors, HasSubstr("inline assembly are not counted"));
}

TEST_P(CodeRequestForTarget, TheLoaderResolvesAnIfuncAndTheProfilerSeesEachCall) {
  write("a.c", R"(
    __attribute__((noinline)) static int twice(int x, double y) { return 2 * x + y; }
    __attribute__((no_instrument_function)) static void* choose(void) { return twice; }
    int chosen(int, double) __attribute__((ifunc("choose")));
    int (*stored)(int, double) = chosen;
    int main(void) { return chosen(1, 2) + stored(3, 4) + (stored == chosen); })");
  outputOf(cc({"-O2", "-pg", "a.c"}));
  EXPECT_EQ(tenon({"run", "a.out"}).status, 15);
  EXPECT_THAT(outputOf(run({fmt::format("{}-gprof", target().platform.gnuTriple), "-b", "-q"})),
              ContainsRegex("2/2 +main.*twice"));
}

TEST_P(CodeRequestForTarget, AssemblyBringsNoNeedForALibrary) {
  write("a.c", R"(void _start(void) { __asm__("nop"); })");
  outputOf(cc({"-nostdlib", "-static", "a.c"}));
}

TENON_FOR_EACH_TARGET(CodeRequestForTarget);

class CodeRequest : public Workspace {
 protected:
  ProcessResult cc(const Words& arguments) const {
    return tenon(Words{"cc", "--verify"} + arguments);
  }
};

TEST_F(CodeRequest, OnlyAModuleWithAssemblyStartsAnotherProgram) {
  for (const std::string text : {"", "nop"}) {
    write("a.ll",
          fmt::format("define void @f() {{\ncall void asm \"{}\", \"\"()\nret void\n}}", text));
    const ProcessResult result = run({"PATH=/nowhere", TENON_PROGRAM, "compile", "a.ll"});
    EXPECT_EQ(result.status, text.empty() ? 0 : 1) << result.errors;
  }
}

TEST_F(CodeRequest, AListingThatLeavesSomethingOutCannotBeReadBack) {
  write("a.ll", "module asm \"nop\"");
  outputOf(tenon({"compile", "a.ll", "--emit", "ir", "-o", "a.tn"}));
  EXPECT_THAT(tenon({"compile", "a.tn"}).errors,
              HasSubstr("a.tn:2:1: error: this listing leaves out inline assembly"));
}

// QEMU checks branch targets only where every object asks for that, so there is no C library.
TEST_F(CodeRequest, BranchTargetsAndSignaturesHoldThroughBridgesAndLateFrames) {
  write("a.c", R"(
    static volatile int seed = 3;
    static int add(int x) { return x + seed; }
    static int negate(int x) { return -x; }
    int (*volatile calls[])(int) = {add, negate};
    __attribute__((noinline)) static void* origin(void) { return __builtin_return_address(0); }
    __attribute__((noinline)) int step(int x) {
      if (x > 100) return x;
      static void* const labels[] = {&&even, &&odd};
      goto *labels[x & 1];
    even: return calls[0](x) + 1;
    odd:
      switch (x) {
        case 1: return calls[1](x);
        case 3: seed = 5;
        case 5: seed += 2;
        case 7: seed *= 3;
        case 9: seed ^= 1;
      }
      return seed;
    }
    void _start(void) {
      const int sum = step(101) + step(2) + step(1) + step(3) + ((long)origin() >> 48 != 0);
      register long status __asm__("x0") = sum, number __asm__("x8") = 93;
      __asm__ volatile("svc 0" :: "r"(status), "r"(number));
    })");
  for (const Words& flags : {Words{"-mbranch-protection=standard"},
                             Words{"-mbranch-protection=bti+pac-ret+leaf+b-key", "--whole-program",
                                   "--convention", "callee-save"}}) {
    outputOf(cc(Words{"--target", "aarch64", "-O2", "-static", "-nostdlib", "a.c"} + flags));
    EXPECT_THAT(outputOf(run({"readelf", "-n", "a.out"})), HasSubstr("AArch64 feature: BTI, PAC"));
    EXPECT_EQ(tenon({"run", "a.out"}).status, 101 + 6 - 1 + 20);
  }
}

TEST_F(CodeRequest, AnUnwinderFollowsSignedReturnAddresses) {
  write("a.c", R"(
    #include <execinfo.h>
    __attribute__((noinline)) int depth(int levels) {
      void* frames[32];
      if (levels < 0) return 0;
      return levels == 0 ? backtrace(frames, 32) : ((int (*volatile)(int)){depth})(levels - 1) + 0 * *(volatile int*)&levels;
    }
    int main(void) { return depth(5) - depth(0); })");
  for (const char* keys : {"pac-ret", "pac-ret+b-key"}) {
    outputOf(
        cc({"--target", "aarch64", "-O2", fmt::format("-mbranch-protection={}", keys), "a.c"}));
    EXPECT_EQ(tenon({"run", "a.out"}).status, 5) << keys;
  }
}

TEST_F(CodeRequest, AReservedRegisterIsOnlyTheProgramsOwn) {
  write("a.c", R"(
    register long own __asm__("x20");
    volatile long values[30];
    __attribute__((noinline)) static void reverse(void) {
      long copy[30];
      _Pragma("unroll") for (int i = 0; i < 30; ++i) copy[i] = values[i];
      _Pragma("unroll") for (int i = 0; i < 30; ++i) values[i] = copy[29 - i];
      own += 2;
    }
    int main(void) {
      const long old = own;
      own = 40;
      reverse();
      const long sum = own;
      own = old;
      return sum;
    })");
  EXPECT_EQ(tenon({"run", "--verify", "--target", "aarch64", "--cflag=-ffixed-x20", "--convention",
                   "caller-save", "a.c"})
                .status,
            42);
  EXPECT_THAT(cc({"--target", "aarch64", "-ffixed-x20", "-ffixed-x1", "a.c"}).errors,
              HasSubstr("'x1' cannot be reserved"));
}

TEST_F(CodeRequest, FarDataAndAMisalignedCaller) {
  write("a.c", R"(
    #pragma clang section bss="own"
    int near;
    #pragma clang section bss=""
    extern int __start_own[];
    volatile char first[3UL << 30], second[3UL << 30];
    int snprintf(char*, unsigned long, const char*, ...);
    __attribute__((force_align_arg_pointer, used)) static int callback(void) {
      _Alignas(16) char text[16];
      char* volatile start = text;
      return snprintf(start, 16, "%.1f", 1.5) + (long)start % 16;
    }
    __attribute__((naked)) static int misalign(void) { __asm__("call callback; ret"); }
    int main(int count, char** words) {
      first[count] = 10, second[count] = 20;
      return first[1] + second[1] + misalign() + (__start_own == &near);
    })");
  for (const char* model : {"-mcmodel=medium", "-mcmodel=large"}) {
    outputOf(cc({"--target", "x86_64", "-O2", model, "a.c"}));
    EXPECT_EQ(tenon({"run", "a.out"}).status, 34) << model;
  }
}

TEST_F(CodeRequest, WarningsPointAtTheCAndObeyTheFlags) {
  write("a.c", R"(void old(void) __attribute__((warning("use new")));
    void use(char*);
    void big(void) { char text[5000]; use(text); }
    void grown(int n) { char text[n]; use(text);
      old(); })");
  const Words command{"--target", "x86_64", "-c", "a.c", "-Wframe-larger-than=4096"};
  const ProcessResult result = cc(command + Words{"-fstack-usage", "-o", "b.o"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.errors, ContainsRegex("^a.c:3:1: warning: .*frame of 50.. bytes.*\n"
                                           "a.c:5:7: warning: .*use new .-Wattribute-warning.\n$"));
  EXPECT_THAT(read("b.su"),
              ContainsRegex("^a.c:3:big\t50..\tstatic\na.c:4:grown\t[0-9]+\tdynamic\n$"));
  const ProcessResult strict = cc(command + Words{"-Werror", "-Wno-frame-larger-than"});
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.errors, ContainsRegex("^a.c:5:7: error: "));
  EXPECT_THAT(files(), Not(::testing::Contains("a.o")));
}

}  // namespace
}  // namespace tenon::test
