// Turns selects of floats or of whole vectors into a branch around an empty block, and a phi for
// each select.
#include <algorithm>
#include <vector>

#include "tenon/ir/edit.h"
#include "tenon/ir/lower/expansions.h"

namespace tenon {
namespace {

/// How many other instructions may lie among selects that share a branch.
constexpr size_t kMaxInterlopers = 8;

/// Moves the refused selects on the condition of `last` to just before it, as far as their uses
/// allow, and gives them all in order.
std::vector<Value> gatherSelects(Lowering& b, Value last) {
  Function& function = b.function();
  const Value condition = function[last].operands[0];
  std::vector<Value> selects{last};
  std::vector<Value> interlopers;
  const auto isUsedBy = [&](Value value, Value user) {
    return std::ranges::any_of(function.operands(user),
                               [&](Value operand) { return function.resolve(operand) == value; });
  };
  Value value = function[last].previous;
  while (value && interlopers.size() < kMaxInterlopers) {
    const Value previous = function[value].previous;
    if (function[value].is(Opcode::Select) && isRefusedSelect(b, function[value]) &&
        function.resolve(function[value].operands[0]) == condition &&
        std::ranges::none_of(interlopers, [&](Value user) { return isUsedBy(value, user); })) {
      moveBefore(function, value, selects.back());
      selects.push_back(value);
    } else {
      interlopers.push_back(value);
    }
    value = previous;
  }
  std::ranges::reverse(selects);
  return selects;
}

}  // namespace

bool isRefusedSelect(const Lowering& b, const Instruction& instruction) {
  return instruction.type.isFloatOrVector() && b.hasType(instruction.type) &&
         b.fitsRegister(instruction.type) && b.typeOf(instruction.operands[0]) == kI1 &&
         !b.target.supports(instruction, kI1, b.function().features);
}

Value expandSelect(Lowering& b, Value at) {
  Function& function = b.function();
  const std::vector<Value> selects = gatherSelects(b, at);
  const BlockId join = b.splitBefore(selects.front());
  const std::array from{b.block(), b.addBlock()};
  b.branch(function[at].operands[0], {join}, {from[1]});
  b.appendTo(from[1]);
  b.jump(join);

  b.insertBefore(at);
  const auto input = [&](Value select, unsigned side) {
    // An earlier select of the group is by now a phi, and went the same way.
    const Value value = function.resolve(function[select].operands[1 + side]);
    return function[value].block == join ? function.operands(value)[side] : value;
  };
  Value phi;
  for (const Value select : selects) {
    phi = b.merge(input(select, 0), from[0], input(select, 1), from[1]);
    if (select != at) function.replace(select, phi);
  }
  return phi;
}

}  // namespace tenon
