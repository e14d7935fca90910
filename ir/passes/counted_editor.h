// Edits a function while keeping its use counts exact, and its blocks free of dead code.
#pragma once

#include "tenon/ir/analysis/uses.h"
#include "tenon/ir/builder.h"

namespace tenon {

class CountedEditor : public Builder {
 public:
  CountedEditor(Function& function, UseCounts& uses) : Builder(function), uses_(uses) {}

  bool hasOneUse(Value value) const { return uses_[value] == 1; }

  /// Gives `value` the operation and operands of `replacement`. All that was built since the last
  /// rewrite must be in use afterwards.
  void rewrite(Value value, const Instruction& replacement) {
    Function& code = function();
    Instruction& instruction = code[value];
    tenon::appendTo(released_, code.operands(value));
    instruction = {replacement.opcode,   replacement.detail,    replacement.type,
                   replacement.operands, replacement.immediate, instruction.block,
                   instruction.previous, instruction.next};
    Value built(uses_.size());
    uses_.resize(code.instructions.size());
    for (; built.index < uses_.size(); ++built.index) {
      if (code[built].block) countOperands(built);
    }
    countOperands(value);
    release();
  }

  /// Removes an instruction that has no uses.
  void erase(Value value) {
    unlink(value);
    release();
  }

 private:
  void countOperands(Value value) {
    for (const Value operand : function().operands(value)) ++uses_[operand];
  }
  void unlink(Value value) {
    tenon::appendTo(released_, function().operands(value));
    function().remove(value);
  }
  void release() {
    while (!released_.empty()) {
      const Value value = released_.back();
      released_.pop_back();
      const Instruction& instruction = function()[value];
      const bool isRemovable = instruction.has(trait::kPure) || instruction.is(Opcode::Load);
      if (--uses_[value] == 0 && isRemovable && !instruction.hasEffect()) unlink(value);
    }
  }

  UseCounts& uses_;
  Vector<Value> released_;
};

}  // namespace tenon
