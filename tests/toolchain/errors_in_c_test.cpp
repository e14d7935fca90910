// An error in the IR that clang made is reported against the C, with or without -g.
#include "tenon/driver/library/compilation.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class ErrorsInC : public Workspace {
 protected:
  /// It must not depend on the level, or on -g.
  std::string errorOf(std::string_view source, const Words& flags = {}) const {
    write("src/a.c", source);
    const Words command = Words{"cc", "--target", "x86_64", "-c", "src/a.c"} + flags;
    const ProcessResult result = tenon(command);
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(tenon(command + Words{"-O2", "-g"}).errors, result.errors);
    return result.errors;
  }
};

TEST_F(ErrorsInC, GiveTheLineTheFunctionAndTheText) {
  EXPECT_EQ(
      errorOf("void fine(void) { __asm__(\"nop\"); }\nvoid relax(volatile int* p) {\n  *p = 1;\n  "
              "__asm__(\"rest\");\n}\n"),
      "src/a.c:4:3: error: in function 'relax': the assembler says: no such instruction: `rest'\n"
      "    4 |   __asm__(\"rest\");\n");
}

TEST_F(ErrorsInC, NameTheConstructAsCDoes) {
  EXPECT_THAT(errorOf("#include <immintrin.h>\nvoid f(__m512i* a) {\n  a[1] = "
                      "_mm512_madd_epi16(*a, *a);\n}\n",
                      {"-mavx512bw"}),
              ContainsRegex("^src/a.c:3:10: error: in function 'f': .*pmadd.*SIMD intrinsic"));
  EXPECT_THAT(errorOf("int x;\n__attribute__((address_space(1))) int far;\n"),
              ContainsRegex("^src/a.c:2:1: error: in 'far': .*named address space"));
}

TEST_F(ErrorsInC, CoverThoseRaisedAfterReading) {
  EXPECT_THAT(errorOf("int x;\n__asm__(\".frob\");\n"),
              StartsWith("src/a.c:2:1: error: the assembler says: unknown pseudo-op"));
  EXPECT_THAT(errorOf("void f(long x) {\n  __asm__(\"nop\" :: \"a\"(x), \"a\"(x + 1));\n}\n"),
              StartsWith("src/a.c:2:3: error: in function 'f': two operands of this inline "
                         "assembly ask for 'rax'"));
  EXPECT_THAT(errorOf("int x;\n__attribute__((section(\".bss\"))) int one = 1;\n"),
              StartsWith("src/a.c:2:1: error: in 'one': 'one' is not zero"));
  EXPECT_THAT(errorOf("void use(char*, char*);\nvoid big(void) {\n  char a[3 << 29], b[3 << 29];\n "
                      " use(a, b);\n}\n"),
              ContainsRegex("^src/a.c:[23]:[0-9]+: error: in function 'big': [^']*$"));
}

TEST_F(ErrorsInC, BlameTheOptionThatBroughtAnAttributeOrAModuleFlag) {
  const std::string_view source = "int x;\nint f(void) { return x; }\n";
  EXPECT_THAT(errorOf(source, {"-fwrapv", "-mretpoline", "-fcommon"}),
              ContainsRegex("^src/a.c:2:1: error: in function 'f': .*the option '-mretpoline'"));
  EXPECT_THAT(errorOf(source, {"-mcmodel=kernel", "-fno-pic"}),
              ContainsRegex("^src/a.c: error: module flag .*the option '-mcmodel=kernel'"));
}

TEST_F(ErrorsInC, FollowInliningIntoAHeader) {
  write("relax.h", "static inline void relax(void) {\n  __asm__ volatile(\"rest\");\n}\n");
  const ProcessResult result = tenon({"compile", "--target", "x86_64", "-x", "c", "-", "-o", "a.o"},
                                     "#include \"relax.h\"\nvoid spin(void) { relax(); }\n");
  EXPECT_THAT(result.errors,
              StartsWith("./relax.h:2:3: error: in function 'relax', inlined into 'spin': "));
}

TEST_F(ErrorsInC, ReachTheLaboratoryAndTheLibrary) {
  const std::string_view source = "int main(void) {\n  __asm__(\"rest\");\n}\n";
  const std::string wanted = "a.c:2:3: error: in function 'main': the assembler says";
  write("a.c", source);
  const ProcessResult result = tenon({"compare", "a.c", "--convention", "caller-save"});
  EXPECT_THAT(result.output + result.errors, HasSubstr(wanted));
  Compilation compilation;
  compilation.read(Input::fromText("a.c", source));
  EXPECT_THAT([&] { compilation.emit(); }, ::testing::ThrowsMessage<Error>(StartsWith(wanted)));
}

}  // namespace
}  // namespace tenon::test
