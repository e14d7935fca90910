#include "tenon/ir/analysis/known_bits.h"

namespace tenon {

uint64_t possibleBits(const Function& function, Value value, unsigned depth) {
  const Instruction& instruction = function[value];
  const unsigned width = instruction.type.bits();
  const uint64_t all = lowMask(width);
  if (instruction.is(Opcode::Constant)) return instruction.bits();
  if (depth == 0 || width > 64) return all;

  const auto operand = [&](size_t i) {
    return possibleBits(function, instruction.operands[i], depth - 1);
  };
  switch (instruction.opcode) {
    case Opcode::And: return operand(0) & operand(1);
    case Opcode::Or:
    case Opcode::Xor: return operand(0) | operand(1);
    case Opcode::Select: return operand(1) | operand(2);
    case Opcode::ZeroExtend:
    case Opcode::Truncate: return operand(0) & all;
    case Opcode::Shl:
    case Opcode::LShr: {
      const Instruction& amount = function[instruction.operands[1]];
      if (!amount.is(Opcode::Constant) || amount.bits() >= width) return all;
      return instruction.is(Opcode::Shl) ? operand(0) << amount.bits() & all
                                         : operand(0) >> amount.bits();
    }
    default: return all;
  }
}

}  // namespace tenon
