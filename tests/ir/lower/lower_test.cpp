// Lowers whole functions: what they cost afterwards, and that they do the same to memory.
#include "tenon/ir/lower/lower.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "tenon/ir/builder.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/ir/lower/mock_target.h"
#include "tenon/tests/support/random_program.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

using Kind = MockTarget::Kind;

const MockTarget kBare64(Kind::Bare, 64);
const MockTarget kRich32(Kind::Rich, 32);
const MockTarget kRich64(Kind::Rich, 64);

constexpr std::string_view kDeclarations = R"(
declare @memcmp(ptr, ptr, ptr) -> i32
declare @bcmp(ptr, ptr, ptr) -> i32
declare @sqrt(f64) -> f64
declare @floorf(f32) -> f32
)";

/// The last function of a text, legalised and checked.
struct Lowered {
  Lowered(const MockTarget& target, std::string_view text)
      : snippet(std::string(kDeclarations).append(text), target.pointerBits),
        function(snippet.function()) {
    legalize(function, target);
    verify(function);
    EXPECT_EQ(target.findIllegal(function), "") << printFunction(function);
  }

  Snippet snippet;
  Function function;
};

/// The sorted names of the operations that are left, with a call's callee in place of "call".
std::string operationsOf(const MockTarget& target, std::string_view signature,
                         std::string_view body) {
  Lowered lowered(target, fmt::format("function @f{} {{\n{}\n}}\n", signature, body));
  Function& function = lowered.function;
  numberValues(function, ControlFlow(function));
  removeDeadCode(function);
  std::vector<std::string_view> names;
  for (const Value value : function.instructions.ids()) {
    const Instruction& instruction = function[value];
    if (!instruction.block || instruction.is(Opcode::Parameter) || instruction.is(Opcode::Return)) {
      continue;
    }
    names.push_back(infoOf(instruction.opcode).text);
    if (instruction.is(Opcode::Call)) {
      names.back() = function.module->symbols[function[function.operands(value)[0]].symbol()].name;
    }
  }
  std::ranges::sort(names);
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : " ").append(name);
  return text;
}

/// Of `body`, which makes %r from the i128s %x and %y, or from their halves %a, %b and %c, %d.
std::string wideOperations(std::string_view body) {
  return operationsOf(kRich64, "(%a: i64, %b: i64, %c: i64, %d: i64) -> (i64, i64)",
                      fmt::format(R"(%wa: i128 = zext %a
                                     %wb: i128 = zext %b
                                     %wc: i128 = zext %c
                                     %wd: i128 = zext %d
                                     %xb = shl %wb, 64
                                     %yd = shl %wd, 64
                                     %x = or %wa, %xb
                                     %y = or %wc, %yd
                                     {}
                                     %top = lshr %r, 64
                                     %low: i64 = trunc %r
                                     %high: i64 = trunc %top
                                     return %low, %high)",
                                  body));
}

/// Runs `body` on 128 varied bytes at %p, before and after lowering for each target.
void expectSameMemory(std::string_view body) {
  constexpr unsigned kBytes = 128;
  for (const MockTarget& target : allMockTargets()) {
    Lowered lowered(target, fmt::format("function @f(%p: ptr) {{\n{}\nreturn\n}}\n", body));
    Interpreter interpreter(lowered.snippet.module, target.runtime());
    const auto run = [&](const Function& function) {
      const uint64_t buffer = interpreter.memory().allocate(kBytes, 16);
      const auto bytes = interpreter.memory().write(buffer, kBytes);
      for (unsigned i = 0; i < kBytes; ++i) bytes[i] = 37 * i + 129;
      interpreter.runScalar(function, {buffer});
      return std::vector(bytes.begin(), bytes.end());
    };
    ASSERT_EQ(run(lowered.function), run(lowered.snippet.function()))
        << target.name() << '\n'
        << printFunction(lowered.function);
  }
}

/// Makes a function that returns an i64 return its two halves, which every target has types for.
void returnHalves(Function& function) {
  Builder b(function);
  for (const Value value : function.instructions.ids()) {
    if (!function[value].is(Opcode::Return)) continue;
    b.insertBefore(value);
    const Value whole = function.operands(value)[0];
    const Value high = b.binary(Opcode::LShr, whole, 32);
    function.setOperandList(value, std::array{b.convert(Opcode::Truncate, whole, kI32),
                                              b.convert(Opcode::Truncate, high, kI32)});
  }
  function.isSplitIntoPieces = true;
}

TEST(Lowering, LeavesALegalFunctionAsItIs) {
  Snippet snippet(
      "function @f(%p: ptr, %x: f64) -> f64 {\n%y: f64 = load %p\n%z = fadd %x, %y\n"
      "return %z\n}");
  Function function = snippet.function();
  const size_t size = function.instructions.size();
  legalize(function, kBare64);
  EXPECT_EQ(function.instructions.size(), size);
  EXPECT_EQ(printFunction(function), printFunction(snippet.function()));
}

TEST(Lowering, CutsAndJoinsPiecesForNothing) {
  EXPECT_EQ(wideOperations("%r = %x"), "");
  EXPECT_EQ(operationsOf(kRich32, "(%x: f64) -> i32",
                         "%w: i64 = bitcast %x\n%t = lshr %w, 32\n%r: i32 = trunc %t\nreturn %r"),
            "floathalf");
}

TEST(Lowering, KeepsTwoLimbArithmeticShort) {
  EXPECT_EQ(wideOperations("%r = add %x, %y"), "add add add cmp zext");
  EXPECT_EQ(wideOperations("%r = sub %x, %y"), "cmp sub sub sub zext");
  EXPECT_EQ(wideOperations("%r = mul %x, %y"), "add add mul mul mul umulhigh");
  EXPECT_EQ(wideOperations("%r = shl %x, 3"), "lshr or shl shl");
  EXPECT_EQ(wideOperations("%n = cmp slt %x, 0\n%r: i128 = zext %n"), "cmp zext");
}

TEST(Lowering, DoesNoWorkOnLimbsThatAreZeroOrSign) {
  EXPECT_EQ(wideOperations("%r = mul %wa, %wc"), "mul umulhigh");
  EXPECT_EQ(wideOperations("%s: i128 = sext %a\n%t: i128 = sext %c\n%r = mul %s, %t"),
            "mul smulhigh");
  EXPECT_EQ(wideOperations("%r = add %wa, %wc"), "add cmp zext");
}

TEST(Lowering, MultipliesToDivideByAConstant) {
  const auto divide = [](std::string_view type, std::string_view division) {
    return operationsOf(kRich64, fmt::format("(%x: {0}) -> {0}", type),
                        fmt::format("%r = {}\nreturn %r", division));
  };
  EXPECT_EQ(divide("i64", "udiv %x, 10"), "lshr umulhigh");
  EXPECT_EQ(divide("i32", "udiv %x, 7"), "trunc umulhigh zext");
  EXPECT_EQ(divide("i32", "sdiv %x, 7"), "add ashr lshr mul sext trunc");
  EXPECT_EQ(divide("i64", "sdiv %x, 2"), "add ashr lshr");
  EXPECT_EQ(divide("i64", "sdiv exact %x, 24"), "ashr mul");
}

TEST(Lowering, DividesEveryByteByEveryConstant) {
  for (int divisor = -128; divisor < 128; ++divisor) {
    if (divisor == 0 || divisor == -1) continue;
    Lowered lowered(kBare64, fmt::format("function @f(%x: i8) -> (i8, i8) {{\n%s = sdiv %x, {0}\n"
                                         "%u = udiv %x, {0}\nreturn %s, %u\n}}",
                                         divisor));
    Interpreter interpreter(lowered.snippet.module);
    for (int x = -128; x < 128; ++x) {
      const auto results = interpreter.run(lowered.function, {WideInt(8, x)});
      ASSERT_EQ(results[0].low(), uint8_t(x / divisor)) << x << " / " << divisor;
      ASSERT_EQ(results[1].low(), uint64_t(uint8_t(x) / uint8_t(divisor))) << x << " / " << divisor;
    }
  }
}

TEST(Lowering, SharesOneBranchAmongSelectsOnOneCondition) {
  EXPECT_EQ(operationsOf(kBare64, "(%c: i1, %x: f64, %y: f64) -> (f64, f64)",
                         "%a = select %c, %x, %y\n%sum = fadd %x, %y\n%b = select %c, %sum, %a\n"
                         "return %a, %b"),
            "branch fadd jump phi phi");
  for (const char* condition : {"eq", "ne"}) {
    expectSameMemory(fmt::format(R"(%x: f64 = load %p
                                    %y: f64 = load %p + 8
                                    %c = cmp {} %p, 0
                                    %a = select %c, %x, %y
                                    store %p, %a
                                    %b = select %c, %y, %a
                                    %d = select %c, %b, %x
                                    %e = select %c, %x, %d
                                    store %p + 8, %d
                                    store %p + 16, %e)",
                                 condition));
  }
}

TEST(Lowering, CopiesAndFillsExactlyTheBytesAskedFor) {
  for (unsigned count = 0; count <= 40; ++count) {
    expectSameMemory(fmt::format(R"(%q = add %p, 3
                                    %r = add %p, 45
                                    %s = add %p, 87
                                    memcpy %r, %q, {0}
                                    memmove %q, %p, {0}
                                    %byte: i8 = load %p
                                    memset %s, %byte, {0})",
                                 count));
    expectSameMemory(fmt::format("%q = add %p, 1\nmemset %q, 0, {}", count));
  }
}

TEST(Lowering, OverlapsTheTailOfACopyUnlessItIsVolatile) {
  const auto fill = [](std::string_view statement) {
    return operationsOf(kRich64, "(%p: ptr, %q: ptr)", fmt::format("{}\nreturn", statement));
  };
  EXPECT_EQ(fill("memcpy %p, %q, 7"), "load load store store");
  EXPECT_EQ(fill("memcpy volatile %p, %q, 7"), "load load load store store store");
  EXPECT_EQ(fill("memset %p, 0, 31"), "store store");
  EXPECT_EQ(fill("memset %p, 0, 129"), "memset");
  EXPECT_EQ(fill("memmove %p, %q, %q"), "memmove");
}

TEST(Lowering, StoresExactlyTheBytesOfAnOddType) {
  for (const unsigned bits : {24, 40, 56, 72, 120}) {
    expectSameMemory(
        fmt::format("%x: i{} = load %p + 1 align 1\n%y = add %x, 1\n"
                    "store %p + 33, %y align 1",
                    bits));
  }
}

TEST(Lowering, KeepsAtomicOperations) {
  for (const char* type : {"i8", "i32", "i64"}) {
    for (const char* operation : {"xchg", "add", "sub", "and", "or", "xor"}) {
      expectSameMemory(
          fmt::format("%x: {} = load acquire %p + 16\n%old = atomic {} %p, %x\n"
                      "store release %p + 32, %old",
                      type, operation));
    }
    expectSameMemory(
        fmt::format("%x: {} = load %p\n%old = cmpxchg %p, %x, 5\n"
                    "%again = cmpxchg %p, %old, 6\nstore %p + 32, %again",
                    type));
  }
  expectSameMemory("%x: f64 = load seqcst %p + 8\nstore seqcst %p + 32, %x");
}

TEST(Lowering, CallsLibatomicForSixteenBytes) {
  EXPECT_EQ(operationsOf(kRich64, "(%p: ptr)",
                         "%x: i128 = load seqcst %p\n%y = atomic add %p, %x\n"
                         "store seqcst %p, %y\nreturn"),
            "__atomic_fetch_add_16 __atomic_load_16 __atomic_store_16 result result");
}

TEST(Lowering, CallsGenericLibatomicForMoreThanTwoWords) {
  EXPECT_EQ(operationsOf(kRich32, "(%p: ptr)", "%x: i128 = load seqcst %p\nreturn"),
            "__atomic_load");
}

TEST(Lowering, ComparesAFewBytesInlineIfOnlyEqualityMatters) {
  const auto compare = [](std::string_view callee, unsigned count, std::string_view condition) {
    return operationsOf(kRich64, "(%p: ptr, %q: ptr) -> i1",
                        fmt::format("%c = call @{}(%p, %q, {})\n%r = cmp {} %c, 0\nreturn %r",
                                    callee, count, condition));
  };
  EXPECT_EQ(compare("memcmp", 4, "ne"), "cmp load load");
  EXPECT_EQ(compare("memcmp", 4, "slt"), "cmp memcmp");
  EXPECT_EQ(compare("bcmp", 100, "eq"), "bcmp cmp");

  for (unsigned count = 0; count <= 32; ++count) {
    Lowered lowered(kRich64, fmt::format("function @f(%p: ptr, %q: ptr) -> i32 {{\n"
                                         "%c = call @bcmp(%p, %q, {})\nreturn %c\n}}",
                                         count));
    Interpreter interpreter(lowered.snippet.module);
    const uint64_t zeros = interpreter.memory().allocate(count, 1);
    for (unsigned changed = 0; changed <= count; ++changed) {
      const uint64_t other = interpreter.memory().allocate(count + 1, 1);
      interpreter.memory().store(other + changed, WideInt(8, 0x80));
      EXPECT_EQ(interpreter.runScalar(lowered.function, {zeros, other}) != 0, changed < count);
    }
  }
}

TEST(Lowering, InlinesLibmWhereTheTargetHasTheOperation) {
  const std::string floor = "%r = call readonly @floorf(%x)\nreturn %r";
  EXPECT_EQ(operationsOf(kRich64, "(%x: f32) -> f32", floor), "fround");
  EXPECT_EQ(operationsOf(kBare64, "(%x: f32) -> f32", floor), "floorf");
}

TEST(Lowering, StillCallsSqrtToSetErrno) {
  Lowered lowered(kRich64, "function @f(%x: f64) -> f64 {\n%r = call @sqrt(%x)\nreturn %r\n}");
  Interpreter withoutLibm(lowered.snippet.module);
  const auto root = [&](double x) {
    return std::bit_cast<double>(
        withoutLibm.runScalar(lowered.function, {std::bit_cast<uint64_t>(x)}));
  };
  EXPECT_EQ(root(9), 3);
  EXPECT_THROW(root(-1), Error);
}

TEST(Lowering, StopsAFunctionWhoseGuardWasOverwritten) {
  Lowered lowered(kRich64,
                  "data @__stack_chk_guard = i64 77\n"
                  "function @f(%c: i1) -> i32 stackprotector {\nbranch %c, a, b\n"
                  "a:\nreturn 1\nb:\nreturn 2\n}");
  Function& function = lowered.function;
  ASSERT_TRUE(function.locals.back().isGuard);
  Interpreter interpreter(lowered.snippet.module, kRich64.runtime());
  EXPECT_EQ(interpreter.runScalar(function, {1}), 1U);
  EXPECT_EQ(interpreter.runScalar(function, {0}), 2U);

  Builder builder(function);
  builder.insertBefore(function.blocks[kEntryBlock].last);
  builder.store(function.address(LocalId(0)), 0, builder.constant(kI8, 0), {});
  EXPECT_THROW(interpreter.runScalar(function, {1}), Error);
  EXPECT_THROW(interpreter.runScalar(function, {0}), Error);
}

TEST(Lowering, DropsWideValuesInUnreachableCode) {
  expectSameMemory(
      "jump end\ndead:\n%x: i200 = load %p\n%y = mul %x, %x\n%z: i8 = trunc %y\n"
      "store %p, %z\nend:\n%v = phi entry: i200 1, dead: %y\nstore %p, %v");
}

TEST(Lowering, KeepsTheChecksumsOfRandomPrograms) {
  // Calls are left out, since their arguments would first have to be split into pieces.
  const ProgramOptions options{
      .oddIntegers = true, .wideIntegers = true, .calls = false, .switches = false};
  const std::vector<MockTarget> targets = allMockTargets();
  for (unsigned seed = 0; seed < 60; ++seed) {
    const MockTarget& target = targets[seed % targets.size()];
    const RandomProgram program = randomProgram(seed, options);
    Snippet snippet(program.text, target.pointerBits);
    Function function = snippet.function(program.name);
    returnHalves(function);
    legalize(function, target);
    verify(function);
    ASSERT_EQ(target.findIllegal(function), "") << "seed " << seed;
    const auto halves = Interpreter(snippet.module, target.runtime()).run(function);
    ASSERT_EQ(halves[0].low() | halves[1].low() << 32, checksumOf(program)) << "seed " << seed;
  }
}

TEST(Lowering, RefusesWhatNoLibraryProvides) {
  EXPECT_THROW(operationsOf(kRich32, "(%p: ptr)", "%x: i24 = load seqcst %p\nreturn"), Error);
  EXPECT_THROW(operationsOf(kRich64, "(%p: ptr)",
                            "%x: f80 = load %p\n%y = fadd %x, %x\nstore %p, %y\nreturn"),
               Error);
}

}  // namespace
}  // namespace tenon::test
