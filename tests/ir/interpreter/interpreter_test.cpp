#include "tenon/ir/interpreter/interpreter.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tenon/tests/support/any_program.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

using Values = Interpreter::Values;

uint64_t runLast(const std::string& text, unsigned pointerBits = 64) {
  Snippet snippet(text, pointerBits);
  return Interpreter(snippet.module, {.stepLimit = 100'000}).runScalar(snippet.function());
}

/// A function of one instruction, whose operands are %a, %b and %c.
class Operation {
 public:
  Operation(const std::string& from, const std::string& to, const std::string& text)
      : snippet_(fmt::format(
            "function @f(%a: {0}, %b: {0}, %c: {0}) -> {1} {{\n%r: {1} = {2}\nreturn %r\n}}", from,
            to, text)),
        interpreter_(snippet_.module, {.fusesMultiplyAdd = true}) {}
  WideInt operator()(const Values& operands) { return interpreter_.run("f", operands)[0]; }

 private:
  Snippet snippet_;
  Interpreter interpreter_;
};

TEST(Interpreter, ComputesKnownValues) {
  struct Case {
    const char* type;
    const char* operation;
    const char* expected;
  };
  for (const auto& [type, operation, expected] : std::vector<Case>{
           {"i1", "add true, true", "false"},
           {"i9", "mul 100, 100", "272"},
           {"i8", "smulhigh -128, 3", "-2"},
           {"i8", "umulhigh 128, 3", "1"},
           {"i7", "sdiv -7, 2", "-3"},
           {"i7", "srem -7, 2", "-1"},
           {"i24", "ashr -256, 4", "-16"},
           {"i24", "rotr 0x123456, 28", "0x612345"},
           {"i24", "bswap 0x123456", "0x563412"},
           {"i5", "bitreverse 3", "24"},
           {"i70", "clz 1", "69"},
           {"i70", "ctz 0", "70"},
           {"i200", "popcount -2", "199"},
           {"i200", "sext i65 -5", "-5"},
           {"i200", "udiv 1000000000000000000000000000000000000000000007, 1000000000000000000000",
            "1000000000000000000000000"},
           {"i1", "cmp slt i65 -1, 0", "true"},
           {"i1", "cmp ult i65 -1, 0", "false"},
           {"i1", "fcmp oeq f32 -0.0, 0.0", "true"},
           {"i1", "fcmp one f32 nan, 0.0", "false"},
           {"i1", "fcmp oge f16 -inf, -inf", "true"},
           {"f16", "fadd 2048, 3", "2052"},
           {"f16", "fmul 256, 256", "inf"},
           {"f80", "fdiv 1, 10", "0.1"},
           {"f128", "fsqrt 2", "1.41421356237309504880168872420969807856967187537694"},
           {"f32", "uitofp i128 0x1_000001_000000000000000001", "bits(0x6f800001)"},
           {"f32", "sitofp true", "-1"},
           {"i8", "fptosi f64 -128.9", "-128"},
           {"i128", "fptoui f80 1e20", "100000000000000000000"},
           {"i32", "floathalf high f64 1", "0x3ff00000"},
           {"f64", "joinhalves i32 0, i32 0x40000000", "2"},
           {"f32", "fneg bits(0x7f800001)", "bits(0xff800001)"},
       }) {
    Snippet snippet(fmt::format("function @f() -> ({0}, {0}) {{\n%r: {0} = {1}\nreturn %r, {2}\n}}",
                                type, operation, expected));
    const Values results = Interpreter(snippet.module).run("f");
    EXPECT_EQ(results[0], results[1]) << type << ' ' << operation;
  }
}

TEST(Interpreter, AgreesWithTheHostOn128BitIntegers) {
  using Host = unsigned __int128;
  using Signed = __int128;
  const auto wide = [](Host x) { return WideInt(128, std::array{uint64_t(x), uint64_t(x >> 64)}); };
  const std::vector<std::pair<std::string, Host (*)(Host, Host, int)>> operations{
      {"add %a, %b", [](Host a, Host b, int) { return a + b; }},
      {"sub %a, %b", [](Host a, Host b, int) { return a - b; }},
      {"mul %a, %b", [](Host a, Host b, int) { return a * b; }},
      {"udiv %a, %b", [](Host a, Host b, int) { return a / b; }},
      {"urem %a, %b", [](Host a, Host b, int) { return a % b; }},
      {"sdiv %a, %b", [](Host a, Host b, int) { return Host(Signed(a) / Signed(b)); }},
      {"srem %a, %b", [](Host a, Host b, int) { return Host(Signed(a) % Signed(b)); }},
      {"shl %a, %c", [](Host a, Host, int c) { return a << c; }},
      {"lshr %a, %c", [](Host a, Host, int c) { return a >> c; }},
      {"ashr %a, %c", [](Host a, Host, int c) { return Host(Signed(a) >> c); }},
  };
  std::mt19937_64 random(1);
  const auto any = [&] { return Host(Signed(Host(random()) << 64 | random()) >> random() % 120); };
  for (const auto& [text, host] : operations) {
    Operation operation("i128", "i128", text);
    for (int c = 0; c < 128; ++c) {
      const Host a = any();
      const Host b = any() | 1;
      ASSERT_EQ(operation({wide(a), wide(b), wide(c)}), wide(host(a, b, c))) << text;
    }
  }
}

template <class Float, class Bits>
void expectAgreementWithHost(const std::string& type) {
  using Limits = std::numeric_limits<Float>;
  const std::vector<std::pair<std::string, Float (*)(Float, Float, Float)>> operations{
      {"fadd %a, %b", [](Float a, Float b, Float) { return a + b; }},
      {"fsub %a, %b", [](Float a, Float b, Float) { return a - b; }},
      {"fmul %a, %b", [](Float a, Float b, Float) { return a * b; }},
      {"fdiv %a, %b", [](Float a, Float b, Float) { return a / b; }},
      {"fmuladd %a, %b, %c", [](Float a, Float b, Float c) { return std::fma(a, b, c); }},
      {"fsqrt %a", [](Float a, Float, Float) { return std::sqrt(a); }},
      {"fround down %a", [](Float a, Float, Float) { return std::floor(a); }},
      {"fround up %a", [](Float a, Float, Float) { return std::ceil(a); }},
      {"fround tozero %a", [](Float a, Float, Float) { return std::trunc(a); }},
      {"fround away %a", [](Float a, Float, Float) { return std::round(a); }},
      {"fround even %a", [](Float a, Float, Float) { return std::nearbyint(a); }},
  };
  const std::array<Float, 8> edges{0,
                                   0.5,
                                   1,
                                   Limits::denorm_min(),
                                   Limits::min(),
                                   Limits::max(),
                                   Limits::infinity(),
                                   Limits::quiet_NaN()};
  std::mt19937_64 random(1);
  const auto any = [&]() -> Float {
    const Float sign = random() % 2 ? 1 : -1;
    switch (random() % 4) {
      case 0: return sign * edges[random() % edges.size()];
      case 1: return sign * static_cast<Float>(random() % 64) / 4;
      case 2: return sign * static_cast<Float>(random() % 100000) / 777;
      default: return std::bit_cast<Float>(static_cast<Bits>(random()));
    }
  };
  const auto bits = [](Float x) { return WideInt(sizeof(x) * 8, std::bit_cast<Bits>(x)); };
  for (const auto& [text, host] : operations) {
    Operation operation(type, type, text);
    for (int round = 0; round < 1500; ++round) {
      const std::array x{any(), any(), any()};
      const Float expected = host(x[0], x[1], x[2]);
      ASSERT_EQ(operation({bits(x[0]), bits(x[1]), bits(x[2])}).low(),
                bits(std::isnan(expected) ? Limits::quiet_NaN() : expected).low())
          << text << " of " << x[0] << ", " << x[1] << ", " << x[2];
    }
  }
}

TEST(Interpreter, AgreesWithTheHostOnFloats) {
  expectAgreementWithHost<float, uint32_t>("f32");
  expectAgreementWithHost<double, uint64_t>("f64");
}

TEST(Interpreter, PhisReadTheirInputsTogether) {
  EXPECT_EQ(runLast(R"(
    function @f() -> i32 {
    loop:
      %a: i32 = phi entry: 1, loop: %b
      %b: i32 = phi entry: 2, loop: %a
      %first = cmp eq %a, 1
      branch %first, loop, done
    done: return %b
    })"),
            1U);
}

TEST(Interpreter, FollowsAddressesInData) {
  const char* text = R"(
    constant @table = @there, @seven, @view
    data @cells = i32 10, 20
    alias @view = @cells + 4
    function @seven() -> i32 { return 7 }
    function @f() -> i32 {
      label @there = second
      %target: ptr = load @table
      goto %target, first, second
    first: unreachable
    second:
      %callee: ptr = load @table + sizeof(ptr)
      %cell: ptr = load @table + 2 * sizeof(ptr)
      %x: i32 = call %callee()
      %old = atomic add %cell, %x
      %seen = cmpxchg %cell, i32 27, 100
      %now: i32 = load @cells + 4
      %sum = add %old, %now
      return %sum
    })";
  EXPECT_EQ(runLast(text, 32), 120U);
  EXPECT_EQ(runLast(text, 64), 120U);
}

TEST(Interpreter, AStructArgumentIsACopy) {
  EXPECT_EQ(runLast(R"(
    struct Box { i32 }
    data @box = i32 5
    function @spoil(%box: Box) {
      store %box, i32 0
      return
    }
    function @f() -> i32 {
      call @spoil(@box)
      %x: i32 = load @box
      return %x
    })"),
            5U);
}

TEST(Interpreter, ReportsWhatIsUndefined) {
  for (const auto& [body, cause] : std::vector<std::pair<std::string, const char*>>{
           {"trap", "in function 'f': the program trapped, at 'trap' in b0"},
           {"unreachable\nnext:", "cannot be reached"},
           {"udiv i8 1, 0", "division by zero"},
           {"srem i8 -128, -1", "overflows"},
           {"store @word + 4, i8 0", "out of bounds"},
           {"store null, i8 0", "out of bounds"},
           {"store @word + 1, i16 0", "misaligned"},
           {"store @fixed, i8 0", "a write to the constant"},
           {"memcpy @word, @word + 1, 2", "overlap"},
           {"%p = call @dangling()\nstore %p, i8 0", "out of bounds"},
           {"%s = stacksave\n%p = alloca 4\nstackrestore %s\nstore %p, i8 0", "out of bounds"},
           {"alloca 0x7fffffff", "out of memory"},
           {"call @dangling() -> i8", "result 1 is missing or is not an i8"},
           {"call @word()", "not a function"},
           {"call @absent()", "'absent' is not defined"},
           {"call @f()", "nest too deeply"},
           {"spin: jump spin\nnext:", "step limit"},
           {"frameaddress", "needs a real machine"},
       }) {
    const std::string text =
        "data @word = i32 0\nconstant @fixed = i8 0\ndeclare @absent()\n"
        "function @dangling() -> ptr {\n%p = local 4\nreturn %p\n}\nfunction @f() {\n" +
        body + "\nreturn\n}";
    EXPECT_THAT([&] { runLast(text); }, testing::ThrowsMessage<Error>(testing::HasSubstr(cause)));
  }
}

/// As much of libc as the examples use.
Values callLibc(Interpreter& interpreter, std::string_view name, const Values& arguments,
                std::string& output) {
  AddressSpace& memory = interpreter.memory();
  if (name == "div") {
    const uint64_t result = memory.allocate(8, 4);
    memory.store(result, arguments[0] / arguments[1]);
    memory.store(result + 4, arguments[0] % arguments[1]);
    return {WideInt(64, result)};
  }
  std::string text = memory.stringAt(arguments[0].low());
  for (const WideInt& argument : std::span(arguments).subspan(1)) {
    const size_t at = text.find('%');
    if (text[at + 1] == 'd') {
      text.replace(at, 2, std::to_string(argument.low()));
    } else {
      text.replace(at, 4, fmt::format("{:.1f}", std::bit_cast<double>(argument.low())));
    }
  }
  output += name == "puts" ? text + '\n' : text;
  return {WideInt(32)};
}

TEST(Interpreter, RunsTheExamples) {
  for (const auto& [name, expected] : std::vector<std::pair<std::string, const char*>>{
           {"hello", "Hello from Tenon\n"},
           {"fibonacci", "fibonacci(20) = 6765\n"},
           {"collatz", "871 takes 178 steps\n"},
           {"structs", "midpoint (1.5, 4.0)\n17 = 5 * 3 + 2\n"},
           {"tail_calls", "1000001 is odd\n"},
       }) {
    Module module(64);
    readTenon(SourceText::fromFile(sourcePath("examples/" + name + ".tn")), module);
    std::string output;
    const auto libc = [&](Interpreter& interpreter, std::string_view callee,
                          const Values& arguments) {
      return callLibc(interpreter, callee, arguments, output);
    };
    EXPECT_EQ(Interpreter(module, {.external = libc}).run("main"), Values{WideInt(32)});
    EXPECT_EQ(output, expected);
  }
}

TEST(RandomPrograms, DependOnNothingThatVariesBetweenTargets) {
  checkPrograms(60, {.oddIntegers = true, .wideIntegers = true}, [](const RandomProgram& program) {
    Snippet narrow(program.text, 32);
    Interpreter other(narrow.module, {.fusesMultiplyAdd = true, .arbitraryByte = 0x3C});
    RC_ASSERT(other.run(program.name)[0].low() == checksumOf(program));
  });
}

TEST(RandomPrograms, ShareAFileWithALineOfOutputEach) {
  const ProgramBatch batch = randomBatch(7, 3);
  EXPECT_EQ(Snippet(batch.text).module.symbols.size(),
            Snippet(batch.text, 32).module.symbols.size());
  EXPECT_THAT(batch.expectedOutput, testing::MatchesRegex("(p[789] [0-9a-f]{16}\n){3}"));
}

}  // namespace
}  // namespace tenon::test
