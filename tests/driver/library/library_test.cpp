// Uses Tenon as another program would: through <tenon/tenon.h>.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <thread>

#include "tenon/tests/driver/library/loading.h"
#include "tenon/tests/support/random_program.h"

namespace tenon::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Such as "r-xp". Empty if the address is not mapped.
std::string protectionOf(const void* address) {
  std::ifstream maps("/proc/self/maps");
  uintptr_t start = 0;
  uintptr_t end = 0;
  char dash = 0;
  for (std::string flags, rest; maps >> std::hex >> start >> dash >> end >> flags;
       std::getline(maps, rest)) {
    if (reinterpret_cast<uintptr_t>(address) - start < end - start) return flags;
  }
  return "";
}

void addSquare(Compilation& compilation) {
  Level square = compilation.begin("square", {kI32}, {kI32});
  const Value x = square.read(square.formals()[0]);
  square.builder().returnValues(std::array{square.builder().binary(Opcode::Mul, x, x)});
  compilation.finish(square);
}

TEST(Library, CallsAFunctionThatItBuiltAndThatTheInterpreterAgreesWith) {
  Compilation compilation;
  addSquare(compilation);
  EXPECT_EQ(Interpreter(compilation.module()).run("square", {WideInt(32, 12)}).front().low(), 144U);
  EXPECT_EQ(compilation.load().get<int(int)>("square")(-12), 144);
}

TEST(Library, ATargetWithFeaturesReadsItsFilesAndLoadsItsCode) {
  const std::string_view name = nativeTarget().platform.name;
  const std::map<std::string_view, std::vector<std::string_view>> features{
      {"x86_64", {"popcnt"}}, {"aarch64", {"lse"}}, {"arm", {}}, {"riscv64", {"zbb"}}};
  const auto target = makeTarget(name, features.at(name));
  Compilation compilation(*target);
  compilation.read(Input::fromText("a.c", "int bits(long x) { return __builtin_popcountl(x); }"));
  EXPECT_EQ(compilation.load().get<int(long)>("bits")(0xF0F), 8);
}

TEST(Library, WritesObjectsAndAssemblyForEveryTarget) {
  for (const Target* target : allTargets()) {
    Compilation object(*target);
    Compilation assembly(targetNamed(target->platform.gnuTriple));
    addSquare(object);
    addSquare(assembly);
    EXPECT_THAT(object.emit(), testing::StartsWith("\177ELF"));
    EXPECT_THAT(assembly.emit(Emit::Assembly), HasSubstr("mul"));
  }
}

TEST(Library, LoadsRandomProgramsOnSeveralThreadsAtOnce) {
  const Extensions builtIn;
  std::vector<std::jthread> threads;
  for (const auto& [name, allocator] : builtIn.allocators()) {
    threads.emplace_back([&allocator, number = threads.size()] {
      for (const uint64_t seed : {2 * number, 2 * number + 1}) {
        const RandomProgram program = randomProgram(seed, {.wideIntegers = true});
        Compilation compilation;
        compilation.options.allocator = allocator;
        compilation.options.convention = seed % 4 < 2 ? "auto" : "caller-save";
        compilation.options.isPositionIndependent = seed % 2 == 0;
        compilation.read(Input::fromText("random.tn", program.text));
        EXPECT_EQ(compilation.load().get<uint64_t()>(program.name)(), checksumOf(program)) << seed;
      }
    });
  }
}

TEST(Library, LoadsCThatUsesTheCLibraryAndItsData) {
  const LoadedCode code = loadText(R"(
    #include <stdio.h>
    #include <stdlib.h>
    static int less(const void* a, const void* b) { return *(int*)a - *(int*)b; }
    FILE* stream(void) { return stderr; }
    void show(char* out) {
      int numbers[] = {3, 1, 2};
      qsort(numbers, 3, sizeof(int), less);
      sprintf(out, "%d %d %d %.1f", numbers[0], numbers[1], numbers[2], 0.5);
    })",
                                   {}, "test.c");
  std::array<char, 32> text{};
  code.get<void(char*)>("show")(text.data());
  EXPECT_STREQ(text.data(), "1 2 3 0.5");
  EXPECT_EQ(code.get<FILE*()>("stream")(), stderr);
  EXPECT_EQ(code.find("less"), nullptr);
}

TEST(Library, GivesEachPageOnlyTheRightsThatItNeedsAndFreesThem) {
  const void* function = nullptr;
  {
    const LoadedCode code = loadText(R"(
      data @counter = i32 41
      common data @zeros = zero 64
      data @aligned align 65536 = i8 1
      constant @table = ptr @counter
      function @next() -> i32 {
        %p: ptr = load @table
        %n: i32 = load %p
        %n = add %n, 1
        store %p, %n
        return %n
      })");
    EXPECT_EQ(code.get<int()>("next")(), 42);
    EXPECT_EQ(*code.get<int>("counter"), 42);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(code.find("aligned")) % 65536, 0U);
    function = code.find("next");
    EXPECT_EQ(code.section(".text").data(), function);
    EXPECT_EQ(protectionOf(function), "r-xp");
    EXPECT_EQ(protectionOf(code.find("table")), "r-xp");
    EXPECT_EQ(protectionOf(code.find("counter")), "rw-p");
    EXPECT_EQ(protectionOf(code.find("zeros")), "rw-p");
  }
  EXPECT_NE(protectionOf(function), "r-xp");
}

TEST(Library, AsksTheUserForSymbolsBeforeTheProcess) {
  constexpr std::string_view kText = R"(
    imagelocal declare @abs(i32) -> i32
    hidden declare data @outside
    weak declare function @absent
    constant @hook = ptr @absent
    function @f() -> i32 {
      %n: i32 = load @outside
      %n = call @abs(%n)
      return %n
    })";
  int outside = -5;
  int (*twice)(int) = [](int n) { return 2 * n; };
  const auto onlyData = [&](std::string_view name) {
    return name == "outside" ? &outside : nullptr;
  };
  const auto both = [&](std::string_view name) {
    return name == "abs" ? reinterpret_cast<void*>(twice) : onlyData(name);
  };
  EXPECT_EQ(loadText(kText, {onlyData}).get<int()>("f")(), 5);
  EXPECT_EQ(loadText(kText, {both}).get<int()>("f")(), -10);
  EXPECT_EQ(*loadText(kText, {both}).get<void*>("hook"), nullptr);
  EXPECT_THAT([&] { loadText(kText, {.resolve = onlyData, .searchesProcess = false}); },
              ThrowsMessage<Error>(HasSubstr("'abs' is not defined")));
}

TEST(Library, RunsConstructorsOnLoadingAndDestructorsOnUnloading) {
  static std::vector<int> notes;
  void (*note)(int) = [](int n) { notes.push_back(n); };
  std::string text = "declare @note(i32)\n";
  for (const char* n : {"1", "2", "3"})
    text += std::string("function @f") + n + "() {\ncall @note(" + n + ")\nreturn\n}\n";
  text +=
      "constructor @f2\nconstructor @f1 priority 200\ndestructor @f3\ndestructor @f1 priority "
      "200\n";
  notes.clear();
  {
    const LoadedCode code =
        loadText(text, {[&](std::string_view) { return reinterpret_cast<void*>(note); }});
    EXPECT_THAT(notes, ElementsAre(1, 2));
  }
  EXPECT_THAT(notes, ElementsAre(1, 2, 3, 1));
}

TEST(Library, RunsWhatTheCodeGaveToAtexitOnUnloading) {
  static int runs;
  runs = 0;
  loadText("declare @atexit(ptr) -> i32\nfunction @f(%h: ptr) {\ncall @atexit(%h)\nreturn\n}")
      .get<void(void (*)())>("f")([] { ++runs; });
  EXPECT_EQ(runs, 1);
}

TEST(Library, LetsAnExceptionPassThroughLoadedCode) {
  const LoadedCode code = loadText("function @twice(%f: ptr) {\ncall %f()\ncall %f()\nreturn\n}");
  EXPECT_THROW(code.get<void(void (*)())>("twice")([] { throw std::range_error("thrown"); }),
               std::range_error);
}

TEST(Library, LoadedCxxCatchesWhatItsHostThrows) {
  const LoadedCode code = loadText(R"(
      struct Counts { int& count; ~Counts() { ++count; } };
      extern "C" int attempt(void (*call)(), int& cleanups) {
        try { Counts counts{cleanups}; call(); } catch (int thrown) { return thrown; }
        return 0;
      })",
                                   {}, "test.cpp");
  const auto attempt = code.get<int(void (*)(), int&)>("attempt");
  int cleanups = 0;
  EXPECT_EQ(attempt([] { throw 7; }, cleanups), 7);
  EXPECT_THROW(attempt([] { throw std::range_error("thrown"); }, cleanups), std::range_error);
  EXPECT_EQ(cleanups, 2);
}

TEST(Library, BuildsAThrowAndACatchOnWhichTheInterpreterAgrees) {
  Compilation compilation;
  const Type word = compilation.module().pointerType;
  Level level = compilation.begin("bounce", {word}, {word});
  Builder& b = level.builder();
  const BlockId pad = b.addBlock();
  b.throwValue(level.read(level.formals()[0]));
  b.unwindTo(pad);
  b.unreachable();
  b.appendTo(pad);
  b.returnValues(std::array{b.catchValue(b.landingPad({.clauses = {b.thrownValues()}}))});
  compilation.finish(level);
  EXPECT_EQ(
      Interpreter(compilation.module()).run("bounce", {WideInt(word.bits(), 12)}).front().low(),
      12U);
  EXPECT_EQ(compilation.load().get<intptr_t(intptr_t)>("bounce")(34), 34);
}

TEST(Library, FindsItsOwnDataAndTheEndsOfASection) {
  Compilation compilation;
  compilation.module().symbols[compilation.addData("word", "tenon", /*isConstant=*/true)].section =
      "words";
  compilation.read(Input::fromText("ends.tn", R"(
    declare data @__start_words
    declare data @__stop_words
    constant @ends = ptr @__start_words, @__stop_words)"));
  const LoadedCode code = compilation.load();
  const char** ends = code.get<const char*>("ends");
  EXPECT_EQ(std::string(ends[0], ends[1]), "tenon");
}

TEST(Library, KeepsAWriteAcrossASetjmpThatIsNotMarked) {
  const LoadedCode code = loadText(R"(
    declare @_setjmp(ptr) -> i32
    declare @_longjmp(ptr, i32)
    data @buffer align 16 = zero [512 x i8]
    function @f() -> i32 {
      %x = local i32
      store %x, i32 1
      %jumped = call @_setjmp(@buffer)
      %isBack = cmp ne %jumped, 0
      branch %isBack, back, first
    first:
      store %x, i32 2
      call @_longjmp(@buffer, 1)
      unreachable
    back:
      %seen: i32 = load %x
      return %seen
    })");
  EXPECT_EQ(code.get<int()>("f")(), 2);
}

TEST(Library, CheckedArithmeticAgreesWithTheHostsOnEveryPairOfBytes) {
  const auto check = [](const std::string& operation, auto zero, auto overflows) {
    using Byte = decltype(zero);
    const LoadedCode code =
        loadText("function @f(%a: i8, %b: i8, %out: ptr) -> i32 {\n %a, %o = checked " + operation +
                 " %a, %b\n store %out, %a\n %flag: i32 = zext %o\n return %flag\n}");
    auto* loaded = code.get<int(Byte, Byte, Byte*)>("f");
    for (unsigned both = 0; both <= UINT16_MAX; ++both) {
      Byte ours = 0, theirs = 0;
      const auto x = Byte(both), y = Byte(both >> 8);
      ASSERT_EQ(loaded(x, y, &ours), overflows(x, y, &theirs)) << operation << both;
      ASSERT_EQ(ours, theirs);
    }
  };
  const auto checkBoth = [&](const std::string& name, auto overflows) {
    check('s' + name, int8_t{}, overflows);
    check('u' + name, uint8_t{}, overflows);
  };
  checkBoth("add", [](auto x, auto y, auto* out) { return __builtin_add_overflow(x, y, out); });
  checkBoth("sub", [](auto x, auto y, auto* out) { return __builtin_sub_overflow(x, y, out); });
  checkBoth("mul", [](auto x, auto y, auto* out) { return __builtin_mul_overflow(x, y, out); });
}

TEST(Library, ReportsEachMisuseAsAnError) {
  const auto expectError = [](const char* message, void (*use)(Compilation&)) {
    Compilation compilation;
    addSquare(compilation);
    EXPECT_THAT([&] { use(compilation); }, ThrowsMessage<Error>(HasSubstr(message)));
  };
  expectError("unknown target 'vax'", [](Compilation&) { targetNamed("vax"); });
  expectError("defined twice", addSquare);
  expectError("bad.tn:1:1: error", [](Compilation& c) { c.read(Input::fromText("bad.tn", "?")); });
  expectError("compiled already", [](Compilation& c) { c.emit(), c.load(); });
  expectError("no external symbol 'cube'", [](Compilation& c) { c.load().get<int()>("cube"); });
  expectError("cannot be loaded", [](Compilation&) {
    Compilation(targetNamed(nativeTarget().platform.name == "arm" ? "riscv64" : "arm")).load();
  });
  expectError("ideal boundary",
              [](Compilation& c) { c.options.boundary = Boundary::Ideal, c.load(); });
  expectError("nonsense", [](Compilation& c) { c.options.convention = "nonsense", c.emit(); });
  expectError("names lifetime 999", [](Compilation& c) {
    c.options.allocator = [](AllocationProblem& problem) { problem.spill(LifetimeId(999)); };
    c.emit();
  });
  expectError("invalid IR", [](Compilation& c) {
    Level unended = c.begin("unended", {}, {});
    c.finish(unended);
  });
  expectError("invalid IR", [](Compilation& c) {
    Level mixed = c.begin("mixed", {kF64}, {kI32});
    mixed.builder().returnValues(std::array{mixed.read(mixed.formals()[0])});
    c.finish(mixed);
  });
}

}  // namespace
}  // namespace tenon::test
