// The symbols, data, signatures and errors that come of reading LLVM IR.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <vector>

#include "tenon/ir/text/text.h"
#include "tenon/tests/frontends/llvm/llvm_snippet.h"

namespace tenon::test {
namespace {

std::vector<Value> all(const Function& function, Opcode opcode) {
  std::vector<Value> found;
  for (const Value value : function.instructions.ids()) {
    if (function[value].is(opcode) && function[value].block) found.push_back(value);
  }
  return found;
}

const std::string kProgram = kX86 + R"(%node = type { ptr, [2 x %leaf] } ; a comment with a }
%leaf = type { i8, double }
$"odd name" = comdat any
@text = private unnamed_addr constant [16 x i8] c"blockaddress(}\0A\00", align 1
@"odd name" = linkonce_odr hidden global %node zeroinitializer, section ".mine", comdat, align 32
@0 = internal thread_local(initialexec) global <2 x float> <float 1.0, float 2.0>
@labels = constant [1 x ptr] [ptr blockaddress(@f, %rare)]
@llvm.used = appending global [1 x ptr] [ptr @text], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @f, ptr null }]
@other = weak alias i32 (i1), ptr @f
@inside = alias i8, getelementptr (i8, ptr @text, i64 2)
define dso_local i32 @f(i1 zeroext %c) #0 !dbg !2 {
  %buffer = alloca [8 x i8], align 1
  %n = tail call i32 @"\01length"(ptr noundef nonnull %buffer), !dbg !3
    #dbg_value(i32 %n, !3, !DIExpression(), !3)
  br i1 %c, label %rare, label %usual, !prof !0

rare:                                             ; preds = %0
  call void (i32, ...) @stop(i32 %n, double 0x7FF0000000000000) #2
  unreachable

usual:
  %r = phi i32 [ %n, %0 ]
  ret i32 %r
}
define available_externally void @stop(i32 %0, ...) noreturn { unreachable }
declare extern_weak i32 @"\01length"(ptr) #1
attributes #0 = { ssp noredzone "frame-pointer"="all" }
attributes #1 = { nounwind memory(argmem: read) }
attributes #2 = { cold }
!0 = !{!"branch_weights", !"expected", i32 1, i32 -2147483648}
!1 = !DIFile(filename: "f.c", directory: "/src")
!2 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 3)
!3 = !DILocation(line: 4, column: 9, scope: !2)
)";

TEST(LlvmReader, KeepsThePropertiesOfGlobals) {
  const LlvmSnippet snippet{kProgram};
  const Symbol& odd = snippet.symbol("odd name");
  EXPECT_EQ(std::tie(odd.linkage, odd.visibility, odd.section, odd.comdat, odd.alignment),
            std::tuple(Linkage::Weak, Visibility::Hidden, ".mine", "odd name", 32U));
  EXPECT_EQ(snippet.module.data[1].size, 40U);
  EXPECT_TRUE(snippet.module.data[0].isMergeable);
  EXPECT_TRUE(snippet.symbol("text").isKept);
  EXPECT_TRUE(snippet.symbol("__unnamed_0").isThreadLocal);
  EXPECT_FALSE(snippet.symbol("stop").isDefined);
  EXPECT_EQ(snippet.symbol("length").linkage, Linkage::Weak);
  EXPECT_EQ(snippet.symbol("other").kind, SymbolKind::Function);
  EXPECT_EQ(snippet.module.aliases.at(1).offset, 2);
  EXPECT_EQ(snippet.module.constructors.at(0).priority, 7U);
}

TEST(LlvmReader, KeepsAttributesWeightsAndLocations) {
  LlvmSnippet snippet({kProgram}, true);
  const Function f = snippet.function();
  EXPECT_TRUE(f.needsFramePointer && f.needsStackProtector && f.forbidsRedZone);
  const std::vector<Value> calls = all(f, Opcode::Call);
  EXPECT_EQ(f[calls.at(0)].detail, call::kMayBeTail | call::kReadsOnly);
  EXPECT_EQ(f[calls.at(1)].detail, call::kNoReturn | call::kCold);
  EXPECT_EQ(f.signatureOf(calls[1]).fixedCount, 1U);
  EXPECT_EQ(f.edges(kEntryBlock)[1].weight, 1U << 31);
  ASSERT_EQ(f.labels.size(), 1);
  EXPECT_EQ(f.labels[0].block, BlockId(1));
  EXPECT_EQ(f.origin.line, 13U);
  EXPECT_EQ(f.sourceLocation.line, 3U);
  EXPECT_EQ(f.locationOf(calls[0]),
            (Location{snippet.module.internFile("/src/f.c"), 4, 9, false, kRootScope}));
}

TEST(LlvmReader, WeighsABranchOnAnExpectation) {
  LlvmSnippet snippet{R"(define void @f(i64 %x) {
    %e = call i64 @llvm.expect.i64(i64 %x, i64 0)
    %c = icmp eq i64 %e, 0
    br i1 %c, label %a, label %b
    a: ret void
    b: ret void
  })"};
  const Function f = snippet.function();
  EXPECT_GT(f.edges(kEntryBlock)[0].weight, f.edges(kEntryBlock)[1].weight);
}

TEST(LlvmReader, KnowsSetjmpByItsName) {
  LlvmSnippet snippet{R"(declare i32 @_setjmp(ptr)
    declare i32 @other(ptr)
    define void @f(ptr %buffer) {
      call i32 @_setjmp(ptr %buffer) nobuiltin
      call i32 @other(ptr %buffer) nobuiltin
      ret void
    })"};
  const Function f = snippet.function();
  const std::vector<Value> calls = all(f, Opcode::Call);
  EXPECT_EQ(f[calls.at(0)].detail, call::kReturnsTwice);
  EXPECT_EQ(f[calls.at(1)].detail, 0);
}

TEST(LlvmReader, KeepsTheHintsOfArmProcessors) {
  const auto sendsEvent = [](const std::string& triple, const std::string& callee,
                             const std::string& attributes) {
    LlvmSnippet snippet{triple + "declare void " + callee + "(i32)\ndefine void @f() " +
                        attributes + " {\n call void " + callee + "(i32 4)\n ret void\n}"};
    return all(snippet.function(), Opcode::Assembly).size() == 1;
  };
  EXPECT_TRUE(sendsEvent(kAArch64, "@llvm.aarch64.hint", ""));
  EXPECT_TRUE(sendsEvent(kArm, "@llvm.arm.hint", ""));
  EXPECT_TRUE(sendsEvent(kArm, "@llvm.arm.hint", R"("target-features"="+thumb-mode")"));
}

TEST(LlvmReader, TakesAPauseAsABarrier) {
  LlvmSnippet snippet{R"(declare void @llvm.x86.sse2.pause()
    define void @f() {
      call void @llvm.x86.sse2.pause()
      ret void
    })"};
  EXPECT_EQ(all(snippet.function(), Opcode::Opaque).size(), 1U);
}

TEST(LlvmReader, PutsNothingBetweenAGuaranteedTailCallAndItsReturn) {
  for (const std::string& triple : {kX86, kAArch64, kArm}) {
    for (const std::string type : {"<2 x half>", "<4 x i8>", "<3 x float>", "{ <4 x i1>, i8 }"}) {
      SCOPED_TRACE(triple + type);
      LlvmSnippet snippet{fmt::format(
          "{0}define {1} @f(ptr %g) {{\n %r = musttail call {1} %g(ptr %g)\n ret {1} %r\n}}",
          triple, type)};
      const Function f = snippet.function();
      EXPECT_TRUE(f[f.pastResults(all(f, Opcode::Call).at(0))].is(Opcode::Return));
    }
  }
}

TEST(LlvmReader, ChecksAProductForOverflowIfAnyTypeHoldsIt) {
  const auto errorAt = [](unsigned bits) {
    const std::string type = "i" + std::to_string(bits);
    const std::string callee = "{ " + type + ", i1 } @llvm.umul.with.overflow." + type;
    return errorOf({"declare " + callee + "(" + type + ", " + type + ")\ndefine void @f(" + type +
                    " %a) {\n call " + callee + "(" + type + " %a, " + type +
                    " %a)\n ret void\n}"});
  };
  EXPECT_EQ(errorAt(4097), "");
  EXPECT_EQ(errorAt(8160), "");
  EXPECT_TRUE(errorAt(8161).ends_with("wider than any type")) << errorAt(8161);
}

TEST(LlvmReader, ReadsCrlfLikeLf) {
  std::string text;
  for (const char character : kProgram)
    text += character == '\n' ? "\r\n" : std::string(1, character);
  LlvmSnippet crlf({text}, true);
  LlvmSnippet lf({kProgram}, true);
  EXPECT_EQ(printModule(crlf.module), printModule(lf.module));
}

TEST(LlvmReader, ReadsOrLocatesAnErrorInEveryDamagedCopy) {
  for (size_t at = 0; at < kProgram.size(); ++at) {
    for (const std::string& text : {kProgram.substr(0, at), std::string(kProgram).erase(at, 1)}) {
      const std::string error = errorOf({text});
      ASSERT_TRUE(error.empty() || error.starts_with("a.ll:")) << error << '\n' << text;
    }
  }
}

TEST(LlvmData, HasTheBytesOfItsConstant) {
  const std::pair<const char*, std::vector<uint8_t>> cases[] = {
      {"i1 true", {1}},
      {"i24 -2", {0xFE, 0xFF, 0xFF}},
      {"i72 18446744073709551617", {1, 0, 0, 0, 0, 0, 0, 0, 1}},
      {"half 0xH3C00", {0, 0x3C}},
      {"float -1.500000e+00", {0, 0, 0xC0, 0xBF}},
      {"float 0x36A0000000000000", {1, 0, 0, 0}},
      {"float 0x7FF4000000000000", {0, 0, 0xA0, 0x7F}},
      {"x86_fp80 0xK3FFF8000000000000001", {1, 0, 0, 0, 0, 0, 0, 0x80, 0xFF, 0x3F}},
      {"fp128 0xL00000000000000013FFF000000000000",
       {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0x3F}},
      {"{ i8, i16 } { i8 1, i16 2 }", {1, 0, 2, 0}},
      {"<{ i8, i16 }> <{ i8 1, i16 2 }>", {1, 2, 0}},
      {"<4 x i1> <i1 true, i1 false, i1 undef, i1 true>", {9}},
      {R"([3 x i8] c"\\\22a")", {'\\', '"', 'a'}},
      {"{ i8, [1000000000000 x i8] } { i8 1, [1000000000000 x i8] zeroinitializer }", {1}},
  };
  for (const auto& [constant, bytes] : cases) {
    EXPECT_EQ(LlvmSnippet{std::string("@g = global ") + constant}.module.data.at(0).bytes, bytes)
        << constant;
  }
}

TEST(LlvmData, FollowsTheFilesLayout) {
  const std::string global = "@g = global { i8, i128 } zeroinitializer\n";
  EXPECT_EQ(LlvmSnippet{"target datalayout = \"e-i64:64\"\n" + global}.module.data[0].size, 24U);
  EXPECT_EQ(LlvmSnippet{"target datalayout = \"e-i128:128\"\n" + global}.module.data[0].size, 32U);
}

TEST(LlvmSignatures, CarryVectorsAndGroupsAsThePlatformDoes) {
  const auto parametersOf = [](const std::string& triple, const std::string& list) {
    const Function f = LlvmSnippet{triple + "define void @f(" + list + ") { ret void }"}.function();
    return std::vector(f.signature().parameters.begin(), f.signature().parameters.end());
  };
  using List = std::vector<Parameter>;
  EXPECT_EQ(parametersOf(kX86, "<2 x float>, <1 x i32>, <8 x i32>"),
            (List{{.type = kF64, .alignment = 16},
                  {kI32},
                  {.type = kF128, .alignment = 16},
                  {.type = kF128, .alignment = 16}}));
  EXPECT_EQ(
      parametersOf(kAArch64, "[2 x float] alignstack(8), <1 x i32>, {}"),
      (List{{.type = kF32, .members = 2, .alignment = 8}, {.type = kF32, .members = 0}, {kF64}}));
  EXPECT_EQ(parametersOf(kArm, "ptr sret(i32), i8 signext, ptr byval([9 x i64]), <4 x i32>"),
            (List{{.type = kI32, .passing = Passing::ResultAddress},
                  {kI8, Extension::Sign},
                  {.type = kI32, .passing = Passing::Copy, .alignment = 8, .bytes = 72},
                  {kF128}}));
}

TEST(LlvmReader, NamesLibmFunctionsByTriple) {
  const std::string body = "define fp128 @f(fp128 %x) {\n %r = frem fp128 %x, %x\n ret fp128 %r\n}";
  EXPECT_TRUE(LlvmSnippet{kX86 + body}.module.find("fmodf128"));
  EXPECT_TRUE(LlvmSnippet{kAArch64 + body}.module.find("fmodl"));
}

TEST(LlvmLinking, KeepsLocalsApartAndLetsTheStrongestWin) {
  LlvmSnippet snippet{
      "@x = internal global i8 1\n @c = common global [9 x i8] zeroinitializer\n"
      "define weak i8 @f() { ret i8 1 }\n declare extern_weak void @g()",
      "@x = global i8 2\n @c = common global i16 0\n define i8 @f() { ret i8 2 }\n declare void "
      "@g()",
      "@x = weak global i8 3\n define linkonce_odr i8 @f() { ret i8 3 }"};
  const Module& module = snippet.module;
  ASSERT_EQ(module.data.size(), 3U);
  EXPECT_EQ(module.data[1].symbol, module.find("x"));
  EXPECT_NE(module.data[0].symbol, module.find("x"));
  EXPECT_EQ(module.data[2].size, 9U);
  ASSERT_EQ(module.functions.size(), 1U);
  EXPECT_EQ(module.files[module.functions[0].location.file], "b.ll");
  EXPECT_EQ(snippet.symbol("f").linkage, Linkage::External);
  EXPECT_EQ(snippet.symbol("g").linkage, Linkage::External);
  EXPECT_EQ(errorOf({"@x = global i8 1", "\n@x = global i8 2"}),
            "b.ll:2:1: error: 'x' is defined more than once");
}

TEST(LlvmLinking, KeepsAReplacedFunctionWhoseLabelsAreInData) {
  LlvmSnippet snippet{R"(@table = internal global ptr blockaddress(@f, %a)
    define weak void @f(ptr %p) {
      indirectbr ptr %p, [label %a]
    a:
      ret void
    })",
                      "define void @f(ptr %p) { ret void }"};
  const Module& module = snippet.module;
  ASSERT_EQ(module.functions.size(), 2U);
  EXPECT_TRUE(module.symbols[module.functions[0].symbol].isModuleLocal());
  EXPECT_EQ(module.functions[1].symbol, module.find("f"));
}

TEST(LlvmErrors, NameWhatIsWrongWithAFile) {
  const std::pair<std::string, const char*> cases[] = {
      {"int main() {}", "1:1: error: expected a definition or a declaration, found 'int'"},
      {"target datalayout = \"E\"", "1:22: error: big-endian layouts are not supported"},
      {"@g = global ptr @h", "1:17: error: '@h' is not defined"},
      {"@g = global %t zeroinitializer", "1:13: error: type '%t' is not defined"},
      {"@g = global float 0.1",
       "1:19: error: expected a floating-point number that its type holds exactly, found '0.1'"},
      {"@g = global [2 x i8] [i8 1]", "1:22: error: a constant of type [2 x i8] needs 2 elements"},
      {"@g = global i64 mul (i64 ptrtoint (ptr @g to i64), i64 3)",
       "1:17: error: this constant expression cannot be computed by a linker"},
      {"%t = type { %t }", "1:1: error: types or constants are nested too deeply"},
      {"@g = global " + std::string(9999, '{'),
       "1:10012: error: expected a closing bracket, but the file ends"},
      {"define void @f() {\n ret void", "1:18: error: this function has no closing '}'"},
      {"define ghccc void @f() { ret void }",
       "1:8: error: calling convention 'ghccc' is not supported"},
      {"define newcc void @f() { ret void }",
       "1:8: error: calling convention 'newcc' is not supported"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_EQ(errorOf({text}), std::string("a.ll:") + message);
}

TEST(LlvmErrors, NameWhatIsWrongWithABody) {
  const std::pair<const char*, const char*> cases[] = {
      {"%y = frobnicate i32 %x", "2:6: error: instruction 'frobnicate' is not supported"},
      {"%y = add i64 %x, 1", "2:14: error: '%x' has type i32, but is used as i64"},
      {"%y = add i32 %z, 1", "2:14: error: '%z' is not defined"},
      {"%x = add i32 1, 1", "2:1: error: '%x' is defined more than once"},
      {"%y = fadd i32 %x, %x",
       "2:11: error: expected a floating-point value, found a value of type i32"},
      {"%y = zext i32 %x to i8", "2:11: error: this instruction cannot convert i32 to i8"},
      {"%y = load i8, i32 %x", "2:15: error: expected ptr, found a value of type i32"},
      {"%y = load i8, ptr addrspace(256) null",
       "2:19: error: pointer qualifier 'addrspace' is not supported"},
      {"%y = alloca <vscale x 4 x i32>", "2:14: error: type 'vscale' is not supported"},
      {"%y = getelementptr { i8 }, ptr null, i32 0, i32 1",
       "2:45: error: type { i8 } has no such field"},
      {"ret i32 %x", "2:5: error: expected void, found a value of type i32"},
      {"next:\nlast:", "3:1: error: the block before this label has no terminator"},
      {"br label %0", "2:10: error: nothing may branch to the entry block"},
      {"br label %nowhere", "2:10: error: '%nowhere' is not defined"},
      {"br label %a\na: %y = phi i32 [ 1, %a ]",
       "3:22: error: '%a' does not branch to this phi's block"},
      {"br label %a\na: %y = phi i32 [ 1, %0 ]\nbr label %a",
       "3:17: error: this phi lacks an input for one of its block's predecessors"},
      {"switch i32 %x, label %a [ i32 1, label %a i32 1, label %a ]\na:",
       "2:8: error: this switch has two cases with one value"},
      {"%p = cleanuppad within none []",
       "2:6: error: exception handling with 'cleanuppad' is not supported"},
      {"br label %a\na:\n%e = landingpad {ptr, i32} cleanup",
       "4:6: error: a function with a landing pad needs a personality"},
      {"call void asm \"nop\", \"r\"()",
       "2:22: error: these constraints do not match the arguments and results"},
      {"call void @llvm.x86.xend()", "2:11: error: intrinsic '@llvm.x86.xend' is not supported"},
      {"call i32 @llvm.smax.i32(i32 %x)",
       "2:10: error: '@llvm.smax.i32' does not take or return these types"},
      {"call void (i8, ...) @f(i32 %x)",
       "2:21: error: the arguments do not match the type of the callee"},
  };
  for (const auto& [body, message] : cases) {
    EXPECT_EQ(errorOf({std::string("define void @f(i32 %x) {\n") + body + "\nret void\n}"}),
              std::string("a.ll:") + message);
  }
}

TEST(LlvmErrors, PointAtAUseThatItsDefinitionDoesNotDominate) {
  const std::string fork =
      "%c = icmp eq i32 %x, 0\nbr i1 %c, label %a, label %b\n"
      "a:\n%v = mul i32 %x, %x\nbr label %b\nb:\n";
  const std::pair<std::string, std::string> cases[] = {
      {"%a = add i32 %v, %x\n%v = mul i32 %x, %x\nret i32 %a", "2:14"},
      {"%v = mul i32 %v, %x\nret i32 %v", "2:14"},
      {"ret i32 %v\ndead:\n%v = mul i32 %x, %x\nret i32 %v", "2:9"},
      {fork + "ret i32 %v", "8:9"},
      {fork + "%p = phi i32 [ %v, %0 ], [ %v, %a ]\nret i32 %p", "8:16"},
  };
  for (const auto& [body, place] : cases) {
    EXPECT_EQ(errorOf({"define i32 @f(i32 %x) {\n" + body + "\n}"}),
              "a.ll:" + place + ": error: the definition of '%v' does not dominate this use");
  }
}

}  // namespace
}  // namespace tenon::test
