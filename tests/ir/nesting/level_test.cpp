// Nested functions as the builder, the text form and the interpreter see them.
#include "tenon/ir/nesting/level.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/ir/nesting/scopes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/support/nested_program.h"
#include "tenon/tests/support/paths.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

using testing::HasSubstr;

constexpr std::array<Parameter, 1> kOneNumber{{{kI32}}};

TEST(Level, BuildsACounterThatOutlivesItsMaker) {
  Module module(64);
  const std::array<Parameter, 1> value{{{module.closureType()}}};
  Level maker(module, module.intern("maker"), {kOneNumber, value});
  Level next(module, module.intern("next"), {{}, kOneNumber}, &maker);
  Level main(module, module.intern("main"), {{}, kOneNumber});

  const VariableAccess count = maker.formals()[0];
  next.write(count, next.builder().binary(Opcode::Add, next.read(count), 1));
  next.builder().returnValues(std::array{next.read(count)});
  maker.builder().returnValues(std::array{maker.functionValue(next)});
  const Value counter = main.call(maker, std::array{main.builder().constant(kI32, 40)});
  main.apply(counter, next.signature(), {});
  main.builder().returnValues(std::array{main.apply(counter, next.signature(), {})});
  for (Level* level : {&next, &maker, &main}) level->finish();

  for (const Definition& definition : module.functions) verify(module.bodyOf(definition));
  EXPECT_EQ(Interpreter(module).run("main")[0].low(), 42);
  Snippet copy(printModule(module));
  EXPECT_EQ(Interpreter(copy.module).run("main")[0].low(), 42);
}

TEST(Level, RefusesWhatIsOutOfScope) {
  Module module(64);
  Level parent(module, module.intern("parent"), {kOneNumber});
  const Level child(module, module.intern("child"), {kOneNumber}, &parent);
  Level stranger(module, module.intern("stranger"), {});
  EXPECT_THROW(stranger.read(parent.formals()[0]), Error);
  EXPECT_THROW(parent.read(child.formals()[0]), Error);
  EXPECT_THROW(stranger.functionValue(child), Error);
}

TEST(NestedText, TheInterpreterRunsTheExamples) {
  for (const auto& [name, expected] :
       {std::pair{"man_or_boy", "-67\n"}, std::pair{"counters", "1 110 2 120\n"}}) {
    Module module(64);
    readTenon(SourceText::fromFile(sourcePath(fmt::format("examples/{}.tn", name))), module);
    EXPECT_EQ(interpretedOutput(module), expected);
  }
}

TEST(NestedText, RoundTrips) {
  for (uint32_t seed = 0; seed < 4; ++seed) {
    Snippet original(randomNestedProgram(seed, 2, seed % 2 != 0));
    const std::string printed = printModule(original.module);
    Snippet copy(printed);
    EXPECT_EQ(printModule(copy.module), printed);
    EXPECT_EQ(interpretedOutput(copy.module), interpretedOutput(original.module));
  }
}

TEST(NestedText, AnAssignmentWithoutOuterMakesANewVariable) {
  Snippet snippet(R"(function @f(%x: i32) -> i32 {
    function @g() {
      %x: i32 = 1
      return
    }
    call @g()
    return %x
  })");
  EXPECT_EQ(Interpreter(snippet.module).runScalar(snippet.function("f"), {5}), 5);
}

TEST(NestedText, MistakesAreLocated) {
  const auto inChild = [](const std::string& statements, const std::string& after = "") {
    return readingError("function @f(%x: i32) {\nfunction @g(%p: i32) {\n" + statements +
                        "\nreturn\n}\nreturn\n}\n" + after);
  };
  EXPECT_THAT(inChild("outer %y"), HasSubstr(":3:7: error: no function around this one has"));
  EXPECT_THAT(inChild("outer %x\n%x: i64 = 1"), HasSubstr(":4:1: error: '%x' has type i32"));
  EXPECT_THAT(inChild("%a = @g"), HasSubstr(":3:6: error: '@g' is nested, so it has no address"));
  EXPECT_THAT(inChild("call closure @g(1)"),
              HasSubstr(":3:14: error: '@g' is not a function value"));
  EXPECT_THAT(inChild("call closure %x()"), HasSubstr("a function value must be i64"));
  EXPECT_THAT(inChild("function @h(...) { return }"), HasSubstr("cannot be variadic"));
  EXPECT_THAT(inChild("function @h(%x: i32) {\nouter %x\nreturn\n}"),
              HasSubstr(":3:13: error: '%x' is both a parameter and 'outer'"));
  EXPECT_THAT(inChild("%y = %x", "function @h() { call @g(1)\nreturn }"),
              HasSubstr(":8:22: error: '@g' can be used only inside '@f'"));
  EXPECT_THAT(readingError("function @f(%x: i32) { outer %x\nreturn }"),
              HasSubstr("'outer' belongs in a nested function"));
}

TEST(NestedText, DepthIsLimited) {
  const auto nested = [](unsigned depth) {
    std::string text;
    for (unsigned i = 0; i <= depth; ++i) text += fmt::format("function @f{}() {{\n", i);
    for (unsigned i = 0; i <= depth; ++i) text += "return\n}\n";
    return text;
  };
  EXPECT_EQ(readingError(nested(kMaxNestingDepth)), "");
  EXPECT_THAT(readingError(nested(20'000)),
              HasSubstr(":257:1: error: functions may nest only 255"));
}

}  // namespace
}  // namespace tenon::test
