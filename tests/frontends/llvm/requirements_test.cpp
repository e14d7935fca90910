// All that a file asks for is obeyed, known to be harmless, or refused by name.
#include <gmock/gmock.h>

#include "tenon/tests/frontends/llvm/llvm_snippet.h"

namespace tenon::test {
namespace {

using ::testing::HasSubstr;

const std::string kRiscv = "target triple = \"riscv64-unknown-linux-gnu\"\n";

std::string functionWith(const std::string& attributes) {
  return "define void @f() #0 { ret void }\nattributes #0 = { nounwind " + attributes + " }\n";
}
std::string featuresOf(const std::string& triple, const std::string& list) {
  return triple + functionWith("\"target-features\"=\"" + list + '"');
}
std::string moduleFlag(const std::string& name, const std::string& value) {
  return "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"" + name + "\", " + value + "}\n";
}
std::string assembly(const std::string& rest) {
  return "define void @f() {\ncall void asm " + rest + "\nret void }";
}
std::string triple(const std::string& name) { return "target triple = \"" + name + "\"\n"; }

TEST(LlvmRequirements, WhatCannotBeObeyedIsRefusedByName) {
  const std::pair<std::string, const char*> cases[] = {
      {functionWith("frobnicate"), "1:1: error: attribute 'frobnicate' is not known"},
      {functionWith(R"("frob"="1")"), "attribute 'frob' is not known"},
      {"declare void @g() \"frob\"", "attribute 'frob' is not known"},
      {"define void @f() {\ncall void @f() frob\nret void }", "2:11: error: attribute 'frob'"},
      {functionWith(R"("interrupt"="machine")"), "attribute 'interrupt' is not supported"},
      {kArm + functionWith(R"("no_caller_saved_registers")"), "'no_caller_saved_registers'"},
      {functionWith(R"("instrument-function-entry-inlined"="hook")"),
       "'instrument-function-entry-inlined'"},
      {functionWith("alignstack=32"), "'alignstack'"},
      {functionWith(R"("sign-return-address"="non-leaf")"), "'sign-return-address'"},
      {functionWith(R"("frame-pointer"="sometimes")"), "'frame-pointer'"},
      {functionWith(R"("use-soft-float"="true")"), "'use-soft-float'"},
      {"declare void @g() \"dontcall-error\"=\"no!\"\ndefine void @f() {\ncall void @g()\nret void "
       "}",
       "3:11: error: this call is to a function with the attribute 'error': no!"},

      {featuresOf(kX86, "-cmov,+sse"), "target feature '-cmov' is not supported"},
      {featuresOf(kX86, "+retpoline-indirect-calls"), "'+retpoline-indirect-calls'"},
      {featuresOf(kX86, "+frob"), "'+frob'"},
      {featuresOf(kAArch64, "+neon,+reserve-x99"), "'+reserve-x99'"},
      {featuresOf(kArm, "+armv8-m.main"), "'+armv8-m.main'"},
      {featuresOf(kRiscv, "+m,+zfinx"), "'+zfinx'"},
      {featuresOf(kRiscv, "+m,-d"), "'-d'"},
      {kArm + functionWith(R"("target-cpu"="cortex-m4")"), "processor 'cortex-m4'"},

      {triple("x86_64-pc-windows-msvc"), "1:18: error: the system or ABI 'msvc' of the triple"},
      {triple("x86_64-w64-windows-gnu"), "'windows'"},
      {triple("arm64-apple-macosx14.0.0"), "'macosx14.0.0'"},
      {triple("x86_64-unknown-linux-gnux32"), "'gnux32'"},
      {triple("aarch64-linux-android21"), "'android21'"},
      {triple("armv7-unknown-linux-gnueabi"), "'gnueabi'"},
      {triple("armv7-unknown-linux"), "'soft float'"},

      {moduleFlag("frob", "i32 0"), "2:17: error: module flag 'frob' (0) is not supported"},
      {moduleFlag("Code Model", "i32 2"), "module flag 'Code Model' (kernel)"},
      {moduleFlag("stack-protector-guard-symbol", "!\"canary\""), "'stack-protector-guard-symbol'"},
      {kRiscv + moduleFlag("cf-protection-branch", "i32 1"), "'cf-protection-branch'"},
      {kRiscv + moduleFlag("target-abi", "!\"lp64\""), "'target-abi' (lp64)"},
      {"!llvm.dependent-libraries = !{!0}\n!0 = !{!\"m\"}", "'!llvm.dependent-libraries'"},

      {"$f = comdat largest", "kind of comdat 'largest'"},
      {"@g = global i8 0, code_model \"large\"", "property 'code_model'"},
      {"@g = global i8 0, align 1 \"frob\"", "attribute 'frob' is not known"},
      {"@g = global i8 0 #0", "a variable's attributes"},
      {"@g = global i8 0, !exclude !{}", "'!exclude'"},
      {"@llvm.frob = global i8 0", "variable '@llvm.frob'"},
      {assembly(R"("nop", "y"(i64 1))"), "2:22: error: the constraint 'y' of inline assembly"},
      {assembly(R"("nop", "I"(i32 32))"), "the constraint 'I'"},
      {assembly(R"("nop", "x"(<8 x i32> zeroinitializer))"), "the constraint 'x'"},
      {assembly(R"("nop", "~{frob}"())"), "the register 'frob'"},
      {assembly(R"("nop ${0:j}", "r"(i32 1))"), "the modifier 'j'"},
      {assembly(R"("nop $1", "r"(i32 1))"), "no operand 1"},
      {assembly(R"x("nop", "{st(1)}"(double 1.0))x"), "x87 operands"},
      {assembly(R"(inteldialect "nop", ""())"), "Intel's syntax"},
      {"define i64 @f() {\n%r = call i64 @llvm.read_register.i64(metadata !{!\"r12\"})\nret i64 "
       "%r\n}",
       "reading the register variable 'r12'"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(errorOf({text}), HasSubstr(message)) << text;
}

TEST(LlvmRequirements, WhatIsHarmlessIsAccepted) {
  for (const std::string& text : {
           functionWith(R"(optsize "sign-return-address"="none" "use-soft-float"="false")"),
           std::string("declare void @g() \"interrupt\" \"dontcall-error\"=\"never called\""),
           featuresOf(kX86, "+avx512f,+sse4.2,-frob,-sse2,+sse2"),
           featuresOf(kArm, "+armv7-a,+thumb-mode,+neon,-d32"),
           triple("x86_64-alpine-linux-musl"),
           triple("aarch64-none-elf"),
           triple("thumbv7-linux-gnueabihf"),
           moduleFlag("sign-return-address", "i32 0"),
           kRiscv + moduleFlag("Code Model", "i32 3"),
           std::string("!llvm.linker.options = !{}\nmodule asm \"# nothing\""),
           std::string("define void @f() {\nstore volatile i8 1, ptr null, align 4294967296\n"
                       "call void @g(ptr align 4294967296 null)\nret void }\ndeclare void @g(ptr)"),
       }) {
    EXPECT_NO_THROW(LlvmSnippet{text}) << text;
  }
}

TEST(LlvmRequirements, WideVectorsUnderAvx512StayInsideTheModule) {
  const auto with = [](const std::string& linkage, const std::string& use) {
    return "define " + linkage + " void @g(<16 x float> %x) #0 { ret void }\n" +
           "declare <16 x float> @h()\ndefine void @f(ptr %p) #0 {\n" + use + "\nret void }\n" +
           R"(attributes #0 = { "target-features"="+avx,+avx512f,+sse2" })";
  };
  EXPECT_NO_THROW(LlvmSnippet{with("internal", "call void @g(<16 x float> zeroinitializer)")});
  for (const std::string& text : {with("", ""), with("internal", "store ptr @g, ptr %p"),
                                  with("internal", "call <16 x float> @h()"),
                                  with("internal", "call void %p(<16 x float> zeroinitializer)")}) {
    EXPECT_THAT(errorOf({text}), HasSubstr("a vector of over 32 bytes")) << text;
  }
}

TEST(LlvmRequirements, ACallTakesFromTheDeclarationHowToPassWhatItLeavesOut) {
  const Function f =
      LlvmSnippet{
          "declare void @g(i8 signext, ptr byval(i64))\n"
          "define void @f(ptr %p) {\ncall void @g(i8 -1, ptr %p)\nret void }"}
          .function();
  const Value call = f[f.blocks[kEntryBlock].last].previous;
  EXPECT_EQ(f.signatureOf(call).parameters[0].extension, Extension::Sign);
  EXPECT_EQ(f.signatureOf(call).parameters[1].passing, Passing::Copy);
}

TEST(LlvmRequirements, TheProtectorsBufferSizeIsObeyed) {
  const auto protects = [](const std::string& size) {
    return LlvmSnippet{"define void @f() ssp \"stack-protector-buffer-size\"=\"" + size +
                       "\" {\nalloca [4 x i8]\nret void }"}
        .function()
        .needsStackProtector;
  };
  EXPECT_TRUE(protects("4"));
  EXPECT_FALSE(protects("5"));
}

}  // namespace
}  // namespace tenon::test
