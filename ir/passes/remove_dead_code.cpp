// Counts uses outward from the instructions that have an effect, and removes what is never reached.
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

bool mustStay(const Instruction& instruction) {
  return instruction.hasEffect() | instruction.is(Opcode::Parameter);
}

/// Counts the uses that `user` makes, and those of any value after it that this brings back.
void countUsesBy(const Function& function, Value user, UseCounts& uses, Vector<Value>& revived) {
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

}  // namespace

UseCounts removeDeadCode(Function& function) {
  function.resolveAliases();
  const auto count = static_cast<uint32_t>(function.instructions.size());
  UseCounts uses(count);
  Vector<Value> revived;
  Vector<Value> doubtful;

  // Most operands precede their users in the array, so one backward sweep settles nearly all. Only
  // a value that the sweep has already passed over goes through the worklist.
  for (uint32_t index = count; index-- > 0;) {
    const Value value(index);
    const Instruction& instruction = function[value];
    if (!instruction.block) continue;
    if ((uses[value] == 0) & !instruction.has(trait::kEffect) && !mustStay(instruction)) {
      doubtful.push_back(value);
      continue;
    }
    const Value first = operandOrNone(instruction, 0);
    const Value second = operandOrNone(instruction, 1);
    const bool namesLater = std::max(first.index + 1, second.index + 1) > index;
    if (namesLater | instruction.has(trait::kList) |
        static_cast<bool>(operandOrNone(instruction, 2))) {
      countUsesBy(function, value, uses, revived);
    } else {
      ++uses[first];
      ++uses[second];
    }
  }
  for (const Value value : doubtful) {
    if (uses[value] == 0) function.remove(value);
  }
  return uses;
}

}  // namespace tenon
