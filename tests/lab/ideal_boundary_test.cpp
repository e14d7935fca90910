// Counts at an ideal boundary, and on machines of other sizes.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/lab/counts/counts.h"
#include "tenon/pipeline/conventions/built_in.h"
#include "tenon/pipeline/conventions/convention_file.h"
#include "tenon/pipeline/conventions/machine.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/targets/every_target.h"
#include "tenon/toolchain/system/files.h"

namespace tenon::test {
namespace {

/// Keeps values across calls of every kind: direct, variadic, by pointer, and to and from libc.
constexpr const char* kEveryKindOfCall = R"(
  #include <stdarg.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #define KEPT __attribute__((noinline))
  static int order(const void* a, const void* b) { return strcmp(a, b); }
  KEPT static long sum(int n, ...) {
    va_list rest; va_start(rest, n);
    long total = 0;
    while (n--) total += va_arg(rest, int) * strlen(va_arg(rest, char*));
    va_end(rest);
    return total;
  }
  KEPT static long own(const char* text) { return text[0]; }
  long (*volatile pointers[])(const char*) = {own, atol};
  KEPT long mix(long a, long b, long c, char* text) {
    return pointers[a & 1](text) * a + sum(2, (int)b, text, (int)c, text) * b + strlen(text) * c;
  }
  char words[3][4] = {"3", "1", "2"};
  int main(int count, char** unused) {
    long total = 0;
    for (int i = 0; i < 100 * count; ++i) total += mix(i, i / 2, total & 7, words[i % 3]);
    qsort(words, 3, 4, order);
    printf("%ld %s", total, words[0]);
  })";

constexpr const char* kInterpreter = R"(
  typedef CC long (*Step)(const char* next, long a, long b, long n);
  static const Step steps[3];
  #define NEXT __attribute__((musttail)) return steps[*next](next + 1, a, b, n)
  __attribute__((noinline)) long helper(long a) { return a * 3; }
  static CC long call(const char* next, long a, long b, long n) { b += helper(a++); NEXT; }
  static CC long loop(const char* next, long a, long b, long n) { if (--n) next -= 2; NEXT; }
  static CC long halt(const char* next, long a, long b, long n) { return b; }
  static const Step steps[3] = {call, loop, halt};
  char code[] = {0, 1, 2};
  int main(void) { return steps[code[0]](code + 1, 1, 0, 1000) != 1501500; })";

class IdealBoundary : public OnTarget {
 protected:
  static BuildOptions ideal(const std::string& convention, unsigned registers = 0) {
    BuildOptions options = verifying();
    options.convention = convention;
    options.boundary = Boundary::Ideal;
    options.registerLimit = registers;
    options.isWholeProgram = true;
    return options;
  }
  static Input translated(const Input& input) { return translateInput(input, verifying()); }
  static Totals count(const Input& input, const BuildOptions& options) {
    const CountedRun run = CountedProgram({&input, 1}, options).run({}, {.capturesOutput = true});
    EXPECT_EQ(run.process.status, 0);
    return run.counts.totals;
  }

  /// The platform's convention, with each register that is like others given the next one's role.
  static Convention renamed() {
    const RegisterFile& file = target().registers;
    Convention convention = builtInConvention(target(), "platform");
    const RegisterSet alike = preservableRegisters(target()).general() - file.implied -
                              RegisterSet::of({file.framePointer, convention.resultAddress});
    const auto next = [&](Register reg) {
      const RegisterSet later = alike - RegisterSet::range({0}, reg);
      return !alike.contains(reg) ? reg : (later.empty() ? alike : later).lowest();
    };
    for (auto* list : {&convention.arguments.general, &convention.results.general})
      std::ranges::transform(*list, list->begin(), next);
    RegisterSet preserved;
    for (const Register reg : convention.preserved) preserved.add(next(reg));
    convention.preserved = preserved;
    return convention;
  }
};

TEST_P(IdealBoundary, ChangesNoCountOfThePlatformsConvention) {
  const Input input = translated(Input::fromText("calls.c", kEveryKindOfCall));
  BuildOptions options = ideal("platform");
  const Totals counted = count(input, options);
  options.boundary = Boundary::Real;
  Totals real = count(input, options);
  EXPECT_EQ(counted.outsideCalls - real.outsideCalls, 50) << "the calls of atol, by its pointer";
  real.outsideCalls = counted.outsideCalls;
  real.maxStackBytes = counted.maxStackBytes;
  EXPECT_EQ(counted, real);
}

TEST_P(IdealBoundary, GivesRenamedRegistersThePlatformsTraffic) {
  const TemporaryDirectory directory;
  const std::string file =
      directory.add("renamed.toml", printConventionFile({renamed()}, target()));
  const Input input = translated(Input::fromText("calls.c", kEveryKindOfCall));
  for (const unsigned registers : {0, 10}) {
    const Totals platform = count(input, ideal("platform", registers));
    const Totals other = count(input, ideal(file, registers));
    EXPECT_NEAR(other.frameTraffic, platform.frameTraffic, platform.frameTraffic / 100.0);
    EXPECT_EQ(other.callsUnderConvention, other.calls);
    EXPECT_EQ(other.outsideCalls, platform.outsideCalls);
    EXPECT_EQ(other.bridges, 0);
  }
}

TEST_P(IdealBoundary, IsCrossedInEveryWayThatCCan) {
  BuildOptions options = verifying();
  options.clangFlags = {"-funwind-tables"};
  const Input input =
      translateInput(Input::fromFile(sourcePath("tests/conformance/boundary.c")), options);
  const std::string expected = outputOf({input}, options);
  ASSERT_THAT(expected, testing::HasSubstr("finish"));
  EXPECT_EQ(outputOf({input}, ideal("caller-save", 6)), expected);
  EXPECT_EQ(outputOf({input}, ideal("callee-save", machineSizesOf(target()).most)), expected);
}

TEST_P(IdealBoundary, LetsOutsideCodeCallAVariadicFunction) {
  const Input caller = Input::fromText(
      "caller.c", "int add(int, ...); int outside(void) { return add(3, 10, 20, 12); }");
  const Input object{
      SourceText::fromString("caller.o", compileInputs({&caller, 1}, verifying()).output),
      Language::Linkable, false};
  const Input program = Input::fromText("add.c", R"(
    #include <stdarg.h>
    #include <stdio.h>
    __attribute__((noinline)) int add(int n, ...) {
      va_list rest; va_start(rest, n);
      int total = 0;
      while (n--) total += va_arg(rest, int);
      return total;
    }
    int outside(void);
    int main(void) { printf("%d", outside() + add(2, 1, 2)); })");
  BuildOptions options = ideal("caller-save");
  options.argumentRegisters = 1;
  options.isWholeProgram = false;
  EXPECT_EQ(outputOf({program, object}, options), "45");
}

TEST_P(IdealBoundary, PutsPreserveNoneWhereAnInterpretersAuthorWould) {
  if (target().convention(ConventionName::PreserveNone) == nullptr) {
    EXPECT_THROW(count(Input::fromText("p.c", "int main() {}"), ideal("preserve-none")),
                 UsageError);
    return;
  }
  const auto with = [](const char* attribute) {
    return translated(
        Input::fromText("vm.c", fmt::format("#define CC {}{}", attribute, kInterpreter)));
  };
  const uint64_t inSource =
      count(with("__attribute__((preserve_none))"), ideal("platform")).frameTraffic;
  EXPECT_NEAR(count(with(""), ideal("preserve-none")).frameTraffic, inSource, inSource / 50.0);
  EXPECT_GT(count(with(""), ideal("platform")).frameTraffic, 3 * inSource);
}

TEST_P(IdealBoundary, LeavesAMachineOnlyItsOwnRegisters) {
  constexpr unsigned kSize = 9;
  std::string parameters, sum = "0";
  for (int i = 0; i < 20; ++i) {
    parameters += fmt::format("{}long a{}", i == 0 ? "" : ", ", i);
    sum = fmt::format("({} ^ a{}) + a{}", sum, i, 19 - i);
  }
  const Input input = Input::fromText(
      "many.c", fmt::format("void g(void); long f({}) {{ g(); return {}; }}", parameters, sum));
  BuildOptions options = ideal("platform", kSize);
  options.emit = Emit::MachineIr;
  const std::string text = compileInputs({&input, 1}, options).output;
  unsigned named = 0;
  for (const Register reg : target().registers.allocatable.general()) {
    const std::string word = fmt::format("[ :]{}\\b", target().registers.names[reg.index]);
    named += testing::Value(text, testing::ContainsRegex(word));
  }
  EXPECT_THAT(named, testing::AllOf(testing::Le(kSize), testing::Ge(4U)));
}

TENON_ON_EVERY_TARGET(IdealBoundary);

TEST(LargerMachine, SpillsLessAndCountsNoneOfItsEmulation) {
  std::string declarations, steps;
  for (int i = 0; i < 24; ++i) {
    declarations += fmt::format("unsigned long v{0} = seed + {0};", i);
    steps += fmt::format("v{} = v{} * 3 + v{};", i, (i + 1) % 24, (i + 7) % 24);
  }
  BuildOptions options{{.target = findTarget("x86_64"), .convention = "platform"}};
  const Input input = translateInput(
      Input::fromText("many.c",
                      fmt::format("#include <stdio.h>\nvolatile long seed; int main() {{ {} "
                                  "for (int i = 0; i < 1000; ++i) {{ {} }} printf(\"%lu\", v0); }}",
                                  declarations, steps)),
      options);
  const CountedRun real = CountedProgram({&input, 1}, options).run({}, {.capturesOutput = true});
  options.registerLimit = 31;
  const CountedRun apx = CountedProgram({&input, 1}, options).run({}, {.capturesOutput = true});
  EXPECT_EQ(apx.process.output, real.process.output);
  EXPECT_GT(real.counts.totals.frameTraffic, 10'000);
  EXPECT_LT(apx.counts.totals.frameTraffic, 100);
  EXPECT_LT(apx.counts.totals.instructions, real.counts.totals.instructions);
}

}  // namespace
}  // namespace tenon::test
