#include <map>

#include "tenon/tests/driver/library/loading.h"
#include "tenon/tests/support/random_program.h"

namespace tenon::test {
namespace {

/// With `byAssembler`, the object is GNU as's, which has other relocations and another layout.
void expectChecksum(uint64_t seed, bool byAssembler) {
  const RandomProgram program =
      randomProgram(seed, {.size = 200, .vectors = seed % 2 == 0, .exceptions = seed % 3 != 0});
  Compilation compilation;
  compilation.options.optimizationLevel = seed % 4 == 1 ? 0 : 2;
  compilation.options.isPositionIndependent = seed % 4 >= 2;
  compilation.options.sections.functionSections = seed % 3 == 1;
  compilation.read(Input::fromText("random.tn", program.text));
  if (byAssembler) compilation.read(Input::fromText("a.ll", "module asm \"nop\""));
  EXPECT_EQ(compilation.load().get<uint64_t()>(program.name)(), checksumOf(program)) << seed;
}

TEST(Linking, RunsRandomProgramsThatThrow) {
  for (uint64_t seed = 100; seed < 106; ++seed) expectChecksum(seed, false);
}

TEST(Linking, RunsWhatTheAssemblerMadeOfRandomPrograms) {
  for (uint64_t seed = 200; seed < 204; ++seed) expectChecksum(seed, true);
}

TEST(Linking, ReachesFunctionsAndDataOfAnotherModuleThatIsFarAway) {
  // Beyond the reach of a call, and where addresses have 64 bits beyond that of an access too.
  const std::string gap = std::to_string(sizeof(void*) == 8 ? 0x7F00'0000 : 0x0400'0000);
  const std::string filler = "weak data @filler = zero " + gap + "\n";
  const LoadedCode far = loadText(
      filler +
      "data @word = i32 5\nfunction @twice(%x: i32) -> i32 {\n%x = add %x, %x\nreturn %x\n}");
  const LoadedCode between = loadText(filler);
  const LoadedCode near = loadText(filler + R"(
      declare @twice(i32) -> i32
      imagelocal declare data @word
      function @f() -> i32 {
        %x: i32 = load @word
        %x = call @twice(%x)
        tailcall @twice(%x)
      })",
                                   {[&](std::string_view name) { return far.find(name); }});
  const auto from = reinterpret_cast<uintptr_t>(near.find("f"));
  const auto to = reinterpret_cast<uintptr_t>(far.find("twice"));
  ASSERT_GT(std::max(from, to) - std::min(from, to), std::stoull(gap) * 3 / 2);
  EXPECT_EQ(near.get<int()>("f")(), 20);
}

TEST(Linking, AppliesTheRelocationsOfInlineAssembly) {
  const std::map<std::string_view, std::string> bodies{
      {"x86_64", "movq word@GOTPCREL(%rip), %rax; movl (%rax), %edi; jmp abs@PLT"},
      {"aarch64",
       "adr x0, word; ldr w0, [x0]; ldr w1, word; add w0, w0, w1; asr w0, w0, #1; "
       "tbz w0, #31, abs; cbnz w0, abs"},
      {"arm", "movw r0, #:lower16:word; movt r0, #:upper16:word; ldr r0, [r0]; b abs"},
      {"riscv64", "lw a0, word; j abs"}};
  const LoadedCode code = loadText("const int word = -7; asm(\".text; .balign 4; .globl f; f: " +
                                       bodies.at(nativeTarget().platform.name) + "\");",
                                   {}, "test.c");
  EXPECT_EQ(code.get<int()>("f")(), 7);
}

TEST(Linking, RefusesARelocationThatOnlyALinkerCanApply) {
  EXPECT_THAT([] { loadText(R"(asm(".data; .2byte abs");)", {}, "test.c"); },
              nativeTarget().platform.name == "riscv64"
                  ? failsWith("the assembler says")
                  : failsWith("'abs' has a relocation of type"));
}

TEST(Linking, JoinsTheSectionsOfOneName) {
  const LoadedCode code = loadText(R"(
      weak constant @first section "words" comdat "first" = i8 1, 2
      constant @between section "others" = i8 9
      weak constant @second section "words" comdat "second" = i8 3
      declare data @__start_words
      declare data @__stop_words
      constant @ends = ptr @__start_words, @__stop_words)");
  const char** ends = code.get<const char*>("ends");
  EXPECT_EQ(std::string(ends[0], ends[1]), "\1\2\3");
  EXPECT_EQ(code.section("words").size(), 3U);
}

TEST(Linking, RunsTheDestructorsOfCxxObjectsOnUnloading) {
  int destroyed = 0;
  {
    const LoadedCode code =
        loadText("int* count; struct Counts { ~Counts() { ++*count; } } counts;", {}, "test.cpp");
    *code.get<int*>("count") = &destroyed;
  }
  EXPECT_EQ(destroyed, 1);
}

TEST(Linking, ListsTheAssemblyOfTheCodeThatItLoads) {
  const RandomProgram program = randomProgram(7);
  Compilation printed, loaded;
  for (Compilation* each : {&printed, &loaded}) each->read(Input::fromText("a.tn", program.text));
  std::string listing;
  loaded.options.listing = &listing;
  EXPECT_EQ(loaded.print(), printed.print());
  EXPECT_EQ(loaded.load().get<uint64_t()>(program.name)(), checksumOf(program));
  EXPECT_EQ(listing, printed.emit(Emit::Assembly));
}

}  // namespace
}  // namespace tenon::test
