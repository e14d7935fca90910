// Checks on seeded random functions that no pass changes what the interpreter computes.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>

#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/interpreter/interpreter.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/verifier.h"
#include "tenon/tests/ir/passes/count_uses.h"
#include "tenon/tests/ir/passes/model_targets.h"
#include "tenon/tests/support/random_program.h"
#include "tenon/tests/support/snippet.h"

namespace tenon {
namespace {

/// Runs every pass, and calls `check` with the name of each.
template <class Check>
void optimize(Function& function, const Capabilities& target, Check check) {
  const auto after = [&](const char* pass) {
    verify(function);
    check(pass);
  };
  takeNotes(function);
  promoteLocals(function);
  after("promoteLocals");
  lowerSwitches(function);
  after("lowerSwitches");
  mergeIndirectJumps(function);
  after("mergeIndirectJumps");
  EXPECT_TRUE(areNotesRight(function));
  const ControlFlow flow(function, tidyControlFlow(function));
  after("tidyControlFlow");
  const FlowGraph fresh(function);
  ASSERT_TRUE(std::ranges::equal(flow.graph.order(), fresh.order()));
  for (const BlockId block : flow.graph.order()) {
    ASSERT_TRUE(std::ranges::equal(flow.graph.predecessors(block), fresh.predecessors(block)));
    ASSERT_TRUE(flow.frequencies[block] > 0 && std::isfinite(flow.frequencies[block]));
  }
  numberValues(function, flow);
  after("numberValues");
  UseCounts uses = removeDeadCode(function);
  after("removeDeadCode");
  combineInstructions(function, target, uses);
  after("combineInstructions");
  optimizeLoops(function, flow, target, uses);
  after("optimizeLoops");
  EXPECT_TRUE(std::ranges::equal(uses, countUses(function)));
  sinkValues(function, flow, target, uses);
  after("sinkValues");
  EXPECT_TRUE(std::ranges::equal(uses, countUses(function)));
}

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  int below(size_t bound) { return static_cast<int>(engine_() % bound); }
  int between(int low, int high) { return low + below(high - low + 1); }
  template <class T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// Often at an edge of the type's range.
  int64_t number(unsigned bits) {
    const uint64_t power = 1ULL << below(bits);
    const auto small = static_cast<uint64_t>(between(-2, 2));
    return signExtend(oneOf<uint64_t>({small, small, power, power - 1, -power, engine_(),
                                       (1ULL << (bits - 1)) + small}),
                      bits);
  }
  const char* condition() {
    return oneOf({"eq", "ne", "slt", "sge", "sgt", "sle", "ult", "uge", "ugt", "ule"});
  }
  const Capabilities& target() {
    return *oneOf({&test::kBaseOnly, &test::kIndexOrOffset, &test::kIndexAndOffset});
  }

 private:
  std::mt19937_64 engine_;
};

using Inputs = std::vector<std::pair<uint64_t, uint64_t>>;

/// `text` ends in a function of two integers.
void expectSameResults(const std::string& text, const Inputs& inputs, Dice& dice) {
  SCOPED_TRACE(text);
  test::Snippet snippet(text, dice.oneOf({32, 64}));
  Function function = snippet.function();
  const auto results = [&] {
    Interpreter interpreter(snippet.module);
    std::vector<uint64_t> all;
    for (const auto& [x, y] : inputs) all.push_back(interpreter.runScalar(function, {x, y}));
    return all;
  };
  const std::vector<uint64_t> expected = results();
  optimize(function, dice.target(), [&](const char* pass) {
    ASSERT_EQ(results(), expected) << "after " << pass << ":\n" << printFunction(function);
  });
}

Inputs someInputs(Dice& dice, int count) {
  Inputs inputs;
  for (int i = 0; i < count; ++i) inputs.emplace_back(dice.number(64), dice.number(8));
  return inputs;
}

template <class Test>
void forEachSeed(uint64_t count, Test test) {
  for (uint64_t seed = 1; seed <= count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Dice dice(seed);
    test(dice, seed);
  }
}

/// Writes a tree of integer operations, in which values and constants recur.
class ExpressionWriter {
 public:
  explicit ExpressionWriter(Dice& dice) : dice_(dice) {}

  std::string function() {
    const std::string result = convert(64, 5);
    return fmt::format("function @f(%x: i64, %y: i64) -> i64 {{\n{}return {}\n}}", body_, result);
  }

 private:
  std::string define(unsigned bits, const std::string& operation) {
    const std::string name = fmt::format("%v{}", values_.size());
    body_ += fmt::format("{}: i{} = {}\n", name, bits, operation);
    values_.emplace_back(bits, name);
    return name;
  }
  std::string constant(unsigned bits) {
    return bits == 1 ? dice_.oneOf({"true", "false"}) : fmt::format("{}", dice_.number(bits));
  }
  unsigned anyWidth() { return dice_.oneOf({1, 1, 8, 8, 13, 32, 64}); }
  std::string convert(unsigned bits, int depth) {
    const unsigned from = anyWidth();
    std::string operand = value(from, depth);
    if (from == bits) return operand;
    return define(
        bits, fmt::format("{} {}", from > bits ? "trunc" : dice_.oneOf({"zext", "sext"}), operand));
  }
  std::string leaf(unsigned bits) {
    for (int i = 0; i < 3 && !values_.empty(); ++i) {
      const auto& [width, name] = values_[dice_.below(values_.size())];
      if (width == bits) return name;
    }
    if (dice_.below(4) == 0) return define(bits, fmt::format("or {0}, {0}", constant(bits)));
    const std::string input = dice_.oneOf({"%x", "%y"});
    return bits == 64 ? input : define(bits, "trunc " + input);
  }
  std::string operand(unsigned bits, int depth) {
    return dice_.below(3) == 0 ? value(bits, depth) : constant(bits);
  }
  std::string pair(unsigned bits, int depth) {
    const std::string first = value(bits, depth);
    const std::string second = operand(bits, depth);
    return dice_.below(4) == 0 ? second + ", " + first : first + ", " + second;
  }

  std::string value(unsigned bits, int depth) {
    if (depth-- == 0) return leaf(bits);
    const int kind = dice_.below(9);
    if (kind < 2) return convert(bits, depth);
    if (kind < 6 && bits == 1) {
      const std::string operands = pair(anyWidth(), depth);
      return define(1, fmt::format("cmp {} {}", dice_.condition(), operands));
    }
    if (kind == 8) {
      const std::string condition = value(1, depth);
      const std::string first = operand(bits, depth);
      return define(bits, fmt::format("select {}, {}, {}", condition, first, operand(bits, depth)));
    }
    if (kind == 2 || kind == 3) {
      const std::string left = value(bits, depth);
      const char* opcode =
          dice_.oneOf({"shl", "lshr", "ashr", "rotr", "udiv", "urem", "sdiv", "srem"});
      const int right = dice_.between(1, static_cast<int>(bits) - 1);
      return define(bits, fmt::format("{} {}, {}", opcode, left, right));
    }
    const std::string operands = pair(bits, depth);
    const char* opcode = dice_.oneOf({"add", "add", "sub", "sub", "mul", "and", "or", "xor"});
    return define(bits, fmt::format("{} {}", opcode, operands));
  }

  Dice& dice_;
  std::string body_;
  std::vector<std::pair<unsigned, std::string>> values_;
};

/// A Switch whose cases come in clumps, and the inputs that lie on and beside them.
std::string randomSwitch(Dice& dice, Inputs& inputs) {
  const unsigned bits = dice.oneOf({2, 8, 32, 63});
  const int targets = dice.oneOf({1, 2, 3, 9});
  const bool isExhaustive = dice.below(4) == 0;
  std::set<int64_t> cases;
  for (int clump = dice.between(1, 6); clump > 0; --clump) {
    uint64_t next = dice.number(bits);
    for (int i = dice.oneOf({1, 2, 5, 20}); i > 0; --i, next += dice.oneOf({1, 1, 1, 2, 7})) {
      cases.insert(signExtend(next, bits));
    }
  }
  const bool isWeighted = dice.below(2) == 0;
  const auto weight = [&] {
    return isWeighted ? fmt::format(" weight {}", 1U << dice.below(32)) : "";
  };
  std::string text =
      fmt::format("function @f(%x: i64, %y: i64) -> i64 {{\nstart:\n%v: i{} = trunc %x\n", bits);
  text += "switch %v, other" + weight();
  bool joinsDirectly = false;
  for (const int64_t number : cases) {
    const int target = dice.below(targets);
    joinsDirectly |= target == 0;
    text += fmt::format(", {}: {}{}", number, target == 0 ? "join" : fmt::format("t{}", target),
                        weight());
    for (const int near : {0, -1, 1}) inputs.emplace_back(number + (isExhaustive ? 0 : near), 77);
  }
  std::string phi = joinsDirectly ? "start: %y, " : "";
  for (int target = 1; target < targets; ++target) {
    text += fmt::format("\nt{}:\njump join", target);
    phi += fmt::format("t{0}: {0}, ", target);
  }
  text += isExhaustive ? "\nother:\nunreachable\nspare:\njump join" : "\nother:\njump join";
  return text + fmt::format("\njoin:\n%r: i64 = phi {}{}: 99\nreturn %r\n}}", phi,
                            isExhaustive ? "spare" : "other");
}

/// One access to @memory at an address that is linear in `%i`, or a use of such a value.
std::string randomLinearUse(Dice& dice, int number, const char* variable, int stride) {
  std::string text;
  std::string last = variable;
  const auto apply = [&](const std::string& operation) {
    const std::string name = fmt::format("%u{}.{}", number, text.size());
    text += fmt::format("{}: ptr = {}\n", name, operation);
    last = name;
  };
  if (dice.below(3) == 0)
    apply(fmt::format("{} {}, {}", dice.oneOf({"add", "or"}), last, dice.below(4)));
  if (dice.below(5) == 0) apply(fmt::format("{} {}, %k", dice.oneOf({"add", "sub", "mul"}), last));
  if (dice.below(8) == 0) apply(fmt::format("sub %k, {}", last));
  apply(fmt::format("mul {}, {}", last,
                    dice.below(3) == 0 ? dice.oneOf({1, 2, 4, 16, -12}) : stride));
  apply(fmt::format("add {}, {}", dice.oneOf({"%p", "%q", "@memory + 20000"}), last));
  if (dice.below(6) == 0) {
    apply(fmt::format("sub {}, %p", last));
    return text + fmt::format("%low: i16 = trunc {}\n%w: i32 = zext %low\n%s = xor %s, %w\n", last);
  }
  const int offset = dice.oneOf({0, 0, 4, 8, 5000});
  return text +
         fmt::format(
             "%w: i32 = load {0} + {1} align 1\n%s = add %s, %w\nstore {0} + {1}, %s align 1\n",
             last, offset);
}

std::string randomLoop(Dice& dice) {
  const int step = dice.oneOf({1, 1, 2, 4, -1, -4});
  const int start = dice.oneOf({0, 0, 4, -3});
  const int stride = dice.oneOf({1, 4, 8, 24});
  int count = 0;
  const auto uses = [&](const char* variable) {
    std::string text;
    for (int i = dice.oneOf({0, 0, 1, 2}); i > 0; --i) {
      text += randomLinearUse(dice, ++count, variable, stride);
    }
    return text;
  };
  std::string text = fmt::format(R"(data @memory = zero 40000
function @f(%x: ptr, %y: ptr) -> i32 {{
start:
%k = and %y, 3
%p = add @memory + 16000, %k
%q = add %p, 777
%trips = and %x, 7
%trips = add %trips, 1
%n = mul %trips, {}
%n = add %n, {}
%s: i32 = 1
jump loop
loop:
%i: ptr = phi start: {}, latch: %j
)",
                                 step, start, start);
  const std::string increment = fmt::format("%j = add %i, {}\n", step);
  const bool stepsEarly = dice.below(2) == 0;
  text += stepsEarly ? increment : "";
  text += uses("%i");
  text += fmt::format("%s = mul %s, 3\n%odd: i1 = trunc %y\nbranch %odd, side, latch\nside:\n");
  text += uses(stepsEarly ? "%j" : "%i");
  text += "jump latch\nlatch:\n" + (stepsEarly ? "" : increment);
  text += uses(dice.oneOf({"%i", "%j"}));
  const std::string bound = dice.below(3) == 0 ? fmt::format("{}", start + 6 * step) : "%n";
  text += fmt::format("%more = cmp ne %j, {}\nbranch %more, loop, end\nend:\n", bound);
  if (dice.below(4) == 0) text += uses("%i");
  return text + "return %s\n}";
}

/// Blocks that jump anywhere until fuel runs out, and keep their state in a local, as at -O0.
std::string randomTangle(Dice& dice) {
  const int blocks = dice.between(2, 9);
  const auto block = [&] { return fmt::format("b{}", dice.below(blocks)); };
  const auto field = [&] { return fmt::format("%state + {}", 8 * dice.below(4)); };
  std::string text = R"(function @f(%x: i64, %y: i64) -> i64 {
%state = local 32 align 8
%fuel = local 8 align 8
)";
  for (int i = 0; i < blocks; ++i) text += fmt::format("label @l{0} = b{0}\n", i);
  text += "store %state, %x\nstore %state + 8, %y\nstore %state + 16, i64 1\n";
  text += "store %state + 24, i64 0\nstore %fuel, i64 20\njump b0\n";
  for (int i = 0; i < blocks; ++i) {
    text += fmt::format(
        "b{0}:\n%f{0}: i64 = load %fuel\n%g{0} = sub %f{0}, 1\nstore %fuel, %g{0}\n", i);
    text += fmt::format("%e{0} = cmp eq %g{0}, 0\nbranch %e{0}, end, w{0}\nw{0}:\n", i);
    text += fmt::format("%a{}: i64 = load {}\n", i, field());
    text += fmt::format("%b{}: i64 = load {}\n", i, field());
    text += fmt::format("%c{0} = {1} %a{0}, %b{0}\n", i, dice.oneOf({"add", "sub", "xor"}));
    text += fmt::format("store {}, %c{}\n", field(), i);
    text +=
        fmt::format("%s{0} = cmp {1} %a{0}, %b{0}\n%t{0}: i1 = trunc %c{0}\n", i, dice.condition());
    text += fmt::format("%u{0} = {1} %s{0}, %t{0}\n", i, dice.oneOf({"and", "or", "xor"}));
    const int first = dice.below(blocks);
    const int second = (first + dice.between(1, blocks - 1)) % blocks;
    switch (dice.below(5)) {
      case 0: text += "jump " + block() + "\n"; break;
      case 1:
        text += fmt::format("%to{0} = select %u{0}, @l{1}, @l{2}\ngoto %to{0}, b{1}, b{2}\n", i,
                            first, second);
        break;
      default: text += fmt::format("branch %u{}, b{}, b{}\n", i, first, second);
    }
  }
  text += "end:\n%r0: i64 = load " + field();
  return text + "\n%r1: i64 = load " + field() +
         "\n%r2 = mul %r0, 31\n%r = add %r1, %r2\nreturn %r\n}";
}

/// Reads a number byte by byte and writes one likewise, now and then with a flaw in the pattern.
std::string randomByteShuffle(Dice& dice) {
  const auto flaw = [&] { return dice.below(14) == 0; };
  const auto place = [&](int byte, int count, bool isBig) {
    return (isBig ? count - 1 - byte : byte) + (flaw() ? 1 : 0);
  };
  std::string text = R"(data @memory = zero 32
function @f(%x: i64, %y: i64) -> i64 {
store @memory, %x align 1
store volatile @memory + 8, %y align 1
%s: i64 = 0
)";
  int count = dice.oneOf({2, 2, 3, 4, 8});
  bool isBig = dice.below(2) == 0;
  const int lowest = count == 8 ? 0 : dice.oneOf({0, 0, 3, 8});
  for (int i = 0; i < count; ++i) {
    text += fmt::format("%b: i8 = load @memory + {}\n%w: i64 = zext %b\n", place(i, count, isBig));
    text +=
        fmt::format("%w = shl %w, {}\n%s = {} %s, %w\n", lowest + 8 * i, dice.oneOf({"or", "add"}));
    if (flaw()) text += dice.oneOf({"%s = add %s, %y\n", "store @memory + 1, i8 7\n"});
  }
  count = dice.oneOf({2, 2, 3, 4, 8});
  isBig = dice.below(2) == 0;
  const bool isConstant = dice.below(3) == 0;
  for (int i = 0; i < count; ++i) {
    text += fmt::format("%w = lshr {}, {}\n%b = trunc %w\n", flaw() ? "%y" : "%s",
                        8 * i + (count == 8 ? 0 : lowest));
    const std::string byte = isConstant ? fmt::format("i8 {}", dice.oneOf({0, 0, 0, -1, 9})) : "%b";
    text += fmt::format("store @memory + {}, {}\n", 16 + place(i, count, isBig), byte);
  }
  return text +
         "%r: i64 = load volatile @memory + 16 align 1\n%r = mul %r, 31\n%r = xor %r, %s\nreturn "
         "%r\n}";
}

TEST(Meaning, SurvivesInAccessesToSingleBytes) {
  forEachSeed(600, [](Dice& dice, uint64_t) {
    const std::string text = randomByteShuffle(dice);
    expectSameResults(text, {{0x8192A3B4C5D6E7F8, 0x0123456789ABCDEF}}, dice);
  });
}

TEST(Meaning, SurvivesInExpressions) {
  forEachSeed(3000, [](Dice& dice, uint64_t) {
    const std::string text = ExpressionWriter(dice).function();
    expectSameResults(text, someInputs(dice, 8), dice);
  });
}

TEST(Meaning, SurvivesInSwitches) {
  forEachSeed(300, [](Dice& dice, uint64_t) {
    Inputs inputs;
    const std::string text = randomSwitch(dice, inputs);
    expectSameResults(text, inputs, dice);
  });
}

TEST(Meaning, SurvivesInCountedLoops) {
  forEachSeed(600, [](Dice& dice, uint64_t) {
    const std::string text = randomLoop(dice);
    expectSameResults(text, someInputs(dice, 4), dice);
  });
}

TEST(Meaning, SurvivesInTangledControlFlow) {
  forEachSeed(300, [](Dice& dice, uint64_t) {
    const std::string text = randomTangle(dice);
    expectSameResults(text, someInputs(dice, 4), dice);
  });
}

TEST(Meaning, SurvivesInWholePrograms) {
  forEachSeed(60, [](Dice& dice, uint64_t seed) {
    const test::RandomProgram program =
        test::randomProgram(seed, {.oddIntegers = seed % 2 == 0, .wideIntegers = seed % 3 == 0});
    test::Snippet snippet(program.text, dice.oneOf({32, 64}));
    Interpreter interpreter(snippet.module);
    for (const Definition& definition : snippet.module.functions) {
      Function function = snippet.module.bodyOf(definition);
      optimize(function, dice.target(), [](const char*) {});
      interpreter.substitute(std::move(function));
    }
    EXPECT_EQ(interpreter.run(program.name).at(0).low(), test::checksumOf(program));
  });
}

TEST(LowerSwitches, HandlesFiftyThousandCases) {
  constexpr uint64_t kCases = 50'000;
  std::string text = "function @f(%x: i64, %y: i64) -> i64 {\nstart:\nswitch %x, join";
  std::string blocks;
  std::string phi = "start: -1";
  for (uint64_t i = 0; i < kCases; ++i) {
    text += fmt::format(", {}: t{}", i * i, i);
    blocks += fmt::format("\nt{}:\njump join", i);
    phi += fmt::format(", t{0}: {0}", i);
  }
  test::Snippet snippet(text + blocks + "\njoin:\n%r: i64 = phi " + phi + "\nreturn %r\n}");
  Function function = snippet.function();
  optimize(function, test::kBaseOnly, [](const char*) {});
  Interpreter interpreter(snippet.module);
  for (const uint64_t root : {uint64_t{2}, uint64_t{777}, kCases - 1}) {
    EXPECT_EQ(interpreter.runScalar(function, {root * root, 0}), root);
    EXPECT_EQ(interpreter.runScalar(function, {root * root + 1, 0}), UINT64_MAX);
  }
}

}  // namespace
}  // namespace tenon
