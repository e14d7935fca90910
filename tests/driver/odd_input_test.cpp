// Input that nobody planned for: beyond a limit, invalid, oddly named, or saved by another system.
#include <fmt/core.h>

#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

class OddInput : public Workspace {
 protected:
  struct Refusal {
    const char* file;
    std::string text;
    const char* cause;
    Words options;
  };

  /// With no --verify, and under a cap on time and memory.
  void expectRefused(const Refusal& refusal) const {
    SCOPED_TRACE(refusal.text.substr(0, 200));
    write(refusal.file, refusal.text);
    Words caps{"prlimit", "--cpu=20"};
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // They reserve terabytes.
    caps.emplace_back("--as=500000000");
#endif
    const ProcessResult result =
        run(caps + Words{TENON_PROGRAM, "compile", refusal.file} + refusal.options);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.errors,
                AllOf(StartsWith(std::string(refusal.file) + ':'), HasSubstr(refusal.cause)));
  }
};

TEST_F(OddInput, BeyondALimitIsRefusedCheaply) {
  constexpr size_t kDeep = 200'000;
  const auto inTn = [](const std::string& body) {
    return "declare function @g\nfunction @f(%p: ptr) {\n" + body + "\nreturn\n}";
  };
  const auto inLl = [](const std::string& body) {
    return "declare void @g(ptr)\ndefine void @f(ptr %p) {\n" + body + "\nret void\n}";
  };
  const std::string hugeCopy = "ptr byval([2000000000 x i8]) %p";
  const std::vector<Refusal> refusals{
      {"a.ll", "@g = global " + repeated("[1 x ", kDeep) + "i8" + repeated("]", kDeep) + " undef",
       "nested too deeply"},
      {"a.ll", "@g = global i8 " + repeated("add (i8 1, i8 ", kDeep) + "1" + repeated(")", kDeep),
       "nested too deeply"},
      {"a.ll", "@g = global i16321 0", "type 'i16321' is not supported"},
      {"a.ll", "@g = global i8 1, align 2147483648", "alignment of over 2^30"},
      {"a.ll", "@g = global {[4000000000 x i8], i8} {[4000000000 x i8] zeroinitializer, i8 1}",
       "past the first GiB"},
      {"a.ll", "@g = global {i8, [9000000000 x i8]} {i8 1, [9000000000 x i8] zeroinitializer}",
       "at most 2 GiB"},
      {"a.ll", inLl("%v = load [99999 x i8], ptr %p"), "over 65535 scalars"},
      {"a.ll", inLl("%a = alloca [3000000000 x i8]\ncall void @g(ptr %a)"), "frame is larger"},
      {"a.ll", inLl("%a = alloca i8, i64 -1, align 64\ncall void @g(ptr %a)"), "frame is larger"},
      {"a.ll", inLl(fmt::format("call void %p({0}, {0}, {0})", hugeCopy)), "at most 1 GiB"},
      {"a.tn", "data @d = zero " + repeated("[1 x ", kDeep) + "i8" + repeated("]", kDeep), "nest"},
      {"a.tn", "data @d = i64 2 * " + repeated("- ", kDeep) + "1", "nest"},
      {"a.tn", "data @d = i16321 0", "16320"},
      {"a.tn", repeated("function @f() {\n", kDeep), "@f"},
      {"a.tn", inTn("%v: i8 = load @g + -2147483648"), "an offset may be at most"},
      {"a.tn", inTn("%a = local 1500000000\ncall @g(%a, ptr copy size 1000000000 align 8 %p)"),
       "frame is larger"},
      {"a.tig", repeated("(", kDeep) + "1" + repeated(")", kDeep), "deep"},
      {"a.tig", "1" + repeated(" + 1", kDeep) + " + \"one\"", "error"},
      {"a.tig", repeated("if 1 then ", kDeep) + "()", "deep"},
  };
  for (const Refusal& refusal : refusals) expectRefused(refusal);
}

TEST_F(OddInput, InvalidIrIsRefusedByDefault) {
  const auto inLl = [](const std::string& join) {
    return "define i32 @f(i1 %c) {\nentry:\n br i1 %c, label %a, label %b\n"
           "a:\n %v = add i32 1, 2\n br i1 %c, label %b, label %b\nb:\n" +
           join + "\n}";
  };
  const auto inTn = [](const std::string& join) {
    return "function @f(%c: i1) -> i32 {\n branch %c, a, b\na:\n %v: i32 = add 1, 2\nb:\n" + join +
           "\n}";
  };
  const std::vector<Refusal> refusals{
      {"a.ll", inLl("ret i32 %v"), "does not dominate"},
      {"a.ll", inLl("ret i32 %c"), "has type i1"},
      {"a.ll", inLl("%p = phi i32 [%v, %a]\nret i32 %p"), "lacks an input"},
      {"a.ll", inLl("%p = phi i32 [%v, %entry], [%v, %a]\nret i32 %p"), "does not dominate"},
      {"a.ll", inLl("%p = phi i32 [0, %entry], [%v, %a], [1, %a]\nret i32 %p"), "two different"},
      {"a.ll", inLl("%l = load atomic i32, ptr null release, align 4\nret i32 %l"), "ordering"},
      {"a.ll", "; a comment\r@g = global i8 1\r", "carriage return"},
      {"a.ll", "@\"a\\00b\" = global i8 1", "zero byte"},
      {"a.ll", "@g = global i8 1, section \".bss\"", "is not zero"},
      {"a.ll",
       "define void @f(x86_fp80 %x, ptr %p) {\n store x86_fp80 %x, ptr %p\n ret void\n}",
       "cannot pass or return f80",
       {"--target", "aarch64"}},
      {"a.tn", inTn("return %v"), "does not dominate"},
      {"a.tn", inTn("return %c"), "must be i32"},
      {"a.tn", inTn("%p = phi a: %v\nreturn %p"), "1 of its block's 2 predecessors"},
      {"a.tn", "function @f(%x: f32 members 9) { return }", "more members than follow"},
      {"a.tn", "function @f(i128) pieces { return }", "cannot be read back"},
      {"a.tn", "declare data @e\ndata @d = i8 @e - @d", "cannot relocate"},
  };
  for (const Refusal& refusal : refusals) expectRefused(refusal);
}

TEST_F(OddInput, EveryFormatReadsAlikeHoweverItWasSaved) {
  write("a.c", readFile(sourcePath("examples/sieve.c")));
  write("a.tn", readFile(sourcePath("examples/collatz.tn")));
  write("a.tig", readFile(sourcePath("examples/primes.tig")));
  write("a.toml", readFile(sourcePath("examples/stack_arguments.toml")));
  outputOf(tenon({"cc", "-O2", "-S", "-emit-llvm", "a.c"}));
  outputOf(tenon({"stats", "a.tn", "--profile-out", "a.profile"}));
  for (const Words& arguments : std::vector<Words>{{"a.c"},
                                                   {"a.ll"},
                                                   {"a.tn"},
                                                   {"a.tig"},
                                                   {"a.tn", "--convention", "a.toml"},
                                                   {"a.tn", "--profile", "a.profile"}}) {
    const std::string& file = arguments.back();
    const Words command = Words{"compile", "--emit", "asm"} + arguments;
    const std::string clean = outputOf(tenon(command));
    std::string saved = "\xEF\xBB\xBF";
    for (const char each : read(file)) saved += each == '\n' ? "\r\n" : std::string(1, each);
    write(file, saved.substr(0, saved.size() - 2));
    EXPECT_TRUE(outputOf(tenon(command)) == clean) << file;
  }
}

TEST_F(OddInput, PathsStayPathsInChildCommands) {
  for (const std::string stem : {"-o x", "@größe; $(touch made) 'it'"}) {
    write(stem + ".c", "int main(void) { return 5; }");
    outputOf(tenon({"compile", "-o", "./" + stem + ".o", "--", stem + ".c"}));
    outputOf(tenon({"cc", "./" + stem + ".o", "-o", stem}));
    EXPECT_EQ(tenon({"run", "./" + stem}).status, 5);
  }
  EXPECT_EQ(files().size(), 6);
}

TEST_F(OddInput, AFullDiskIsNamed) {
  write("a.tn", "function @main() -> i32 { return 0 }");
  for (const Words& arguments : std::vector<Words>{
           {"compile", "a.tn", "-o"}, {"stats", "a.tn", "--json"}, {"compare", "a.tn", "--csv"}}) {
    const ProcessResult result = tenon(arguments + Words{"/dev/full"});
    EXPECT_NE(result.status, 0);
    EXPECT_THAT(result.errors, HasSubstr("cannot write '/dev/full': No space left on device"));
  }
}

class OddInputForTarget : public WorkspaceForTarget {};

TEST_P(OddInputForTarget, NamesStayNamesInAssembly) {
  std::string text;
  std::string sum = "%sum0 = add i32 0, 0\n";
  unsigned count = 0;
  for (const char* name :
       {"größe", "two words", "a\\22b", "a\\5Cb", "x;y", "#",  "//", "1st", "a-b", "a,b",
        "a@b",   "$a",        "%rax",   "rax",    "sp",  "x0", "r0", "a0",  "(p)", "{}"}) {
    text += fmt::format(R"(@"{0}.v" = global i32 1
                           define i32 @"{0}"() noinline {{
                             %v = load volatile i32, ptr @"{0}.v"
                             ret i32 %v
                           }}
                           )",
                        name);
    sum += fmt::format("%r{1} = call i32 @\"{0}\"()\n%sum{2} = add i32 %sum{1}, %r{1}\n", name,
                       count, count + 1);
    ++count;
  }
  write("a.ll", text + fmt::format("define i32 @main() {{\n{}ret i32 %sum{}\n}}\n", sum, count));
  outputOf(cc({"-S", "a.ll"}));
  for (const char* file : {"a.ll", "a.s"}) {
    outputOf(cc({file, "-o", "program"}));
    EXPECT_EQ(tenon({"run", "program"}).status, count) << file;
  }
}

TEST_P(OddInputForTarget, AnOverAlignedArgumentKeepsTheFramePointerUnderAnyConvention) {
  write("a.c", R"(
    struct Line { _Alignas(64) long word; };
    volatile long seed = 3;
    __attribute__((noinline)) long spin(struct Line line) {
      long a = seed, b = seed, c = seed, d = seed, e = seed, f = seed, g = seed, h = seed;
      long i = seed, j = seed, k = seed, l = seed, m = seed, n = seed, o = seed, p = seed;
      return line.word + seed * a * b * c * d - e * f * g * h + i * j * k * l - m * n * o * p;
    }
    int main(void) { return spin((struct Line){seed}) + spin((struct Line){1}); })");
  const ProcessResult result =
      tenon({"run", "a.c", "--target", GetParam(), "--convention", "caller-save"});
  EXPECT_EQ(result.status, (4 + 2 * 162) % 256) << result.errors;
}

TENON_FOR_EACH_TARGET(OddInputForTarget);

}  // namespace
}  // namespace tenon::test
