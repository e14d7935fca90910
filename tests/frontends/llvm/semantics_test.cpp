// What LLVM's instructions and intrinsics compute, checked with the IR interpreter.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/tests/frontends/llvm/llvm_snippet.h"

namespace tenon::test {
namespace {

constexpr uint64_t kA = 0x8877665544332211;
constexpr uint64_t kB = 3;

/// The body of `i64 @f(i64 %a, i64 %b)` up to the definition of `%r`, and `%r` for kA and kB.
struct Computation {
  const char* name;
  const char* body;
  uint64_t expected;
};

constexpr const char* kGlobals = R"(
%pair = type { i8, %inner, [3 x i16] }
%inner = type <{ i8, i32 }>
@table = constant [2 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @seven to i64), i64 ptrtoint (ptr @table to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @nine to i64), i64 ptrtoint (ptr @table to i64)) to i32)]
@seven = constant i64 7
@nine = constant i64 9
@local = thread_local global i64 11
define <3 x i32> @turn(<3 x i32> %v) {
  %w = shufflevector <3 x i32> %v, <3 x i32> poison, <3 x i32> <i32 2, i32 0, i32 1>
  ret <3 x i32> %w
}
define { i64, <2 x i8> } @swap([2 x i64] %p) {
  %x = extractvalue [2 x i64] %p, 1
  %s = insertvalue { i64, <2 x i8> } { i64 0, <2 x i8> <i8 1, i8 2> }, i64 %x, 0
  ret { i64, <2 x i8> } %s
}
)";

constexpr Computation kComputations[] = {
    {"unnamed values take the next numbers", "add i64 %b, 1\n mul i64 %1, 5\n %r = add i64 %2, 0",
     20},
    {"a use may come before its definition",
     "br label %d\n u: %r = add i64 %x, 1\n br label %e\n d: %x = mul i64 %b, 2\n br label %u\n e:",
     7},
    {"fields follow the layout", R"(%p = inttoptr i64 %b to ptr
      %q = getelementptr %pair, ptr %p, i64 %b, i32 2, i8 -1
      %r = ptrtoint ptr %q to i64)",
     3 + 3 * 12 + 6 - 2},
    {"typed pointers are pointers", R"(%p = alloca i64
      store i64 %a, i64* %p
      %q = bitcast i64* %p to [4 x i16]*
      %e = getelementptr inbounds [4 x i16], [4 x i16]* %q, i64 0, i64 %b
      %v = load i16, i16* %e
      %r = zext i16 %v to i64)",
     0x8877},
    {"a phi takes one input from two edges", R"(br label %s
      s: switch i64 %b, label %o [ i64 3, label %e
                                   i64 4, label %e ]
      o: br label %e
      e: %r = phi i64 [ 5, %s ], [ 5, %s ], [ %a, %o ])",
     5},
    {"a phi's constant expression is computed in its predecessor", R"(br label %e
      e: %p = phi ptr [ getelementptr (i8, ptr @local, i64 0), %0 ]
      %r = load i64, ptr %p)",
     11},
    {"a wide switch compares every bit", R"(%z = zext i64 %b to i128
      %w = shl i128 %z, 64
      switch i128 %w, label %x [ i128 0, label %x
                                 i128 55340232221128654848, label %y ]
      x: unreachable
      y: %r = add i64 %b, 0)",
     3},
    {"a wide literal may be negative",
     "%z = zext i64 %b to i72\n %s = add i72 %z, -4\n %h = lshr i72 %s, 64\n %r = trunc i72 %h to "
     "i64",
     255},
    {"a dead resume is allowed", "br label %e\n resume { ptr, i32 } poison\n e: %r = add i64 %b, 0",
     3},
    {"freeze pins poison", "%x = freeze i64 poison\n %r = or i64 %x, %b", 3},
    {"a relative table is read", R"(%p = call ptr @llvm.load.relative.i64(ptr @table, i64 4)
      %r = load i64, ptr %p)",
     9},
    {"a variable index chooses a lane", R"(%v = bitcast i64 %a to <8 x i8>
      %w = insertelement <8 x i8> %v, i8 0, i64 %b
      %e = extractelement <8 x i8> %v, i64 %b
      %x = insertelement <8 x i8> %w, i8 %e, i32 0
      %r = bitcast <8 x i8> %x to i64)",
     0x8877665500332244},
    {"a mask packs into bits, in memory too", R"(%v = bitcast i64 %a to <8 x i8>
      %m = icmp ugt <8 x i8> %v, splat (i8 80)
      %p = alloca i8
      store <8 x i1> %m, ptr %p
      %l = load <8 x i1>, ptr %p
      %i = bitcast <8 x i1> %l to i8
      %r = zext i8 %i to i64)",
     0xF0},
    {"an undefined lane spares its neighbours", R"(%t = trunc i64 %b to i32
      %v = insertelement <2 x i32> poison, i32 %t, i64 0
      %i = bitcast <2 x i32> %v to i64
      %r = and i64 %i, 255)",
     3},
    {"the first set lane is found", R"(%v = bitcast i64 %a to <8 x i8>
      %m = icmp ugt <8 x i8> %v, splat (i8 60)
      %r = call i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1> %m, i1 false))",
     3},
    {"lanes reduce", R"(%v = bitcast i64 %a to <4 x i16>
      %w = call <4 x i16> @llvm.abs.v4i16(<4 x i16> %v, i1 false)
      %m = call i16 @llvm.vector.reduce.smax.v4i16(<4 x i16> %w)
      %r = zext i16 %m to i64)",
     0x7789},
    {"a vector survives a call", R"(%t = trunc i64 %b to i32
      %v = insertelement <3 x i32> <i32 1, i32 2, i32 0>, i32 %t, i32 2
      %w = call <3 x i32> @turn(<3 x i32> %v)
      %i = bitcast <3 x i32> %w to i96
      %r = trunc i96 %i to i64)",
     0x100000003},
    {"aggregates survive a call and a phi", R"(%p = insertvalue [2 x i64] zeroinitializer, i64 %b, 1
      %s = call { i64, <2 x i8> } @swap([2 x i64] %p)
      br label %e
      e: %t = phi { i64, <2 x i8> } [ %s, %0 ]
      %x = extractvalue { i64, <2 x i8> } %t, 0
      %v = extractvalue { i64, <2 x i8> } %t, 1
      %y = bitcast <2 x i8> %v to i16
      %z = zext i16 %y to i64
      %r = add i64 %x, %z)",
     0x204},
    {"an atomic loop ends the block that a phi names", R"(%p = alloca i64
      store i64 6, ptr %p
      %o = atomicrmw nand ptr %p, i64 %b seq_cst
      br label %e
      e: %x = phi i64 [ %o, %0 ]
      %n = load atomic i64, ptr %p acquire, align 8
      %r = add i64 %x, %n)",
     6 + ~2ULL},
    {"cmpxchg reports failure", R"(%p = alloca i64
      store i64 6, ptr %p
      %c = cmpxchg weak ptr %p, i64 %b, i64 1 release acquire
      %o = extractvalue { i64, i1 } %c, 0
      %k = extractvalue { i64, i1 } %c, 1
      %r = select i1 %k, i64 0, i64 %o)",
     6},
    {"a computed goto reaches its label", R"(%c = icmp eq i64 %b, 3
      %p = select i1 %c, ptr blockaddress(@f, %"the end"), ptr blockaddress(@f, %x)
      indirectbr ptr %p, [label %x, label %"the end", label %x]
      x: unreachable
      "the end": %r = add i64 %b, 1)",
     4},
    {"empty assembly passes tied operands through",
     R"(%s = call { i64, i64 } asm "", "=*m,=r,=r,2,1,~{cc}"(ptr elementtype(i64) @seven, i64 %a, i64 %b)
      %r = extractvalue { i64, i64 } %s, 0)",
     3},
    {"empty asm goto falls through", R"(callbr void asm sideeffect "", "!i"() #0
              to label %e [label %x]
      x: br label %e
      e: %r = phi i64 [ 1, %0 ], [ 2, %x ])",
     1},
    {"strict arithmetic computes as plain does", R"(%x = uitofp i64 %b to double
      %y = call double @llvm.experimental.constrained.fmul.f64(double %x, double 2.5, metadata !"round.dynamic", metadata !"fpexcept.strict")
      %c = call i1 @llvm.experimental.constrained.fcmp.f64(double %y, double 7.5, metadata !"oeq", metadata !"fpexcept.strict")
      %r = zext i1 %c to i64)",
     1},
};

TEST(LlvmInstructions, ComputeWhatLlvmSpecifies) {
  for (const std::string& triple : {kX86, kAArch64}) {
    for (const auto& [name, body, expected] : kComputations) {
      SCOPED_TRACE(triple + name);
      LlvmSnippet snippet{triple + kGlobals + "define i64 @f(i64 %a, i64 %b) {\n" + body +
                          "\n ret i64 %r\n}"};
      EXPECT_EQ(Interpreter(snippet.module).runScalar(snippet.function(), {kA, kB}), expected);
    }
  }
}

__extension__ using Int128 = __int128;

/// Checks `%r`, an integer of `resultBits`, for each pair of edge values. In `body` a `T` is the
/// type of the operands `%a` and `%b`.
template <class Reference>
void checkOnIntegers(unsigned bits, std::string body, unsigned resultBits, Reference reference) {
  const std::string type = "i" + std::to_string(bits);
  const std::string result = "i" + std::to_string(resultBits);
  for (size_t at = 0; (at = body.find('T', at)) != body.npos;) body.replace(at, 1, type);
  SCOPED_TRACE(body);
  LlvmSnippet snippet{"define " + result + " @f(" + type + " %a, " + type + " %b) {\n" + body +
                      "\n ret " + result + " %r\n}"};
  const Function function = snippet.function();
  Interpreter interpreter(snippet.module);
  const uint64_t top = 1ULL << (bits - 1);
  const uint64_t edges[] = {
      0, 1, 2, 5, 1ULL << bits / 2, top - 1, top, top + 1, lowMask(bits) - 1, lowMask(bits)};
  for (const uint64_t a : edges) {
    for (const uint64_t b : edges) {
      ASSERT_EQ(interpreter.runScalar(function, {a, b}),
                static_cast<uint64_t>(reference(a, b)) & lowMask(resultBits))
          << a << ", " << b;
    }
  }
}

TEST(LlvmIntrinsics, MatchExactIntegerArithmetic) {
  for (const unsigned bits : {8, 13, 32, 64}) {
    for (const bool isSigned : {false, true}) {
      const auto number = [&](uint64_t x) { return isSigned ? Int128{signExtend(x, bits)} : x; };
      const Int128 least = isSigned ? number(1ULL << (bits - 1)) : 0;
      const Int128 most = lowMask(bits - isSigned);
      const auto call = [&](const std::string& result, const std::string& name) {
        return fmt::format("call {} @llvm.{}{}.T(T %a, T %b)", result, isSigned ? "s" : "u", name);
      };
      for (const std::string name : {"add", "sub", "mul"}) {
        // Even a product that overflows 128 bits is still out of range once it has wrapped.
        const auto exact = [&](uint64_t a, uint64_t b) {
          Int128 product = 0;
          __builtin_mul_overflow(number(a), number(b), &product);
          return name == "add"   ? number(a) + number(b)
                 : name == "sub" ? number(a) - number(b)
                                 : product;
        };
        const std::string pair = "%p = " + call("{ T, i1 }", name + ".with.overflow") +
                                 "\n %r = extractvalue { T, i1 } %p, ";
        checkOnIntegers(bits, pair + "0", bits, exact);
        checkOnIntegers(bits, pair + "1", 1,
                        [&](auto a, auto b) { return exact(a, b) < least || exact(a, b) > most; });
        if (name == "mul") continue;
        checkOnIntegers(bits, "%r = " + call("T", name + ".sat"), bits,
                        [&](auto a, auto b) { return std::clamp(exact(a, b), least, most); });
      }
      checkOnIntegers(bits, "%r = " + call("T", "min"), bits,
                      [&](auto a, auto b) { return std::min(number(a), number(b)); });
      checkOnIntegers(bits, "%r = " + call("T", "max"), bits,
                      [&](auto a, auto b) { return std::max(number(a), number(b)); });
      checkOnIntegers(bits, "%r = " + call("i8", "cmp"), 8, [&](auto a, auto b) {
        return (number(a) > number(b)) - (number(a) < number(b));
      });
    }
  }
}

TEST(LlvmIntrinsics, FunnelShiftsTakeTheirAmountModuloTheWidth) {
  for (const unsigned bits : {8, 13, 64}) {
    const auto joined = [&](uint64_t high, uint64_t low) { return Int128{high} << bits | low; };
    checkOnIntegers(bits, "%r = call T @llvm.fshl.T(T %a, T 77, T %b)", bits,
                    [&](auto a, auto b) { return joined(a, 77) >> (bits - b % bits); });
    checkOnIntegers(bits, "%r = call T @llvm.fshr.T(T 77, T %a, T %b)", bits,
                    [&](auto a, auto b) { return joined(77, a) >> b % bits; });
    checkOnIntegers(bits, "%r = call T @llvm.fshl.T(T %a, T %a, T %b)", bits,
                    [&](auto a, auto b) { return joined(a, a) >> (bits - b % bits); });
    checkOnIntegers(bits, "%r = call T @llvm.fshl.T(T %a, T %b, T 67)", bits,
                    [&](auto a, auto b) { return joined(a, b) >> (bits - 67 % bits); });
  }
}

using Limits = std::numeric_limits<double>;

uint64_t runOnDoubles(const std::string& result, const std::string& call, double a, double b = 0) {
  LlvmSnippet snippet{"define " + result + " @f(double %a, double %b) {\n %r = call " + result +
                      " " + call + "\n ret " + result + " %r\n}"};
  return Interpreter(snippet.module)
      .runScalar(snippet.function(), {std::bit_cast<uint64_t>(a), std::bit_cast<uint64_t>(b)});
}

TEST(LlvmIntrinsics, ClassifyFloats) {
  // In the order of the bits of the test.
  const double classes[] = {Limits::signaling_NaN(),
                            -Limits::quiet_NaN(),
                            -Limits::infinity(),
                            -Limits::min(),
                            -Limits::denorm_min(),
                            -0.0,
                            0.0,
                            Limits::min() / 2,
                            Limits::max(),
                            Limits::infinity()};
  for (unsigned test = 1; test < 1024; test += 19) {
    const std::string call = "@llvm.is.fpclass.f64(double %a, i32 " + std::to_string(test) + ")";
    for (unsigned bit = 0; bit < std::size(classes); ++bit) {
      ASSERT_EQ(runOnDoubles("i1", call, classes[bit]), test >> bit & 1) << call << ' ' << bit;
    }
  }
}

TEST(LlvmIntrinsics, HandleTheEdgesOfFloats) {
  const auto binary = [](const std::string& name, double a, double b) {
    return std::bit_cast<double>(
        runOnDoubles("double", "@llvm." + name + ".f64(double %a, double %b)", a, b));
  };
  EXPECT_EQ(binary("copysign", 2, -0.0), -2);
  EXPECT_TRUE(std::signbit(binary("minimum", 0.0, -0.0)));
  EXPECT_FALSE(std::signbit(binary("maximum", -0.0, 0.0)));
  EXPECT_TRUE(std::isnan(binary("maximum", NAN, 1)));
  EXPECT_EQ(binary("minimumnum", NAN, 1), 1);
  EXPECT_EQ(binary("minimumnum", 1, NAN), 1);
  for (const double a : {-1e9, -128.5, -3.9, 127.9, 128.0, 255.5, 256.0, Limits::quiet_NaN()}) {
    const auto clamped = [&](double least, double most) {
      return static_cast<uint8_t>(std::isnan(a) ? 0 : static_cast<int>(std::clamp(a, least, most)));
    };
    EXPECT_EQ(runOnDoubles("i8", "@llvm.fptosi.sat.i8.f64(double %a)", a), clamped(-128, 127));
    EXPECT_EQ(runOnDoubles("i8", "@llvm.fptoui.sat.i8.f64(double %a)", a), clamped(0, 255));
  }
}

TEST(LlvmIntrinsics, ALibmThatIsWrittenWithThemDoesNotCallItself) {
  LlvmSnippet snippet{R"(
    define double @fmax(double %a, double %b) {
      %r = call double @llvm.maxnum.f64(double %a, double %b)
      ret double %r
    }
    define double @nearbyint(double %a) {
      %r = call double @llvm.nearbyint.f64(double %a)
      ret double %r
    }
    define i64 @lround(double %a) {
      %r = call i64 @llvm.lround.i64.f64(double %a)
      ret i64 %r
    }
    define i64 @llrint(double %a) {
      %r = call i64 @llvm.llrint.i64.f64(double %a)
      ret i64 %r
    })"};
  const auto bits = [](double number) { return std::bit_cast<uint64_t>(number); };
  Interpreter interpreter(snippet.module);
  EXPECT_EQ(interpreter.runScalar(snippet.function("fmax"), {bits(1), bits(2)}), bits(2));
  EXPECT_EQ(interpreter.runScalar(snippet.function("fmax"), {bits(1), bits(Limits::quiet_NaN())}),
            bits(1));
  EXPECT_EQ(interpreter.runScalar(snippet.function("nearbyint"), {bits(2.5)}), bits(2));
  EXPECT_EQ(interpreter.runScalar(snippet.function("lround"), {bits(2.5)}), 3U);
  EXPECT_EQ(interpreter.runScalar(snippet.function("llrint"), {bits(2.5)}), 2U);
}

TEST(LlvmVaArg, MovesFromSavedRegistersToTheStack) {
  // Each list has one general register left, which holds 1; the stack holds 2 and 3.
  const std::string lists[] = {
      kX86 + "@list = global { i32, i32, ptr, ptr } { i32 40, i32 176, ptr @stack, ptr @saved }",
      kAArch64 +
          "@list = global { ptr, ptr, ptr, i32, i32 } { ptr @stack, ptr getelementptr (i8, ptr "
          "@saved, i64 48), ptr null, i32 -8, i32 0 }"};
  for (const std::string& list : lists) {
    LlvmSnippet snippet{list + R"(
      @saved = global [6 x i64] [i64 0, i64 0, i64 0, i64 0, i64 0, i64 1]
      @stack = global [2 x i64] [i64 2, i64 3]
      define i32 @f() {
        %r = va_arg ptr @list, i32
        ret i32 %r
      })"};
    Interpreter interpreter(snippet.module);
    for (const uint64_t next : {1, 2, 3})
      EXPECT_EQ(interpreter.runScalar(snippet.function()), next);
  }
}

}  // namespace
}  // namespace tenon::test
