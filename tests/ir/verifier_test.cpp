// Faults that only a pass can make. Those that text can express are tested with the reader.
#include "tenon/ir/verifier.h"

#include <gmock/gmock.h>

#include "tenon/ir/nesting/level.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {
namespace {

constexpr const char* kSound = R"(
  function @f(%x: i32, %c: i1) -> (i32, i32) {
    %sum = add %x, 1
    %product = mul %sum, %sum
    branch %c, left, join
  left:
    %a, %b = call @f(%product, %c)
    switch %b, join, 1: join
  join:
    %merged = phi entry: %sum, left: %a
    return %merged, %x
  })";
constexpr BlockId kLeft{1};
constexpr BlockId kJoin{2};

Value find(const Function& function, Opcode opcode) {
  for (const Value value : function.instructions.ids()) {
    if (function[value].is(opcode)) return value;
  }
  return {};
}

void moveBefore(Function& function, Opcode moved, Opcode before) {
  const Value place = find(function, before);
  function.remove(find(function, moved));
  function.insert(find(function, moved), function[place].block, place);
}

struct Damage {
  const char* cause;
  void (*apply)(Function&);
};

TEST(Verifier, CatchesEachPlantedFault) {
  using enum Opcode;
  const std::vector<Damage> damages{
      {"does not dominate its use, at '%2: i32 = mul %3, %3' in b0",
       [](Function& f) { moveBefore(f, Mul, Add); }},
      {"does not dominate its use",
       [](Function& f) { f.operands(find(f, Return))[0] = find(f, Call); }},
      {"input 1 of phi does not dominate",
       [](Function& f) { f.operands(find(f, Phi))[0] = find(f, Call); }},
      {"repeats a predecessor", [](Function& f) { f.phiBlocks(find(f, Phi))[1] = kEntryBlock; }},
      {"not from a predecessor", [](Function& f) { f.phiBlocks(find(f, Phi))[1] = kJoin; }},
      {"input 1 of phi must be i32, not i8",
       [](Function& f) { f.operands(find(f, Phi))[0] = f.undefined(kI8); }},
      {"an operand is in no block", [](Function& f) { f.remove(find(f, Add)); }},
      {"an operand is missing", [](Function& f) { f[find(f, Mul)].operands[1] = {}; }},
      {"unresolved alias", [](Function& f) { f.replace(find(f, Add), f.constant(kI32, 1)); }},
      {"does not fit its type", [](Function& f) { f[find(f, Constant)].operands[1] = Value(1); }},
      {"local that does not exist",
       [](Function& f) { f[find(f, Mul)].operands[0] = f.address(LocalId(0)); }},
      {"an unplaced value is linked",
       [](Function& f) { f.insert(f.undefined(kI8), kLeft, find(f, Call)); }},
      {"not linked into its block", [](Function& f) { f[find(f, Mul)].block = kLeft; }},
      {"does not end in a terminator", [](Function& f) { f.remove(find(f, Branch)); }},
      {"before the end of its block", [](Function& f) { moveBefore(f, Branch, Mul); }},
      {"parameters must open", [](Function& f) { f[find(f, Mul)].opcode = Parameter; }},
      {"has no parameter 2", [](Function& f) { f[find(f, Parameter)].immediate = 2; }},
      {"directly follow its call",
       [](Function& f) { f.insert(f.create({Trap}), kLeft, find(f, Result)); }},
      {"has no result 2", [](Function& f) { f[find(f, Result)].immediate = 2; }},
      {"'call' gives i32, not i8", [](Function& f) { f[find(f, Call)].type = kI8; }},
      {"both edges lead to one block", [](Function& f) { f.edges(kEntryBlock)[1].target = kLeft; }},
      {"an edge leads to no block", [](Function& f) { f.edges(kLeft)[0].target = BlockId(9); }},
      {"leads to an empty block", [](Function& f) { f.edges(kLeft)[0].target = f.blocks.add(); }},
      {"'switch' needs 1 edges", [](Function& f) { f.setWords(find(f, Switch), {}); }},
      {"not zero-extended",
       [](Function& f) { f.setWords(find(f, Switch), std::array{~uint64_t{0}}); }},
      {"label names a block", [](Function& f) { f.labels.push_back({f.symbol, BlockId(9)}); }},
  };
  Snippet snippet(kSound);
  for (const Damage& damage : damages) {
    Function function = snippet.function();
    damage.apply(function);
    EXPECT_THAT([&] { verify(function); },
                testing::ThrowsMessage<Error>(
                    testing::AllOf(testing::StartsWith("test.tn:2:12: error: in function 'f'"),
                                   testing::HasSubstr(damage.cause))));
  }
}

TEST(Verifier, RefusesAnImpossibleStruct) {
  for (const auto& [layout, message] : {std::pair{Aggregate{8, 3}, "power of two"},
                                        {Aggregate{8, 4, {{4, kF64}}}, "outside its struct"}}) {
    Module module(64);
    const std::array<tenon::Parameter, 1> parameters{
        {{.type = kI64, .passing = Passing::Struct, .aggregate = module.aggregates.add(layout)}}};
    Level level(module, module.intern("f"), {parameters});
    level.builder().returnValues({});
    EXPECT_THAT([&] { verify(level.function()); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(message)));
  }
}

TEST(Verifier, ToleratesUnreachableAndRemovedBlocks) {
  Snippet snippet(kSound);
  Function function = snippet.function();
  function.setEdges(kEntryBlock, std::array{Edge{kJoin}});
  function[find(function, Opcode::Branch)].opcode = Opcode::Jump;
  function.remove(find(function, Opcode::Mul));
  EXPECT_NO_THROW(verify(function));
  for (const Value value : function.instructionsOf(kLeft)) function.remove(value);
  EXPECT_NO_THROW(verify(function));
}

TEST(Verifier, DoesNotHoldPiecesToTheirSignature) {
  Snippet snippet(kSound);
  Function function = snippet.function();
  function.setOperandList(find(function, Opcode::Return), {});
  EXPECT_THROW(verify(function), Error);
  function.isSplitIntoPieces = true;
  EXPECT_NO_THROW(verify(function));
}

}  // namespace
}  // namespace tenon::test
