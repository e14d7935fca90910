// Counts uses outward from the instructions that have an effect, and removes what is never reached.
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

bool mustStay(const Instruction& instruction) {
  return instruction.hasEffect() || instruction.is(Opcode::Parameter);
}

}  // namespace

UseCounts removeDeadCode(Function& function) {
  function.resolveAliases();
  const auto count = static_cast<uint32_t>(function.instructions.size());
  UseCounts uses(count);
  std::vector<Value> revived;
  std::vector<Value> doubtful;

  // Most operands precede their users in the array, so one backward sweep settles nearly all. Only
  // a value that the sweep has already passed over goes through the worklist.
  for (uint32_t index = count; index-- > 0;) {
    Value value(index);
    if (!function[value].block) continue;
    if (uses[value] == 0 && !mustStay(function[value])) {
      doubtful.push_back(value);
      continue;
    }
    while (true) {
      for (const Value operand : function.operands(value)) {
        if (uses[operand]++ == 0 && operand.index > index && function[operand].block &&
            !mustStay(function[operand])) {
          revived.push_back(operand);
        }
      }
      if (revived.empty()) break;
      value = revived.back();
      revived.pop_back();
    }
  }
  for (const Value value : doubtful) {
    if (uses[value] == 0) function.remove(value);
  }
  return uses;
}

}  // namespace tenon
