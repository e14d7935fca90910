#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

#include "tenon/tests/support/any_program.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string contentsOf(const std::string& relative) {
  return std::string(SourceText::fromFile(sourcePath(relative)).text());
}
std::string everyConstruct() { return contentsOf("tests/ir/text/every_construct.tn"); }

std::string reprinted(std::string_view text, unsigned pointerBits = 64,
                      bool keepsLocations = false) {
  Snippet snippet(text, pointerBits, keepsLocations);
  return printModule(snippet.module);
}

/// The bytes of `data @d = items`.
std::vector<uint8_t> bytesOf(const std::string& items, const std::string& types = "",
                             unsigned pointerBits = 64) {
  const Snippet snippet(types + "\ndata @d = " + items, pointerBits);
  std::vector<uint8_t> bytes = snippet.module.data[0].bytes;
  bytes.resize(snippet.module.data[0].size);
  return bytes;
}

template <class T>
std::vector<uint8_t> bytesOfHost(T value) {
  const auto bytes = std::bit_cast<std::array<uint8_t, sizeof(T)>>(value);
  return {bytes.begin(), bytes.end()};
}

TEST(Text, EveryConstructRoundTrips) {
  for (const unsigned pointerBits : {32, 64}) {
    for (const bool keepsLocations : {false, true}) {
      const std::string printed = reprinted(everyConstruct(), pointerBits, keepsLocations);
      EXPECT_EQ(reprinted(printed, pointerBits, keepsLocations), printed);
    }
  }
}

TEST(Text, EveryOpcodeIsExercisedAndDocumented) {
  const std::string printed = reprinted(everyConstruct());
  const std::string manual = contentsOf("docs/ir.md");
  for (const OpcodeInfo& opcode : kOpcodes) {
    if (opcode.traits & trait::kUnplaced) continue;
    // These are printed, but not read.
    if (opcode.text == "asm" || opcode.text == "intrinsic" || opcode.text == "query") continue;
    if (&opcode == &kOpcodes[size_t(Opcode::Invoke)]) continue;  // It is the end of a call's line.
    EXPECT_THAT(printed, testing::ContainsRegex(fmt::format(" {}[ \n]", opcode.text)));
    EXPECT_THAT(manual, testing::ContainsRegex(fmt::format("(`|= ){}[ `]", opcode.text)));
  }
}

TEST(Text, PrintingLosesNoField) {
  const std::string printed = reprinted(everyConstruct(), 64, true);
  for (
      const char* fragment : {
          "layout S2 size 16 align 16 { i64 at 0, f32 at 0, f32 at 4, f32 at 8, f32 at 12 }",
          "hidden declare data @outside align 4",
          R"(protected imagelocal data @"odd \"name\"\n" align 1 section ".data.odd" comdat "group")",
          "common kept data @shared align 8 = zero 24",
          "i32 @shared - @addresses - 4",
          "weak alias data @other = @shared + 8",
          "constructor @empty priority 101\n",
          "constructor @machine priority 7 key @fast\ndestructor @empty",
          "preservemost cold framepointer stackprotector noredzone align 32 section",
          "-> (i32 signext, i200) at \"integers.c\":3 {\nb0:\n  at 4:7\n",
          "sdiv exact",
          "bits(0x7ff0000000000123)",
          ", -0.0\n",
          ", 5e-324, bits(0x7ff8000000000000)",
          "0xffffffffffffffffffffffffffd81be4cdb941364e91c67eeb",
          "local 8 align 8 guard",
          "load volatile acquire %0 - 4 align 2",
          "load %local0 + 0 + 3",
          "load 4096 + 8",
          "atomic xor relaxed",
          "%1: i64 copy size 24 align 8, %2: i64 sret, %3: f32 align 8 members 2",
          "call cold returnstwice @hook(i64 0, ..., i32 %5, S0 %0, S1 %0) -> i32",
          "(i8 zeroext 1, ...) -> () win64",
          "-56: b2 weight 9",
          "jumptable %1, b2 weight 2, b3, b2, unused b5",
          "call @split(%0, %1) as (i128) -> i128",
      }) {
    EXPECT_THAT(printed, HasSubstr(fragment));
  }
}

TEST(Text, ALayoutRemembersUnionsAndPointers) {
  const Snippet snippet(
      reprinted("union U { f32 }\nstruct P { f32, ptr }\nstruct N { f32, i64 }\n"), 64);
  std::vector<bool> arePlain;
  for (const Aggregate& each : snippet.module.aggregates) arePlain.push_back(each.isPlainlyNumeric);
  EXPECT_THAT(arePlain, testing::ElementsAre(false, false, true));
}

TEST(Text, RandomProgramsRoundTrip) {
  checkPrograms(30, {.oddIntegers = true, .wideIntegers = true}, [](const RandomProgram& program) {
    const std::string printed = reprinted(program.text);
    RC_ASSERT(reprinted(printed) == printed);
  });
}

TEST(Text, TheManualsExamplesAreValid) {
  const std::string manual = contentsOf("docs/ir.md");
  constexpr std::string_view kOpening = "```tn\n";
  unsigned count = 0;
  for (size_t at = manual.find(kOpening); at != std::string::npos; at = manual.find(kOpening, at)) {
    at += kOpening.size();
    const std::string example = manual.substr(at, manual.find("```", at) - at);
    EXPECT_EQ(readingError(example, 32) + readingError(example, 64), "") << example;
    ++count;
  }
  EXPECT_GE(count, 5U);
}

TEST(Text, LineEndsAndAByteOrderMarkDoNotMatter) {
  const std::string clean = everyConstruct();
  std::string messy = "\xEF\xBB\xBF";
  for (const char c : clean.substr(0, clean.size() - 1))
    messy += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(reprinted(messy, 64, true), reprinted(clean, 64, true));
  std::erase(messy, '\n');
  EXPECT_EQ(reprinted(messy, 64, true), reprinted(clean, 64, true));
  EXPECT_EQ(readingError("# one\r;"), readingError("# one\n;"));
  EXPECT_EQ(readingError("declare\r\n"), readingError("declare\n"));
  EXPECT_EQ(reprinted(""), "tenon 1\n");
}

TEST(Text, AReassignedVariableBecomesALocal) {
  EXPECT_EQ(canonicalFunction(R"(
    function @f(%n: i16) -> i16 {
    again:
      %n = sub %n, 1
      %more: i1 = trunc %n
      branch %more, again, done
    done: return 0
    })"),
            R"(function @f(%0: i16) -> i16 {
  %local0 = local 2 align 2
b0:
  store %local0, %0
  jump b1
b1:
  %1: i16 = load %local0
  %2: i16 = sub %1, 1
  store %local0, %2
  %3: i16 = load %local0
  %4: i1 = trunc %3
  branch %4, b1, b2
b2:
  return 0
}
)");
}

TEST(Text, PhisAndResultsMayAssignAReassignedVariable) {
  EXPECT_EQ(readingError(R"(
    function @f(%a: i8, %b: i8) -> (i8, i8) {
      %a, %b = call @f(%b, %a)
    next:
      %a = phi entry: %b
      %b = phi entry: %a
      return %a, %b
    })"),
            "");
}

TEST(Text, AConversionBetweenEqualWidthsIsACopy) {
  const char* text = "function @f(%p: ptr) -> i64 {\n %x: i64 = zext %p\n return %x\n}";
  EXPECT_EQ(countOpcode(Snippet(text, 64).function(), Opcode::ZeroExtend), 0U);
  EXPECT_EQ(countOpcode(Snippet(text, 32).function(), Opcode::ZeroExtend), 1U);
}

TEST(Text, CodeWithoutALocationIsLocatedInItsOwnFile) {
  Snippet snippet("\nfunction @f() {\n  return\n}", 64, true);
  const Function function = snippet.function();
  EXPECT_EQ(function.locationOf(function.blocks[kEntryBlock].last),
            (Location{FileId(0), 3, 3, false, kRootScope}));
}

TEST(Text, StructsAreLaidOutAsInC) {
  const std::string types = R"(
    struct Inner { a: i8, p: ptr }
    struct Outer { c: i16, list: [3 x Inner], d: f64 }
    struct Packed packed { a: i8, b: i64 }
    union Either { a: [5 x i8], b: i32 }
    struct Aligned { a: i8, b: i8 align 32 })";
  const std::string items =
      "i8 sizeof(Inner), sizeof(Outer), offsetof(Outer, list, 2, p), offsetof(Outer, d), "
      "sizeof(Packed), sizeof(Either), sizeof(Aligned), 2 * alignof(Outer) - 1";
  EXPECT_THAT(bytesOf(items, types, 64), ElementsAre(16, 64, 48, 56, 9, 8, 64, 15));
  EXPECT_THAT(bytesOf(items, types, 32), ElementsAre(8, 40, 24, 32, 9, 8, 64, 15));
}

TEST(Text, DataItemsAreAlignedAndKeepTheirType) {
  EXPECT_THAT(bytesOf(R"("a\n", i8 -1, i32 258, 'x', zero 1, i16 1)"),
              ElementsAre('a', '\n', 255, 0, 2, 1, 0, 0, 'x', 0, 0, 0, 0, 0, 1, 0));
}

TEST(Text, DecimalsRoundAsTheCLibraryRoundsThem) {
  std::vector<std::string> numbers{
      "0.1",     "16777217", "16777217.000000000000000000001", "9007199254740993",
      "1.4e-45", "7e-46",    "2.4703282292062328e-324",        "3.4028235e38",
      "1e-9999"};
  std::mt19937_64 random(1);
  for (int i = 0; i < 200; ++i) {
    numbers.push_back(fmt::format("0.{}e{}", random(), static_cast<int>(random() % 85) - 47));
  }
  for (const std::string& number : numbers) {
    EXPECT_EQ(bytesOf("f32 " + number), bytesOfHost(std::strtof(number.c_str(), nullptr)))
        << number;
    EXPECT_EQ(bytesOf("f64 " + number), bytesOfHost(std::strtod(number.c_str(), nullptr)))
        << number;
  }
  EXPECT_EQ(bytesOf("f16 65504"), bytesOf("i16 0x7bff"));
  EXPECT_EQ(bytesOf("f80 -0.1"), bytesOf("i80 0xbffb_cccccccccccccccd"));
  EXPECT_EQ(bytesOf("f128 0.1"), bytesOf("i128 0x3ffb_999999999999999999999999999a"));
}

TEST(Text, FilesLinkIntoOneModule) {
  Module module(64);
  const auto read = [&](const char* name, const char* text) {
    readTenon(SourceText::fromString(name, text), module);
  };
  read("a.tn", "internal data @own = i8 1\nweak function @f() -> i8 { return 1 }\ndeclare @g()");
  read("b.tn",
       "internal data @own = i8 2\nfunction @f() -> i8 { return 2 }\nfunction @g() { return }");
  ASSERT_EQ(module.functions.size(), 2U);
  EXPECT_THAT(printFunction(module.bodyOf(module.functions[0])), HasSubstr("return 2"));
  EXPECT_NE(module.data.at(0).symbol, module.data.at(1).symbol);
  EXPECT_THAT(
      [&] { read("c.tn", "\nfunction @g() { return }"); },
      testing::ThrowsMessage<Error>(StartsWith("c.tn:2:10: error: 'g' is defined more than once")));
}

/// In `text`, a backquote stands just before the place that the error must point at.
struct Mistake {
  std::string text;
  const char* cause;
};

void expectReported(Mistake mistake) {
  const size_t mark = mistake.text.find('`');
  const std::string before = mistake.text.substr(0, mark);
  const std::string place =
      fmt::format("test.tn:{}:{}: error: ", std::count(before.begin(), before.end(), '\n') + 1,
                  mark - before.rfind('\n'));
  EXPECT_THAT(readingError(mistake.text.erase(mark, 1)),
              testing::AllOf(StartsWith(place), HasSubstr(mistake.cause)))
      << mistake.text;
}

TEST(Text, AMistakeInADeclarationIsLocated) {
  const std::vector<Mistake> mistakes{
      {"tenon `2", "version 2 of the format"},
      {"`define i32 @f()", "found 'define'"},
      {"`; comment", "a comment starts with '#'"},
      {"`\x01", "unexpected byte 0x01"},
      {"data @d = `\"open\n\"", "closing quote"},
      {"data @d = \"`\\q\"", "unknown escape"},
      {"data @d = `1", "expected a type"},
      {"data @d = i8 `256", "does not fit in i8"},
      {"data @d = i8 -`129", "does not fit in i8"},
      {"data @d = i32 `1.5", "'1.5' is not an integer"},
      {"data @d = f32 `1e39", "does not fit in f32"},
      {"data @d = f32 `0x10", "bits(0x...)"},
      {"data @d = i64 `0x7fffffffffffffff * 2", "overflows"},
      {"data @d = i16 `@d", "i16 cannot hold this address"},
      {"data @d = `@e", "'@e' is neither defined nor declared"},
      {"data @d align `3 = i8 1", "not a power of two"},
      {"data @d = zero 0x7fffffffff, i8 `1", "first GiB"},
      {"common data `@d = i8 1", "all zero"},
      {"declare @f\ndeclare `@f", "already declared on line 1"},
      {"internal declare `@f", "must be defined"},
      {"declare `@\"\"", "must not be empty"},
      {"declare @f(`i0)", "expected a type, found 'i0'"},
      {"declare @f(i32 `%x)", "'%name: type'"},
      {"declare `@f(..., i32)", "'...' must come after"},
      {"alias `@a = @b\nalias @b = @a", "cycle of aliases"},
      {"data @d = i8 0\nconstructor `@d", "not a function"},
      {"struct S { next: `S }", "expected a type"},
      {"struct S { a: i8, `a: i8 }", "already a member 'a'"},
      {"struct `i32 {}", "is taken"},
      {"struct S { `[0x7fffffffffffffff x i64] }", "too large"},
      {"struct S { a: i8 }\ndata @d = i8 offsetof(S, `b)", "no member 'b'"},
      {"function `@f() {\n return\nfunction @g() { return }", "no closing '}'"},
      {"function @f(%a: i8, `%a: i8) { return }", "two parameters"},
      {"data @d = i8 " + std::string(64, '-') + "`" + std::string(100000, '-') + "1",
       "nest only 64"},
  };
  for (const Mistake& mistake : mistakes) expectReported(mistake);
}

TEST(Text, AMistakeInABodyIsLocated) {
  const std::vector<Mistake> mistakes{
      {"%y = `frobnicate %x", "unknown instruction 'frobnicate'"},
      {"`ret %x", "unknown instruction 'ret'"},
      {"%e = `landingpad cleanup", "must open a block that calls unwind to"},
      {"`call %p() unwind b\nb:", "a block that opens with 'landingpad'"},
      {"%y: i32 = call %p() unwind b\nreturn %y\nb:\n%e = landingpad cleanup\n`store %p, %y",
       "used where the call may have unwound"},
      {"%y = add %x, `%z", "'%z' is never assigned"},
      {"%y = add %x`", "expected ',', found the end of the line"},
      {"%y = add %x, 1 `2", "expected the end of the line"},
      {"%y = `add %x, %p", "operand 2 of 'add' must be i32, not i64"},
      {"%y = `fadd %x, %x", "'fadd' needs a float, not i32"},
      {"%y = `add 1, 2", "nothing shows the type"},
      {"%y = `load %p", "nothing shows the type that 'load' gives"},
      {"%y: i8 = `load %x", "operand 1 of 'load' must be i64, not i32"},
      {"%y: i8 = `load release %p", "memory ordering"},
      {"%y: i8 = load %p `+ 0x7fffffff", "may be at most 2146435072"},
      {"store %p, `0", "as in 'i32 1'"},
      {"%y = `store %p, %x", "'store' gives no value"},
      {"%y: i8 = `zext %x", "'zext' cannot convert i32 to i8"},
      {"`%y: i64 = add %x, 1", "'%y' has type i64, but is given i32"},
      {"%y = i8 1\n`%y = %x", "'%y' has type i8, but is given i32"},
      {"%y = cmp `lt %x, 1", "expected one of 'eq'"},
      {"%y = %x `+ 1", "use 'add'"},
      {"%y = add `%y, 1", "used before its assignment"},
      {"%y: i32 = add `%y, 1", "does not dominate"},
      {"`%y: i32 = %y", "copy of itself"},
      {"branch %c, a, b\na:\n%y = i32 1\nb:\n%z = add `%y, 1", "'%y' on line 7 does not dominate"},
      {"jump b\na:\n%y = add %x, 1\nb:\n%z = add `%y, 1", "does not dominate"},
      {"branch %c, a, b\na:\n%y = add %x, 1\nb:\n%z = phi a: %y, entry: `%y", "does not dominate"},
      {"branch %c, a, b\na:\nb:\n%z = `phi a: %x", "inputs for 1 of its block's 2 predecessors"},
      {"a:\n%y = add %x, 1\n%z = `phi a: %x", "phi"},
      {"jump `nowhere", "no block 'nowhere'"},
      {"`jump entry\na:", "entry block"},
      {"a:\n`a:", "already a block 'a'"},
      {"`branch %x, a, b\na:\nb:", "must be i1, not i32"},
      {"`switch %x, a, 1: a, 1: a\na:", "case 1 appears twice"},
      {"return 0\ndead:\n%y = `fneg %x", "needs a float"},
      {"unreachable\n`trap", "the block has ended"},
      {"`return\na:", "wrong number of results: expected 1, found 0"},
      {"return 1, `2\na:", "too many results"},
      {"call `@g()", "wrong number of arguments for '@g': expected 1, found 0"},
      {"`call @g(%x)", "argument 1 must be i8, not i32"},
      {"call @g(i16 `1)", "differs from the declaration"},
      {"%y = `call @g(1)", "too many destinations"},
      {"`%y = call %p()", "'%y' needs a type"},
      {"`call %x()", "callee must be a pointer"},
      {"`tailcall @g(1)\na:", "exactly what its caller returns"},
      {"%y: i32 = `call musttail %p()", "followed by the return of its results"},
      {"%y: i8 = load `@t", "needs 'threadaddress'"},
      {"`vastart %p", "needs a function with a '...'"},
      {"at `3", "must name its file"},
  };
  for (const Mistake& mistake : mistakes) {
    expectReported(
        {"declare @g(i8)\nthreadlocal data @t = i8 0\n\n"
         "function @f(%x: i32, %p: ptr, %c: i1) -> i32 {\n" +
             mistake.text + "\nreturn 0\n}",
         mistake.cause});
  }
  expectReported({"function @f() {\n trap\n`}", "must end in a terminator"});
}

TEST(Text, ADamagedFileIsEitherValidOrALocatedError) {
  const std::string clean = everyConstruct();
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    std::string text = clean;
    const size_t at = random() % text.size();
    const size_t length = 1 + random() % 12;
    text.replace(at, random() % 12, round % 2 ? "" : clean.substr(random() % clean.size(), length));
    if (round % 50 == 0) text.resize(at);
    const std::string error = readingError(text);
    if (error.empty()) {
      const std::string printed = reprinted(text);
      ASSERT_EQ(reprinted(printed), printed) << text;
    } else {
      ASSERT_THAT(error, StartsWith("test.tn:")) << text;
    }
  }
}

}  // namespace
}  // namespace tenon::test
