// Counts uses outward from the instructions that have an effect, and removes what is never reached.
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

constexpr auto kMayHaveMoreOperands = [] {
  std::array<bool, kOpcodes.size()> overTwo{};
  for (size_t i = 0; i < overTwo.size(); ++i)
    overTwo[i] = kOpcodes[i].operandCount > 2 || (kOpcodes[i].traits & trait::kList) != 0;
  return overTwo;
}();

bool mustStay(const Instruction& instruction) {
  return instruction.hasEffect() | instruction.is(Opcode::Parameter);
}

/// Counts the uses that `user` makes, and those of any value after it that this brings back.
[[gnu::noinline]] void countUsesBy(const Function& function, Value user, UseCounts& uses,
                                   Vector<Value>& revived) {
  for (Value value = user;;) {
    for (const Value operand : function.operands(value)) {
      if (((uses[operand]++ == 0) & (operand > user)) && function[operand].block &&
          !mustStay(function[operand])) {
        revived.push_back(operand);
      }
    }
    if (revived.empty()) return;
    value = revived.back();
    revived.pop_back();
  }
}

/// Most operands precede their users in the array, so one backward sweep settles nearly all. Only a
/// value that the sweep has already passed over goes through the worklist. Gives the values that
/// had no use when it passed them.
[[gnu::noinline]] Vector<Value> sweep(const Function& function, UseCounts& uses) {
  Vector<Value> revived;
  Vector<Value> doubtful;
  const Instruction* const code = function.instructions.begin();
  uint32_t* const counts = uses.begin();
  for (auto index = static_cast<ptrdiff_t>(function.instructions.size()); --index >= 0;) {
    const Instruction& instruction = code[index];
    if (!instruction.block) continue;
    if ((counts[index] | instruction.has(trait::kEffect)) == 0 && !mustStay(instruction))
        [[unlikely]] {
      doubtful.push_back(Value(index));
      continue;
    }
    const auto first = static_cast<int32_t>(operandOrNone(instruction, 0).index);
    const auto second = static_cast<int32_t>(operandOrNone(instruction, 1).index);
    if (std::max(first, second) >= index ||
        kMayHaveMoreOperands[static_cast<size_t>(instruction.opcode)]) [[unlikely]] {
      countUsesBy(function, Value(index), uses, revived);
    } else {
      ++counts[first];
      ++counts[second];
    }
  }
  return doubtful;
}

}  // namespace

UseCounts removeDeadCode(Function& function) {
  function.resolveAliases();
  UseCounts uses(function.instructions.size());
  for (const Value value : sweep(function, uses)) {
    if (uses[value] == 0) function.remove(value);
  }
  return uses;
}

}  // namespace tenon
