// Bitcode gives what its text gives: the same object, or the same refusal.
#include <fmt/core.h>

#include <random>

#include "tenon/tests/frontends/llvm/llvm_snippet.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

/// What clang seldom writes.
const std::string kRareConstructs = kX86 + R"(
  %pair = type <{ i8, x86_fp80 }>
  $group = comdat any
  @0 = private unnamed_addr constant [3 x i8] c"ab\00"
  @wide = global i128 -18446744073709551617
  @floats = global { %pair, fp128, half, <2 x float> } { %pair <{ i8 1, x86_fp80 0xK4000C90FDAA22168C235 }>,
      fp128 0xL00000000000000014000921FB54442D1, half 0xH3C00, <2 x float> <float 1.0, float -2.0> }
  @own = linkonce_odr hidden thread_local(initialexec) global i32 3, comdat($group), align 64
  @distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @0 to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
  @labels = constant [2 x ptr] [ptr blockaddress(@f, %second), ptr blockaddress(@f, %first)]
  @llvm.used = appending global [1 x ptr] [ptr @own], section "llvm.metadata"
  @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 300, ptr @start, ptr null }]
  @inside = alias i8, getelementptr (i8, ptr @floats, i64 1)
  declare signext i8 @narrow(i16 zeroext, ptr byval(%pair) align 32, ...)
  declare i64 @llvm.read_register.i64(metadata)
  define internal void @start() section ".mine" {
    fence syncscope("singlethread") seq_cst
    ret void
  }
  define i64 @f(ptr %p, i32 %n, <4 x i32> %v) {
    %room = alloca i64, i32 %n, align 16
    %target = load atomic ptr, ptr %p acquire, align 8
    indirectbr ptr %target, [label %first, label %second]
  later:
    %sum = add i64 %early, %chosen
    ret i64 %sum
  first:
    %old = atomicrmw umax ptr %p, i32 %n release
    %both = cmpxchg ptr %room, i32 %old, i32 1 acq_rel monotonic
    %won = extractvalue { i32, i1 } %both, 1
    br i1 %won, label %second, label %first, !prof !0
  second:
    %chosen = phi i64 [ ptrtoint (ptr @start to i64), %0 ], [ -1, %first ]
    %mixed = shufflevector <4 x i32> %v, <4 x i32> zeroinitializer, <2 x i32> <i32 poison, i32 5>
    store volatile <2 x i32> %mixed, ptr @own
    %next = va_arg ptr %p, double
    %byte = call i8 (i16, ptr, ...) @narrow(i16 -2, ptr @floats, double %next)
    %early = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
    switch i8 %byte, label %later [ i8 -3, label %first2 ]
  first2:
    unreachable
  }
  !0 = !{!"branch_weights", i32 1, i32 4000000000})";

class Bitcode : public Workspace {
 protected:
  std::string assembled(const std::string& text) const {
    return outputOf(run({"llvm-as-19"}, text));
  }
  std::string objectOf(const std::string& file, const Words& flags = {}) const {
    return outputOf(tenon(Words{"compile", "--verify", file, "-o", "-"} + flags));
  }
};

TEST_F(Bitcode, GivesTheObjectOfItsText) {
  write("a.ll", kRareConstructs);
  write("a.bc", assembled(kRareConstructs));
  EXPECT_TRUE(objectOf("a.bc") == objectOf("a.ll"));
}

TEST_F(Bitcode, OfOldAndNewClangsGivesTheCodeOfTheirText) {
  const std::string source = sourcePath("tests/targets/programs/exceptions.cc");
  for (const char* clang : {"clang-14", "clang-22"}) {
    for (const Words& flags : {Words{"-O2"}, Words{"-O2", "-Xclang", "-disable-llvm-passes"}}) {
      outputOf(run(Words{clang, "-w", "-g", "-c", "-emit-llvm", source, "-o", "a.bc"} + flags));
      outputOf(run(Words{clang, "-w", "-g", "-S", "-emit-llvm", source, "-o", "a.ll"} + flags));
      const Words own = flags.size() > 1 ? Words{"--optimizer", "tenon"} : Words();
      EXPECT_TRUE(objectOf("a.bc", own) == objectOf("a.ll", own)) << clang;
    }
    // The entries may come in another order.
    const auto statisticsOf = [&](const char* file) {
      write("a.o", objectOf(file, {"-g"}));
      return outputOf(
          run({"sh", "-c", "llvm-dwarfdump-19 --statistics a.o | grep -v 'bytes in .debug'"}));
    };
    EXPECT_EQ(statisticsOf("a.bc"), statisticsOf("a.ll")) << clang;
  }
}

// Threads number the C library's symbols in any order.
TEST_F(Bitcode, CodeDoesNotDependOnTheNumbersOfSymbols) {
  std::string declarations, cases, arms;
  for (int i = 0; i < 60; ++i) {
    declarations += fmt::format("declare void @g{}()\n", i);
    cases += fmt::format("i32 {0}, label %a{0} i32 {1}, label %a{1} ", i, i + 60);
  }
  for (int i = 0; i < 120; ++i)
    arms += fmt::format("a{0}:\ncall void @g{1}()\ncall void @g{1}()\nbr label %end\n", i, i % 60);
  const std::string text = declarations + "define void @f(i32 %x) {\nswitch i32 %x, label %end [" +
                           cases + "]\n" + arms + "end:\nret void\n}\n";
  write("a.ll", text);
  write("b.ll", "declare void @unused()\n" + text);
  EXPECT_EQ(objectOf("a.ll", {"--emit", "asm"}), objectOf("b.ll", {"--emit", "asm"}));
}

TEST_F(Bitcode, NeedsNoClang) {
  write("a.bc", assembled("define i32 @main() { ret i32 7 }"));
  EXPECT_EQ(run({"TENON_CLANG=absent", TENON_PROGRAM, "run", "a.bc"}).status, 7);
}

TEST_F(Bitcode, IsRefusedByNameWhereItsTextIs) {
  const std::pair<const char*, const char*> cases[] = {
      {"define void @f() safestack { ret void }", "in '@f', at byte "},
      {R"(declare void @g() "frob")", "attribute 'frob' is not known"},
      {"define void @f(ptr nest %p) { ret void }", "attribute 'nest' is not supported"},
      {"define ghccc void @f() { ret void }", "calling convention 'ghccc' is not supported"},
      {"define void @f(bfloat %x) { ret void }", "type 'bfloat' is not supported"},
      {"@g = addrspace(1) global i8 0", "'addrspace' is not supported"},
      {"define void @f() prefix i8 1 { ret void }", "'prefix' is not supported"},
      {"define void @f() !kcfi_type !0 { ret void } !0 = !{i32 1}",
       "'!kcfi_type' is not supported"},
      {"@g = global i8 0, !exclude !{}", "'!exclude' is not supported"},
      {"$g = comdat largest @g = global i8 0, comdat", "kind of comdat 'largest'"},
      {R"(define void @f() { call void @f() ["deopt"()] ret void })", "operand bundles"},
      {"define void @f(ptr %p) { atomicrmw uinc_wrap ptr %p, i8 1 seq_cst ret void }",
       "'uinc_wrap'"},
      {"define void @f() { call void @llvm.x86.wbinvd() ret void }",
       "intrinsic '@llvm.x86.wbinvd'"},
      {R"(!llvm.module.flags = !{!0} !0 = !{i32 1, !"frob", i32 0})", "module flag 'frob' (0)"},
      {R"(target triple = "x86_64-pc-windows-msvc")", "the system or ABI 'msvc'"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(errorOf({assembled(text)}), HasSubstr(message)) << text;
  EXPECT_EQ(errorOf({assembled("declare ghccc bfloat @unused(ptr nest)")}), "");
}

TEST_F(Bitcode, ThatIsDamagedIsReadOrGetsAnErrorThatNamesItsFile) {
  const std::string whole = assembled(kRareConstructs);
  const auto check = [](const std::string& bytes) {
    const std::string error = errorOf({bytes});
    EXPECT_TRUE(error.empty() || error.starts_with("a.ll:")) << error;
    return error;
  };
  EXPECT_THAT(check(whole.substr(0, whole.size() / 2)), HasSubstr("damaged: it ends too soon"));
  std::mt19937 random(1);
  for (size_t at = 4; at < whole.size(); ++at) {
    std::string changed = whole;
    changed[at] = static_cast<char>(changed[at] ^ 1 << random() % 8);
    check(changed);
    check(whole.substr(0, at));
  }
}

TEST_F(Bitcode, FromCLeavesTopLevelAssemblyToTheGnuAssembler) {
  write("a.c", "#warning once\n__asm__(\".sbttl \\\"unknown to LLVM\\\"\");\n");
  const ProcessResult result = tenon({"cc", "-c", "a.c"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.errors, testing::MatchesRegex("a.c:1:2: warning: once[^:]*"));
}

TEST_F(Bitcode, FromCStillGivesMessagesTheirLines) {
  write("a.c", "__attribute__((warning(\"old\"))) void old(void);\nvoid f(void) {\n  old();\n}\n");
  EXPECT_THAT(tenon({"cc", "-O2", "-c", "a.c"}).errors, StartsWith("a.c:3:3: warning: "));
}

}  // namespace
}  // namespace tenon::test
