// Conventions chosen at run time: their files, the boundary around them, and the knobs.
#include "tenon/frames/check_frame.h"
#include "tenon/ir/text/text.h"
#include "tenon/pipeline/conventions/built_in.h"
#include "tenon/pipeline/conventions/convention_file.h"
#include "tenon/pipeline/passes.h"
#include "tenon/tests/support/workspace.h"

namespace tenon::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const std::string kSources = TENON_SOURCE_DIR;

size_t countOf(std::string_view part, std::string_view text) {
  size_t count = 0;
  for (size_t at = text.find(part); at != text.npos; at = text.find(part, at + 1)) ++count;
  return count;
}

std::string namesOf(RegisterSet set, const Target& target) {
  std::string names;
  for (const Register reg : set) names.append(target.registers.names[reg.index]).append(" ");
  return names;
}

TEST(BuiltInConventions, PreserveThePlatformsThenTemporariesThenArgumentsFromTheLast) {
  const Target& target = *findTarget("x86_64");
  const auto preserved = [&](const char* name) {
    return namesOf(builtInConvention(target, name).preserved, target);
  };
  EXPECT_EQ(preserved("caller-save"), "");
  EXPECT_EQ(preserved("split:3"), "rbx rbp r12 ");
  EXPECT_EQ(preserved("split:7"), "rax rbx rbp r12 r13 r14 r15 ");
  EXPECT_EQ(preserved("split:9"), "rax rbx rbp r8 r9 r12 r13 r14 r15 ");
  EXPECT_THAT(preserved("callee-save"), HasSubstr("rdi r8 r9 r12 r13 r14 r15 xmm0 "));
}

TEST(ConventionFile, RefusesWhatIsImpossibleWithItsPlaceAndReason) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "c.toml:1:1: error: the file needs 'version = 1'"},
      {"version = 2", "c.toml:1:11: error: this Tenon reads only version 1"},
      {"version = 1\nbase = ", "c.toml:2:"},
      {"version = 1\ntarget = 'arm'", "2:10: error: this convention is for 'arm'"},
      {"version = 1\npreserve = 1", "2:1: error: unknown key 'preserve'"},
      {"version = 1\nbase = 'split:14'", "2:8: error: x86_64 can preserve 0 to 13 general"},
      {"version = 1\nbase = 'other.toml'", "2:8: error: unknown convention"},
      {"version = 1\npreserved = ['rbx']", "2:13: error: expected a table"},
      {"version = 1\npreserved.general = 'rbx'", "expected a list of registers"},
      {"version = 1\npreserved.float = -1", "0 to 16 float registers, not -1"},
      {"\xEF\xBB\xBFversion = 1\r\n\r\npreserved.general = ['x19']\r\n",
       "3:22: error: x86_64 has no register 'x19'"},
      {"version = 1\npreserved.general = [\n'rbx',\n'r11']",
       "4:1: error: r11 cannot be preserved: the linker's stubs may overwrite it"},
      {"version = 1\narguments.general = ['rsp']", "it is the stack pointer"},
      {"version = 1\narguments.general = ['rbp']", "it is the frame pointer"},
      {"version = 1\narguments.general = ['rdi', 'rdi']", "rdi is listed twice"},
      {"version = 1\narguments.general = 7", "0 to 6 registers"},
      {"version = 1\nresults.general = ['xmm0']", "xmm0 is a float register"},
      {"version = 1\nreserved = ['rdi']", "2:12: error: rdi cannot be reserved"},
      {"version = 1\n[functions.f]\narguments.general = 0\nresults.general = 0\nreserved = "
       "['rax','rbx','rcx','rdx','rsi','rdi','r8','r9','r12','r13','r14']",
       "5:12: error: too few general registers are left to allocate: 3"},
  };
  for (const auto& [text, message] : cases) {
    const SourceText source = SourceText::fromString("c.toml", text);
    EXPECT_THAT([&] { readConventionFile(source, *findTarget("x86_64")); },
                ::testing::ThrowsMessage<Error>(HasSubstr(message)));
  }
}

class Conventions : public WorkspaceForTarget {
 protected:
  std::string assemblyOf(const std::string& c, const Words& options) const {
    write("input.c", "#define APART __attribute__((noinline))\n" + c);
    return outputOf(
        tenon(Words{"compile", "--verify", "--target", GetParam(), "--emit", "asm", "input.c"} +
              options));
  }
  static std::string functionIn(const std::string& assembly, const std::string& name) {
    const size_t start = assembly.find("\n" + name + ":");
    return assembly.substr(start, assembly.find(".cfi_endproc", start) - start);
  }
  void translate(const std::string& source, const Words& flags) const {
    const Platform& platform = target().platform;
    outputOf(run(Words{"clang-19", "-O2", "-fno-vectorize", "-fno-slp-vectorize",
                       "--target=" + std::string(platform.clangTriple), kSources + source} +
                 Words(platform.clangFlags.begin(), platform.clangFlags.end()) + flags));
  }
};
TENON_FOR_EACH_TARGET(Conventions);

bool hasClangsConventions(const std::string& target) {
  return target == "x86_64" || target == "aarch64";
}

TEST_P(Conventions, PrintAsFilesThatReadBackTheSame) {
  Words names{"platform", "caller-save", "callee-save", "split:3"};
  if (hasClangsConventions(GetParam()))
    names = names + Words{"preserve-most", "preserve-all", "preserve-none"};
  if (GetParam() == "x86_64")
    names = names + Words{"win64", kSources + "/examples/lua_hybrid.toml"};
  for (const std::string& name : names) {
    write("printed.toml",
          outputOf(tenon({"targets", "--target", GetParam(), "--convention", name})));
    const ConventionChoice wanted = chooseConvention({.target = &target(), .convention = name});
    const ConventionChoice found =
        chooseConvention({.target = &target(), .convention = pathOf("printed.toml")});
    EXPECT_TRUE(found.convention == wanted.convention && found.overrides == wanted.overrides)
        << name;
  }
}

TEST_P(Conventions, SplitAtThePlatformsCountIsThePlatform) {
  const RegisterSet general = target().convention(ConventionName::Platform)->preserved &
                              RegisterSet::all(RegisterClass::General);
  const std::string source = "int g(int); int f(int a) { return g(a) + a; }";
  EXPECT_EQ(assemblyOf(source, {"--convention", "split:" + std::to_string(general.size())}),
            assemblyOf(source, {"--convention", "platform"}));
}

TEST_P(Conventions, KeepTheBoundaryWithLibc) {
  translate("/tests/conformance/boundary.c",
            {"-funwind-tables", "-S", "-emit-llvm", "-o", "boundary.ll"});
  translate("/tests/conformance/boundary.c", {"-funwind-tables", "-c", "-o", "clang.o"});
  const std::string wanted = outputOf(tenon({"run", "clang.o"}));
  const Words choices[] = {{"platform"},
                           {"auto"},
                           {"per-function"},
                           {"caller-save", "--interprocedural", "on"},
                           {"caller-save"},
                           {"callee-save"},
                           {"callee-save", "--saves", "simple", "--leaf", "off"},
                           {"split:3", "--saves", "simple", "--frame-pointer", "always"},
                           {kSources + "/examples/stack_arguments.toml"},
                           {GetParam() == "x86_64" ? "win64" : "split:1"}};
  for (const Words& choice : choices) {
    EXPECT_EQ(outputOf(tenon(Words{"run", "--verify", "boundary.ll", "--convention"} + choice)),
              wanted)
        << choice.front();
  }
  outputOf(tenon({"compile", "--whole-program", "--convention", "caller-save", "--emit", "asm",
                  "boundary.ll", "-o", "boundary.s"}));
  EXPECT_EQ(outputOf(tenon({"run", "--target", GetParam(), "boundary.s"})), wanted);
}

TEST_P(Conventions, ThatClangNamesAgreeWithItsCodeOrAreRefused) {
  if (!hasClangsConventions(GetParam())) {
    write("most.ll", "define preserve_mostcc void @f() {\n  ret void\n}\n");
    EXPECT_THAT(tenon({"compile", "--target", GetParam(), "most.ll"}).errors,
                HasSubstr("not supported"));
    return;
  }
  const std::string source = "/tests/conformance/named_conventions.c";
  translate(source, {"-DOTHER_SIDE", "-c", "-o", "other.o"});
  EXPECT_EQ(
      outputOf(tenon({"run", "--verify", "--target", GetParam(), kSources + source, "other.o"})),
      "000000");
}

TEST_P(Conventions, ReachIndirectCallsOnlyInAWholeProgram) {
  const std::string source = R"(
    static int own(int n) { return n + 1; }
    int (*pointer)(int) = own;
    int f(int n) { return pointer(n) + n; })";
  const std::string whole = assemblyOf(source, {"--convention", "caller-save", "--whole-program"});
  EXPECT_THAT(functionIn(whole, "f.body"), HasSubstr("bridge.dispatch"));
  EXPECT_THAT(whole, HasSubstr("own.body-.-4\nown:"));
  EXPECT_THAT(assemblyOf(source, {"--convention", "caller-save"}), Not(HasSubstr("dispatch")));
}

TEST_P(Conventions, KeepArgumentsInTheLinkersScratchRegistersThroughADispatcher) {
  if (GetParam() != "x86_64" && GetParam() != "riscv64") return;  // The others allow none there.
  const std::string arguments = GetParam() == "x86_64" ? "['r10', 'rdi']" : "['t0', 't3']";
  write("c.toml", "version = 1\nbase = 'callee-save'\narguments.general = " + arguments + "\n");
  write("p.c", R"(
    #include <stdio.h>
    static void show(long a, long b) { printf("%ld", a - b); }
    void (*volatile pointer)(long, long) = show;
    int main(void) { pointer(50, 8); })");
  EXPECT_EQ(outputOf(tenon({"run", "--verify", "--target", GetParam(), "--whole-program",
                            "--convention", "c.toml", "p.c"})),
            "42");
}

TEST_P(Conventions, ReachARetainedFunctionThroughAPointer) {
  write("p.c", R"(
    int first(int n) { return n + 1; }
    __attribute__((retain)) int last(int n) { return n + 2; }
    int (*volatile pointers[])(int) = {first, last};
    int main(void) { return pointers[0](-1) | pointers[1](-2); })");
  const ProcessResult result =
      tenon({"run", "--verify", "--target", GetParam(), "--convention", "caller-save", "p.c"});
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_P(Conventions, BridgeALocalFunctionThatGeneratedCodeCalls) {
  write("p.tn", R"(
    data @cells = zero 16
    data @seven = i32 7
    internal function @memmove(%to: ptr, %from: ptr, %size: ptr) -> ptr noinline {
      store volatile %to, %size
      return %to
    }
    function @main() -> i32 {
      %before: i32 = load volatile @seven
      %size: ptr = load volatile @cells
      memmove @cells, @seven, %size
      %after: i32 = load volatile @seven
      %wrong = sub %after, %before
      return %wrong
    })");
  const ProcessResult result =
      tenon({"run", "--verify", "--target", GetParam(), "--convention", "callee-save", "p.tn"});
  EXPECT_EQ(result.status, 0) << result.errors;
}

TEST_P(Conventions, WarnOfEachEntryOfAFileThatHasNoEffect) {
  write("p.tn", R"(
    data @variable = i32 0
    function @variadic(%x: i32, ...) { return }
    weak function @feeble() { return }
    function @placed() section "elsewhere" { return }
    function @jumps() { tailcall @plain() }
    function @plain() { return })");
  const auto warningsFor = [&](const std::string& name, const Words& options,
                               const std::string& base = "callee-save") {
    write("c.toml", "version = 1\n[functions." + name + "]\nbase = '" + base + "'\n");
    const ProcessResult result =
        tenon(Words{"compile", "--target", GetParam(), "--convention", "c.toml", "p.tn"} + options);
    EXPECT_EQ(result.status, 0) << result.errors;
    return result.errors;
  };
  const std::tuple<std::string, Words, const char*> cases[]{
      {"variadic", {}, "it is variadic"},
      {"feeble", {}, "it is weak"},
      {"placed", {}, "it is in a named section"},
      {"jumps", {}, "it makes a guaranteed tail call"},
      {"variable", {}, "it is an alias or a variable"},
      {"plain", {"-fPIC"}, "it is replaceable under -fPIC"},
      {"absent", {"--whole-program"}, "the program has no function of that name"},
  };
  for (const auto& [name, options, reason] : cases) {
    EXPECT_THAT(warningsFor(name, options), HasSubstr("c.toml:2:12: warning: the entry for '" +
                                                      name + "' has no effect: " + reason));
  }
  EXPECT_EQ(warningsFor("plain", {}), "");
  EXPECT_EQ(warningsFor("absent", {}), "");
  EXPECT_EQ(warningsFor("variadic", {}, "platform"), "");
}

TEST_P(Conventions, LeaveAPreservedArgumentWhereItIs) {
  const std::string assembly = assemblyOf(R"(
    APART void store(volatile int* p) { *p = 0; }
    void f(volatile int* p) { store(p); store(p); (void)*p; })",
                                          {"--convention", "callee-save", "--whole-program"});
  EXPECT_THAT(functionIn(assembly, "f.body"), Not(ContainsRegex("caller|spill|move")));
}

TEST_P(Conventions, SimpleSavesSurroundEveryCall) {
  const std::string source = R"(
    volatile int sink;
    APART void g(void) { sink = 0; }
    int f(int n) { g(); g(); g(); return n; })";
  const auto savesUnder = [&](const char* placement) {
    const std::string assembly = assemblyOf(
        source, {"--convention", "caller-save", "--whole-program", "--saves", placement});
    return countOf("caller save", functionIn(assembly, "f.body"));
  };
  EXPECT_EQ(savesUnder("simple"), 3);
  EXPECT_EQ(savesUnder("dataflow"), 1);
}

constexpr const char* kRarePath = R"(
  volatile int v[10];
  APART int g(void) { return v[0]; }
  int f(void) {
    if (__builtin_expect(g(), 0)) {
      int a = v[1], b = v[2], c = v[3], d = v[4], e = v[5], f = v[6], h = v[7], i = v[8], j = v[9];
      v[9] = i, v[8] = j, v[7] = a, v[6] = b, v[5] = c, v[4] = d, v[3] = e, v[2] = f, v[1] = h;
    }
    return 0;
  })";

TEST_P(Conventions, DataflowSavesARegisterOnlyOnThePathThatWritesIt) {
  const auto savesBeforeCall = [&](const char* placement) {
    const std::string body = functionIn(
        assemblyOf(kRarePath,
                   {"--convention", "callee-save", "--whole-program", "--saves", placement}),
        "f.body");
    return countOf(".cfi_offset", body.substr(0, body.find("g.body")));
  };
  EXPECT_GE(savesBeforeCall("simple"), savesBeforeCall("dataflow") + 4);
}

TEST_P(Conventions, KnobsGiveALeafAFrame) {
  const std::string leaf = "int f(int n) { return n + 1; }";
  EXPECT_THAT(assemblyOf(leaf, {}), Not(HasSubstr(".cfi_def_cfa")));
  EXPECT_THAT(assemblyOf(leaf, {"--leaf", "off"}), HasSubstr(".cfi_def_cfa"));
  EXPECT_EQ(countOf(".cfi_offset", assemblyOf(leaf, {"--return-address", "stack"})),
            target().registers.linkRegister ? 1 : 0);
}

/// Runs the passes up to the frame check on a function that saves registers separately.
class PlantedFrameFaults : public Conventions {
 protected:
  std::string faultAfter(void (*plant)(MachineFunction&, MachineInstruction&)) const {
    write("rare.c", std::string("#define APART __attribute__((noinline))\n") + kRarePath);
    Module module(target().pointerBits());
    readTenon(SourceText::fromString("rare.tn", outputOf(tenon({"compile", "--target", GetParam(),
                                                                "--emit", "ir", "rare.c"}))),
              module);
    const CompileOptions options{
        .target = &target(), .convention = "callee-save", .isWholeProgram = true};
    const ModuleConventions conventions(module, options);
    module.reserveRuntimeSymbols();
    FunctionCode code;
    std::string text;
    Unit unit{module, options, target(), conventions, 1, {code, text}};
    for (const Pass& pass : passesFor(options)) {
      pass.run(unit);
      if (pass.name == "build frame") break;
    }
    for (MachineInstruction& each : unit.machine.instructions) plant(unit.machine, each);
    try {
      checkFrame(unit.machine, *unit.frame);
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  }
};
TENON_FOR_EACH_TARGET(PlantedFrameFaults);

TEST_P(PlantedFrameFaults, AreCaught) {
  EXPECT_EQ(faultAfter([](MachineFunction&, MachineInstruction&) {}), "");
  EXPECT_THAT(faultAfter([](MachineFunction&, MachineInstruction& each) {
                if (each.cause == Cause::CalleeSave) each = {{.opcode = generic::kTie}};
              }),
              HasSubstr("written but not saved"));
  EXPECT_THAT(faultAfter([](MachineFunction&, MachineInstruction& each) {
                if (each.cause == Cause::CalleeRestore) each = {{.opcode = generic::kTie}};
              }),
              ContainsRegex("loses track of a save|while a register is saved separately"));
  EXPECT_THAT(faultAfter([](MachineFunction& function, MachineInstruction& each) {
                if (each.cause == Cause::CalleeRestore)
                  each.symbolic = function.separateSaves[0].slot;
              }),
              HasSubstr("used for something else"));
}

using ConventionsOnTheHost = Workspace;

TEST_F(ConventionsOnTheHost, LetGdbWalkThroughFunctionsWithConventionsOfTheirOwn) {
  write("deep.c", R"(
    #include <stdlib.h>
    #define APART __attribute__((noinline))
    volatile int v[8];
    APART static void fails(int n) { if (__builtin_expect(v[0] == n, 0)) abort(); v[1] = n; }
    APART void holds(int n) { int a = v[2], b = v[3]; fails(n); v[2] = b, v[3] = a; }
    APART static void grows(int n) { volatile char room[n + 1]; room[0] = 0; holds(n); room[0] = 1; }
    int main(void) { grows(v[4]); return 1; })");
  outputOf(tenon({"cc", "-O2", "--convention", "per-function", "deep.c", "-o", "program"}));
  EXPECT_THAT(outputOf(run(
                  {"gdb-multiarch", "-batch", "-nx", "-ex", "run", "-ex", "backtrace", "program"})),
              ContainsRegex("abort.*fails.*holds.*grows.*main"));
}

TEST_F(ConventionsOnTheHost, LetGdbWalkThroughBridges) {
  for (const char* convention : {"caller-save", "callee-save"}) {
    outputOf(tenon({"cc", "-O2", "--whole-program", "--convention", convention,
                    kSources + "/tests/conformance/boundary.c", "-o", "program", "-lm"}));
    EXPECT_THAT(outputOf(run({"gdb-multiarch", "-batch", "-nx", "-ex", "break compare.body", "-ex",
                              "run", "-ex", "backtrace", "program"})),
                ContainsRegex("#0 .*compare.body.*callbacks.*main"));
  }
}

}  // namespace
}  // namespace tenon::test
