// Each module is written twice, as an object and as text for GNU as, and must behave the same.
#include "tenon/targets/object/module_writer.h"

#include <gmock/gmock.h>

#include "tenon/toolchain/build.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

constexpr const char* kEveryKindOfData = R"(
  #include <stdio.h>
  #include <string.h>
  int written = 1, zeroed[100];
  __attribute__((common)) int merged;
  const short table[] = {2, 3, 4};
  const char* const names[] = {"five", "fifty-five", "a\0b\"\\\n\377"};
  struct __attribute__((packed)) { char tag; const short* to; } odd = {'x', &table[2]};
  _Alignas(4096) char page[3] = {6};
  _Thread_local int mine = 7, mineZero;
  static _Thread_local int hiddenMine = 8;
  extern int again __attribute__((alias("written")));
  __attribute__((weak)) int replaceable = 9;
  extern int absent __attribute__((weak));
  int* toAbsent = &absent;
  __attribute__((visibility("hidden"))) int secret = 10;
  __attribute__((used, section("items"))) int firstItem = 11, secondItem = 12;
  extern int __start_items[], __stop_items[];
  int größe __asm__("größe des Ganzen") = 13;
  char order[5];

  __attribute__((constructor)) static void last(void) { strcat(order, getchar() ? "c" : ""); }
  __attribute__((constructor(1000))) static void middle(void) { strcat(order, getchar() ? "b" : ""); }
  __attribute__((constructor(200))) static void first(void) { strcat(order, getchar() ? "a" : ""); }
  __attribute__((destructor)) static void end(void) { puts("end"); }

  __attribute__((noinline, cold)) double scale(double x) { return x * 1.2345; }
  __attribute__((noinline, section("hot"), aligned(256))) int jump(int i) {
    static const int steps[] = {&&a - &&a, &&b - &&a};
    static void* const labels[] = {&&a, &&b};
    if (i > 1) goto *labels[i - 2];
    goto *(&&a + steps[i]);
    a: return putchar('a');
    b: return printf("b%d", i);
  }
  __attribute__((noinline)) void choose(int i) {
    switch (i) {
      case 0: putchar('p'); break;
      case 1: fputs("qq", stdout); break;
      case 2: printf("%d", ++hiddenMine); break;
      case 3: printf("%.2f", scale(i)); break;
      case 4: puts(order); break;
      case 5: jump(written);
    }
  }
  const char* nameOf(int i) {
    switch (i) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; }
    return "many";
  }

  int main(void) {
    for (int i = 0; i < 5 * written; ++i) choose(i);
    for (int i = 0; i < 4 * written; ++i) jump(i);
    char* volatile address = page;
    printf(" %d %d %d %d %s %s %d %d", again, zeroed[99] + merged + mineZero, table[written], *odd.to,
           names[written - 1], names[written], (unsigned char)names[written + 1][6], (int)((long)address % 4096));
    printf(" %d %d %d %d %d %d %s ", mine, replaceable, toAbsent == 0, secret,
           (int)(__stop_items - __start_items), größe, nameOf(written));
  })";

class ModuleWriter : public ::testing::TestWithParam<const Target*> {
 protected:
  const Target& target() const { return *GetParam(); }

  std::string compileTo(Emit emit, const Input& input) {
    options.target = &target();
    options.emit = emit;
    return compileInputs({&input, 1}, options).output;
  }
  /// Tenon's own, then GNU as's.
  std::array<std::string, 2> objectsOf(const Input& input) {
    return {
        compileTo(Emit::Object, input),
        assembleInput(Input::fromText("test.s", compileTo(Emit::Assembly, input)), {{&target()}})};
  }
  std::string run(const Words& objects) const {
    Program program{&target(), {{"-Wl,--fatal-warnings"}}};
    for (const std::string& object : objects) program.items.push_back({"test", object});
    const ProcessResult result = runProgram(program, {}, {.capturesOutput = true});
    EXPECT_EQ(result.status, 0);
    return result.output;
  }
  /// Any complaint about the file fails the test.
  std::string inspect(const std::string& tool, Words arguments, const std::string& bytes) const {
    arguments.insert(arguments.begin(), findBinaryUtility(target(), tool).require());
    arguments.push_back(directory.add("inspected", bytes));
    const ProcessResult result =
        runProcess(arguments, {.capturesOutput = true, .capturesErrors = true});
    // It says this of a thread-local variable in clang's objects too.
    EXPECT_THAT(result.errors,
                ::testing::MatchesRegex(
                    "([^\n]* unsupported reloc type (17|106) to section .debug_info\n)*"));
    return result.output;
  }

  BuildOptions options;
  TemporaryDirectory directory;
};

TEST_P(ModuleWriter, WritesEveryKindOfData) {
  for (const bool isForLibrary : {false, true}) {
    options.isPositionIndependent = options.hasDebugInfo = isForLibrary;
    for (const std::string& object : objectsOf(Input::fromText("data.c", kEveryKindOfData))) {
      EXPECT_EQ(run({object}),
                "pqq93.70abc\nab1ab3 1 0 3 4 five fifty-five 255 0 7 9 1 10 2 13 one end\n");
      const std::string listing = inspect("readelf", {"--wide", "--all", "--debug-dump"}, object);
      for (const char* expected :
           {"HIDDEN +[0-9]+ secret", "WEAK +DEFAULT +UND absent", "COM merged",
            "\\.data\\.rel\\.ro ", "\\.rodata\\.str1\\.1 [^\n]*AMS", "\\.tbss +NOBITS",
            "\\.text\\.unlikely", "\\.note\\.GNU-stack"}) {
        EXPECT_THAT(listing, ContainsRegex(expected));
      }
    }
  }
}

TEST_P(ModuleWriter, AnAliasOfPrivateDataHasItsSize) {
  const std::string text =
      "@p = private global [4 x i32] zeroinitializer\n@a = alias [4 x i32], ptr @p\n";
  for (const std::string& object : objectsOf(Input::fromText("alias.ll", text))) {
    EXPECT_THAT(inspect("readelf", {"--wide", "--syms"}, object),
                ContainsRegex(" 16 OBJECT +GLOBAL [^\n]* a\n"));
  }
}

TEST_P(ModuleWriter, AssemblyGivesTheSameCodeUnwindRulesAndLines) {
  options.hasDebugInfo = true;
  std::string source =
      "volatile int v; void exit(int);\nint main(int n, char** a) {\n"
      "volatile char room[5000]; room[n] = 1;\nwhile (v) {\n";
  for (int i = 0; i < 200; ++i) source += "if (v == " + std::to_string(i) + ") exit(room[v++]);\n";
  const auto [own, gnu] = objectsOf(Input::fromText("long.c", source + "} return 0; }"));
  const auto codeOf = [&](const std::string& object) {
    // Without the last few bytes, since on RISC-V GNU as pads the end of a section.
    const std::string dump = inspect("readelf", {"-x", ".text"}, object);
    return dump.substr(0, dump.rfind("  0x"));
  };
  EXPECT_EQ(codeOf(own), codeOf(gnu));

  // The entries' headings show how each is encoded, so only the rows are compared.
  const auto rowsOf = [&](const std::string& object) {
    const std::string table = inspect("readelf", {"--debug-dump=frames-interp"}, object);
    return table.substr(table.find('\n', table.find(" FDE ")));
  };
  EXPECT_EQ(rowsOf(own), rowsOf(gnu));

  const auto linesOf = [&](const std::string& object) {
    Words command{findBinaryUtility(target(), "addr2line").require(),
                  "-s",
                  "-j",
                  ".text",
                  "-e",
                  directory.add("lines.o", object)};
    for (int address = 0; address < 2000; address += 4) command.push_back(std::to_string(address));
    return runProcess(command, {.capturesOutput = true}).output;
  };
  EXPECT_THAT(linesOf(own), ContainsRegex(":1[0-9]\n"));
  EXPECT_EQ(linesOf(own), linesOf(gnu));
}

TEST_P(ModuleWriter, TheLinkerKeepsOneCopyOfAGroup) {
  const std::string shared = R"(
    $pick = comdat any
    @calls = linkonce_odr global i32 0, comdat($pick)
    declare i32 @putchar(i32)
    define linkonce_odr void @pick(i32 %i) comdat {
      switch i32 %i, label %end [i32 0, label %a  i32 1, label %b  i32 2, label %c
                                 i32 3, label %d  i32 4, label %e]
    a:
      call i32 @putchar(i32 97)
      br label %b
    b:
      call i32 @putchar(i32 98)
      br label %c
    c:
      call i32 @putchar(i32 99)
      br label %d
    d:
      store i32 1, ptr @calls
      br label %e
    e:
      call i32 @putchar(i32 46)
      br label %end
    end:
      ret void
    })";
  const auto first = objectsOf(Input::fromText("a.ll", shared + R"(
    declare void @other()
    define i32 @main() {
      call void @pick(i32 1)
      call void @other()
      ret i32 0
    })"));
  const auto second = objectsOf(Input::fromText("b.ll", shared + R"(
    define void @other() {
      call void @pick(i32 2)
      ret void
    })"));
  EXPECT_EQ(run({first[0], second[1]}), "bc.c.");
  EXPECT_EQ(run({first[1], second[0]}), "bc.c.");
  EXPECT_THAT(inspect("readelf", {"--wide", "--section-groups"}, first[0]),
              ContainsRegex("COMDAT group section[^\n]*\\[pick\\].*\\.text\\.pick.*\\.bss\\.pick"));
}

TEST_P(ModuleWriter, ZerosAndUnusedDeclarationsTakeNoRoom) {
  const Input input = Input::fromText("big.ll", R"(
    @big = global [1073741824 x i8] zeroinitializer
    @bigConstant = constant [1073741824 x i8] zeroinitializer
    @unused = external hidden global i32)");
  for (const std::string& object : objectsOf(input)) {
    EXPECT_LT(object.size(), 2000U);
    const std::string symbols = inspect("nm", {"--print-size"}, object);
    EXPECT_THAT(symbols, HasSubstr("40000000 B big\n"));
    EXPECT_THAT(symbols, Not(HasSubstr("unused")));
  }
}

TEST_P(ModuleWriter, NumbersMoreSectionsThanSixteenBitsHold) {
  Module module(target().pointerBits());
  for (unsigned i = 0; i < 66'000; ++i) {
    const SymbolId symbol = module.intern("v" + std::to_string(i));
    module.symbols[symbol].isDefined = true;
    module.symbols[symbol].section = "s" + std::to_string(i);
    module.data.push_back({symbol, 1, {1}});
  }
  const std::string listing =
      inspect("objdump", {"--syms", "--section=s65999"}, writeObject(module, target(), {}));
  EXPECT_THAT(listing, ContainsRegex("O s65999\t0+1 v65999"));
}

TEST_P(ModuleWriter, RefusesWhatElfCannotExpress) {
  Module module(target().pointerBits());
  const SymbolId holder = module.intern("holder");
  module.data.push_back({holder, 4, {}, {{0, 4, module.intern("a"), 0, module.intern("b")}}});
  EXPECT_THROW(writeObject(module, target(), {}), Error);
  module.data = {{holder, 4, {}, {{0, 2, module.intern("a")}}}};
  EXPECT_THROW(writeObject(module, target(), {}), Error);
  module.data = {{holder, UINT64_MAX}};
  EXPECT_THROW(writeObject(module, target(), {}), Error);
  module.data = {};
  module.aliases = {{holder, module.intern("a")}, {module.intern("a"), holder}};
  EXPECT_THROW(writeObject(module, target(), {}), Error);
}

INSTANTIATE_TEST_SUITE_P(Targets, ModuleWriter,
                         ::testing::ValuesIn(allTargets().begin(), allTargets().end()),
                         [](const auto& test) { return std::string(test.param->platform.name); });

}  // namespace
}  // namespace tenon
