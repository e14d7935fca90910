// One pass backwards meets all the uses of a value before its definition, but for those by phis.
#include "tenon/targets/riscv64/widen_words.h"

#include <algorithm>

#include "tenon/targets/riscv64/instructions.h"

namespace tenon::riscv64 {
namespace {

/// How many operands at the front of `instruction` are results, or are read only in their low
/// halves. `isResultWhole` says whether anything reads the upper half of its result.
unsigned narrowOperands(const MachineInstruction& instruction, bool isResultWhole) {
  switch (instruction.opcode) {
    case kStore: return instruction.width <= 4;
    case kSextW: return 2;
    case kSlli:
      return instruction.width == 4 || instruction.immediate >= 32 || !isResultWhole ? 2 : 0;
    case kAndi: return instruction.immediate >= 0 || !isResultWhole ? 2 : 0;
    case kOri:
    case kXori: return isResultWhole ? 0 : 2;
    case kAnd:
    case kOr:
    case kXor: return isResultWhole ? 0 : 3;
    case kAddi:
    case kAdd:
    case kSub:
    case kMul: return instruction.width == 4 || !isResultWhole ? instruction.operandCount : 0;
    case kSrli:
    case kSrai:
    case kSll:
    case kSrl:
    case kSra: return instruction.width == 4 ? instruction.operandCount : 0;
    default: return 0;
  }
}

bool canWiden(const MachineInstruction& instruction) {
  return instruction.is(kSextW) || (instruction.is(kAdd, kSlli) && instruction.width == 4);
}

}  // namespace

void widenWords(MachineFunction& function) {
  const auto first = std::ranges::find_if(function.instructions, canWiden);
  if (first == function.instructions.end()) return;
  IdVector<VirtualId, Flag> isWhole(function.virtuals.size());
  for (const PhiInput& input : function.phiInputPool) isWhole[input.from] = true;
  for (auto place = function.instructions.end(); place != first;) {
    MachineInstruction& instruction = *--place;
    const auto operands = function.operands(instruction);
    if (operands.empty()) continue;
    const bool isResultWhole = !operands[0].value || isWhole[operands[0].value];
    for (const Operand& operand : operands.subspan(narrowOperands(instruction, isResultWhole))) {
      if (operand.value) isWhole[operand.value] = true;
    }
    if (isResultWhole || !canWiden(instruction)) continue;
    if (!instruction.is(kSextW)) {
      instruction.width = 8;
    } else if (operands[1].value) {
      instruction.opcode = generic::kTie;
      operands[1].role = Role::Tied;
    }
  }
}

}  // namespace tenon::riscv64
