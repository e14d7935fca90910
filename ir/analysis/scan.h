// Ways to look through a function without a branch for each instruction. What comes next in a
// program is hard to predict, and one mispredicted branch costs as much as a hundred instructions.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>

#include "tenon/ir/function.h"

namespace tenon {

class OpcodeSet {
 public:
  constexpr OpcodeSet(std::initializer_list<Opcode> members) {
    for (const Opcode member : members) {
      has_[static_cast<size_t>(member)] = true;
      isAlwaysNoted_ &= (infoOf(member).traits & trait::kEffect) != 0 && member != Opcode::Store &&
                        member != Opcode::Jump && member != Opcode::Branch;
    }
  }
  constexpr bool contains(Opcode opcode) const { return has_[static_cast<size_t>(opcode)]; }
  /// Whether a function's notes list every such instruction that they cover.
  constexpr bool isAlwaysNoted() const { return isAlwaysNoted_; }

 private:
  std::array<bool, kOpcodes.size()> has_{};
  bool isAlwaysNoted_ = true;
};

/// The instructions in blocks that have one of `opcodes`, by rising id.
Vector<Value> instructionsWith(const Function& function, const OpcodeSet& opcodes);

/// By opcode: all ones in each place that holds no operand.
inline constexpr auto kAbsentOperands = [] {
  std::array<std::array<uint32_t, 4>, kOpcodes.size()> masks{};
  for (size_t opcode = 0; opcode < masks.size(); ++opcode) {
    std::fill(masks[opcode].begin() + kOpcodes[opcode].operandCount, masks[opcode].end(), ~0U);
  }
  return masks;
}();

/// None if it has fewer operands, or has them in a list.
inline Value operandOrNone(const Instruction& instruction, unsigned index) {
  const auto& masks = kAbsentOperands[static_cast<size_t>(instruction.opcode)];
  return Value(instruction.operands[index].index | masks[index]);
}

/// Whether `test`, which must be false for none, holds for an operand that is not in a list.
template <class Test>
[[gnu::always_inline]] inline bool anyOperand(const Instruction& instruction, Test test) {
  const bool first = test(operandOrNone(instruction, 0));
  const bool second = test(operandOrNone(instruction, 1));
  const bool third = test(operandOrNone(instruction, 2));
  return first | second | third;
}

}  // namespace tenon
