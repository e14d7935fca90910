// Splits a caller and its callee, and checks in the interpreter that values survive the trip.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "tenon/frames/placement.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/frames/model_conventions.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

constexpr unsigned kBytes = 256;
constexpr std::string_view kStructs = R"(
struct Rgb { i8, i8, i8 }
struct Odd { [11 x i8] }
struct Mixed { f64, i32 }
struct Floats { f32, f32, f32 }
struct Halves { f16, f16, f16 }
struct Quads { f128, f128 }
struct Big { [45 x i8] }
)";

class OneConvention final : public ConventionSource {
 public:
  explicit OneConvention(const Convention& convention) : convention_(convention) {}
  const Convention& ofFunction(const Function&) const override { return convention_; }
  Callee ofCall(const Function&, Value) const override { return {convention_}; }

 private:
  const Convention& convention_;
};

/// Checks that each call has the pieces of its placement. The interpreter has no argument area, so
/// a local takes that part, and each StackBlock is passed by its address.
void simulateArgumentArea(Function& function, const Convention& convention) {
  const LocalId area = function.locals.add({kBytes, 16});
  Placement placement;
  for (const Value value : function.instructions.ids()) {
    if (!function[value].block) continue;
    if (function[value].is(Opcode::OutgoingAddress)) {
      function.replace(value, function.address(area, function[value].immediate));
    } else if (function[value].is(Opcode::Call)) {
      place(function.signatureOf(value), convention, *function.module, placement);
      ASSERT_EQ(function.operands(value).size(), 1 + placement.arguments.size());
      for (size_t i = 0; i < placement.arguments.size(); ++i) {
        const Piece& piece = placement.arguments[i];
        EXPECT_EQ(function.typeOf(function.operands(value)[1 + i]), piece.type);
        if (piece.place != Piece::Place::StackBlock) continue;
        function.operands(value)[1 + i] = function.address(area, int32_t(piece.stackOffset));
      }
    }
  }
  function.resolveAliases();
}

Function split(Snippet& snippet, std::string_view name, const Convention& convention) {
  Function function = snippet.function(name);
  splitIntoPieces(function, OneConvention(convention));
  verify(function);
  return function;
}

/// `text` defines `@callee` and `@caller(%p: ptr)`, which must do the same to the bytes at %p.
void expectSameMemory(const std::string& text) {
  for (const Convention& convention :
       {systemVModel(), aapcs64Model(), aapcs32Model(), lp64dModel()}) {
    Snippet snippet(std::string(kStructs) + text, 8 * convention.wordBytes);
    Interpreter interpreter(snippet.module);
    const auto run = [&] {
      const uint64_t buffer = interpreter.memory().allocate(kBytes, 16);
      const auto bytes = interpreter.memory().write(buffer, kBytes);
      for (unsigned i = 0; i < kBytes; ++i) bytes[i] = 37 * i + 129;
      interpreter.run("caller", {WideInt(8 * convention.wordBytes, buffer)});
      return std::vector(bytes.begin(), bytes.end());
    };
    const auto expected = run();
    std::string printed;
    for (const Definition& definition : snippet.module.functions) {
      Function function =
          split(snippet, snippet.module.symbols[definition.symbol].name, convention);
      printed += printFunction(function);
      simulateArgumentArea(function, convention);
      interpreter.substitute(std::move(function));
    }
    ASSERT_EQ(run(), expected) << convention.name << '\n' << printed;
  }
}

/// Calls `check` with parameters and arguments that use up more and more registers.
void withEachCrowding(auto check) {
  std::string parameters;
  std::string arguments;
  for (int i = 0; i <= 8; ++i) {
    check(parameters, arguments);
    parameters += "i32, f64, ";
    arguments += "1, 2.0, ";
  }
}

TEST(SplitIntoPieces, CarriesScalarsOfEveryType) {
  for (const char* type : {"i1", "i9 signext", "i24", "i40", "i64", "i65 signext", "i128", "i200",
                           "f16", "f32", "f64", "f128"}) {
    const std::string_view bare =
        std::string_view(type).substr(0, std::string_view(type).find(' '));
    for (const char* convention : {"", "softfloat"}) {
      withEachCrowding([&](const std::string& parameters, const std::string& arguments) {
        expectSameMemory(fmt::format(R"(function @callee({2}%x: {0}) -> {0} {4} {{
                                          return %x
                                        }}
                                        function @caller(%p: ptr) {{
                                          %x: {1} = load %p
                                          %y = call @callee({3}%x)
                                          store %p + 64, %y
                                          return
                                        }})",
                                     type, bare, parameters, arguments, convention));
      });
    }
  }
}

TEST(SplitIntoPieces, GivesTheCalleeItsOwnCopyOfAStruct) {
  for (const char* type : {"Rgb", "Odd", "Floats", "Halves", "Quads", "Big"}) {
    withEachCrowding([&](const std::string& parameters, const std::string& arguments) {
      expectSameMemory(fmt::format(R"(function @callee({1}%x: {0}) -> {0} {{
                                        store %x + 1, i8 7
                                        return %x
                                      }}
                                      function @caller(%p: ptr) {{
                                        %y = call @callee({2}%p)
                                        %q = add %p, 64
                                        memcpy %q, %y, sizeof({0})
                                        return
                                      }})",
                                   type, parameters, arguments));
    });
  }
}

TEST(SplitIntoPieces, JoinsACopyThatStraddlesRegistersAndTheStack) {
  withEachCrowding([](const std::string& parameters, const std::string& arguments) {
    expectSameMemory(
        fmt::format(R"(function @callee(%to: ptr sret, {}%x: ptr copy size 22 align 2) {{
                                      memcpy %to, %x, 22
                                      store %x, i8 0
                                      return
                                    }}
                                    function @caller(%p: ptr) {{
                                      %q = add %p, 64
                                      call @callee(%q, {}%p)
                                      return
                                    }})",
                    parameters, arguments));
  });
}

TEST(SplitIntoPieces, ReturnsManyResultsThroughMemory) {
  expectSameMemory(R"(function @callee(%x: i200, %s: Mixed) -> (i8, i200, Mixed, i200, i200) {
                        %y = add %x, 1
                        return 3, %x, %s, %y, 9
                      }
                      function @caller(%p: ptr) {
                        %x: i200 = load %p
                        %a, %b, %c, %d = call @callee(%x, %p)
                        store %p + 32, %a
                        store %p + 64, %b
                        store %p + 96, %d
                        %q = add %p, 128
                        memcpy %q, %c, 12
                        return
                      })");
}

TEST(SplitIntoPieces, LeavesNothingBetweenATailCallAndItsReturn) {
  for (const std::string_view type : {"i1", "i128", "Floats", "Big"}) {
    const bool isStruct = type[0] != 'i';
    const std::string text =
        fmt::format(R"(function @callee(%p: ptr) -> {0} {{
                                              {1}
                                              return %x
                                            }}
                                            function @middle(%p: ptr) -> {0} {{
                                              tailcall @callee(%p)
                                            }}
                                            function @caller(%p: ptr) {{
                                              %y = call @middle(%p)
                                              {2}
                                              return
                                            }})",
                    type, isStruct ? "%x = add %p, 64" : fmt::format("%x: {} = load %p", type),
                    isStruct ? "memcpy %p, %y, 12" : "store %p + 64, %y");
    expectSameMemory(text);
    Snippet snippet(std::string(kStructs) + text);
    const Function middle = split(snippet, "middle", systemVModel());
    const Instruction& beforeReturn = middle[middle[middle.blocks[kEntryBlock].last].previous];
    EXPECT_TRUE(beforeReturn.is(Opcode::Call) || beforeReturn.is(Opcode::Result)) << type;
  }
}

TEST(SplitIntoPieces, RefusesAGuaranteedTailCallThatNeedsTheCallersFrame) {
  Snippet snippet(std::string(kStructs) +
                  "declare @g(Big)\nfunction @f(%p: ptr) {\ntailcall @g(%p)\n}");
  EXPECT_THROW(split(snippet, "f", aapcs64Model()), Error);
}

TEST(SplitIntoPieces, CopiesALargeArgumentBeforeAnyOtherIsInPlace) {
  Snippet snippet(
      "declare @g(i32, ptr copy size 200 align 8, i32)\n"
      "function @f(%p: ptr) {\ncall maytail @g(1, %p, 2)\nreturn\n}");
  const Function function = split(snippet, "f", systemVModel());
  const Instruction& call = function[function[function.blocks[kEntryBlock].last].previous];
  const Instruction& copy = function[call.previous];
  ASSERT_TRUE(copy.is(Opcode::MemCopy));
  EXPECT_TRUE(function[copy.operands[0]].is(Opcode::OutgoingAddress));
}

}  // namespace
}  // namespace tenon::test
