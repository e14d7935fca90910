// What objects tell the linker, and what several files mean when they become one module.
#include <fmt/core.h>

#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Linking : public WorkspaceForTarget {
 protected:
  static constexpr const char* kPrint = "int printf(const char*, ...);\n";

  std::string binaryTool(const std::string& name, const Words& arguments) const {
    return outputOf(run(Words{std::string(target().platform.gnuTriple) + '-' + name} + arguments));
  }
  std::string outputOfProgram(const Words& inputs) const {
    return outputOf(tenon(Words{"run", "--verify", "--target", GetParam()} + inputs));
  }
  /// As separate objects, through the assembler, and as one module in either order.
  void expectEveryWay(Words files, const std::string& expected, const Words& flags = {}) const {
    Words listings;
    for (const std::string& file : files) {
      listings.push_back(file + ".s");
      outputOf(cc(Words{"-w", "-O2", "-S", file, "-o", listings.back()}));
    }
    for (const Words& inputs : {files, listings}) {
      outputOf(cc(Words{"-w", "-O2"} + inputs + flags));
      EXPECT_EQ(outputOfProgram({"a.out"}), expected) << inputs[0];
    }
    EXPECT_EQ(outputOfProgram(files), expected);
    std::ranges::reverse(files);
    EXPECT_EQ(outputOfProgram(files), expected);
  }
};

TEST_P(Linking, AStaticNeverCapturesAnotherFilesLibraryCall) {
  write("a.c", R"(static volatile int fmod = 30; static volatile char memcpy = 4;
                  __attribute__((noinline)) static int sin(int x) { return x + memcpy; }
                  int count(void) { return sin(fmod); })");
  write("b.ll", R"(declare i32 @count()
                   define i32 @compute(ptr %to, ptr %from, i32 %bytes) {
                     call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %from, i32 %bytes, i1 false)
                     %count = call i32 @count()
                     %real = sitofp i32 %count to double
                     %rest = frem double %real, 17.0
                     %sine = call double @llvm.sin.f64(double %rest)
                     %zero = fptosi double %sine to i32
                     ret i32 %zero
                   })");
  write("c.c", std::string(kPrint) + R"(int compute(char*, const char*, int);
        int main(void) { char b[3]; int zero = compute(b, "hi", 3); printf("%s %d", b, zero); })");
  expectEveryWay({"a.c", "b.ll", "c.c"}, "hi 0", {"-lm"});
}

TEST_P(Linking, AnAliasKeepsItsOwnFilesWeakDefinition) {
  write("a.c", std::string(kPrint) + R"(
    __attribute__((weak)) int hook(void) { return 1; }
    __attribute__((weak)) int level = 3;
    int original(void) __attribute__((alias("hook")));
    extern int first_level __attribute__((alias("level")));
    int from_tenon(void), from_tenon_alias(void);
    int main(void) {
      printf("%d %d %d %d %d %d", hook(), original(), level, first_level, from_tenon(), from_tenon_alias());
    })");
  write("b.c", "int hook(void) { return 2; } int level = 4; int from_tenon(void) { return 6; }");
  write("c.tn",
        "weak function @from_tenon() -> i32 { return 5 }\nalias @from_tenon_alias = @from_tenon\n");
  expectEveryWay({"a.c", "b.c", "c.tn"}, "2 1 4 3 6 5");
}

TEST_P(Linking, AConstructorGoesWithItsComdat) {
  const std::string shared = R"($runs = comdat any
    @runs = global i32 0, comdat
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @start, ptr @runs }]
    define internal void @start() comdat($runs) {
      %old = atomicrmw add ptr @runs, i32 1 monotonic
      ret void
    })";
  write("a.ll", shared);
  write("b.ll", shared);
  write("c.c", std::string(kPrint) + R"(extern int runs; int main(void) { printf("%d", runs); })");
  expectEveryWay({"a.ll", "b.ll", "c.c"}, "1");
}

TEST_P(Linking, EveryCopyOfANodeduplicateGroupStays) {
  for (const std::string name : {"1", "2"}) {
    write(name + ".ll", fmt::format(R"($own = comdat nodeduplicate
      define internal i32 @own() noinline comdat {{ ret i32 {0} }}
      define i32 @get{0}() {{
        %r = call i32 @own()
        ret i32 %r
      }})",
                                    name));
  }
  write("c.c", std::string(kPrint) + R"(int get1(void), get2(void);
                                        int main(void) { printf("%d %d", get1(), get2()); })");
  expectEveryWay({"1.ll", "2.ll", "c.c"}, "1 2");
}

TEST_P(Linking, RetainedSymbolsSurviveGarbageCollection) {
  write("a.c",
        R"(__attribute__((used, retain, section(".tags"))) static const char kept_tag[] = "tag";
                  __attribute__((used, retain)) static int kept_datum = 1;
                  __attribute__((used, retain)) static void kept_code(void) {}
                  __attribute__((used, section(".junk"))) static const char lost_tag[] = "junk";)");
  write("b.c", "int main(void) {}");
  outputOf(cc({"-S", "a.c"}));
  for (const char* input : {"a.c", "a.s"}) {
    outputOf(cc({input, "b.c", "-Wl,--gc-sections"}));
    EXPECT_THAT(binaryTool("nm", {"a.out"}),
                AllOf(HasSubstr("kept_tag"), HasSubstr("kept_datum"), HasSubstr("kept_code"),
                      Not(HasSubstr("lost_tag"))));
  }
}

TEST_P(Linking, AnInitialExecVariableNeedsNoCallInALibrary) {
  write("a.c", R"(_Thread_local int depth __attribute__((tls_model("initial-exec"))) = 41;
                  int deeper(void) { return ++depth; })");
  write("b.c",
        std::string(kPrint) + R"(int deeper(void); int main(void) { printf("%d", deeper()); })");
  outputOf(cc({"-O2", "-fPIC", "-shared", "a.c", "-o", pathOf("liba.so")}));
  EXPECT_THAT(binaryTool("readelf", {"-rW", "liba.so"}), ::testing::ContainsRegex("TPOFF|TPREL"));
  outputOf(cc({"b.c", pathOf("liba.so")}));
  EXPECT_EQ(outputOfProgram({"a.out"}), "42");
}

TEST_P(Linking, TheFunctionSanitizersSignatureLiesBeforeTheEntry) {
  write("a.ll", "define i32 @f() align 32 !func_sanitize !0 { ret i32 7 }\n!0 = !{i32 -2, i32 5}");
  write("b.c", std::string(kPrint) + R"(int f(void); int (*volatile p)(void) = f;
        int main(void) { printf("%d %d %d %ld", ((int*)p)[-2], ((int*)p)[-1], p(), (long)p % 32); })");
  expectEveryWay({"a.ll", "b.c"}, "-2 5 7 0");
}

TENON_FOR_EACH_TARGET(Linking);

using LinkingForAarch64 = Workspace;

/// Erratum 843419 needs an `adrp` in the last two words of a page, so one function has it at each.
TEST_F(LinkingForAarch64, TheLinkerFindsTheCodeToPatchForAnErratum) {
  std::string text = "data @counter = i32 0\nfunction @main() -> i32 { return 0 }\n";
  for (int stores = 1020; stores < 1024; ++stores) {
    text += "function @f" + std::to_string(stores) + "(%p: ptr) align 4096 {\n";
    for (int i = 0; i < stores; ++i) text += "store volatile %p, i32 0\n";
    text += "%old: i32 = load @counter\n%new = add %old, 1\nstore @counter, %new\nreturn\n}\n";
  }
  write("a.tn", text);
  outputOf(tenon({"cc", "--target", "aarch64", "-O2", "a.tn", "-Wl,--fix-cortex-a53-843419=adrp"}));
  EXPECT_THAT(outputOf(run({"aarch64-linux-gnu-nm", "a.out"})), HasSubstr("e843419"));
}

}  // namespace
}  // namespace tenon::test
