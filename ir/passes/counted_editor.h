// Edits a function while keeping its use counts exact, and its blocks free of dead code.
#pragma once

#include <algorithm>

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
    countBuilt();
    countOperands(value);
    release();
  }

  /// Removes an instruction that has no uses.
  void erase(Value value) {
    unlink(value);
    release();
  }

  /// Catches up with all that was built, and with operands of older instructions that were changed
  /// in place, from the `lost` values to the `gained` ones.
  void recount(std::span<const Value> gained, std::span<const Value> lost) {
    const size_t firstBuilt = uses_.size();
    countBuilt();
    for (const Value value : gained) ++uses_[value];
    tenon::appendTo(released_, lost);
    // What was built in vain goes too.
    for (Value built(firstBuilt); built.index < uses_.size(); ++built.index) {
      ++uses_[built];
      released_.push_back(built);
    }
    release();
  }

  /// Removes a variable and its step if they only use each other.
  void eraseIfIdle(Value phi, Value increment) {
    if (uses_[phi] != 1 ||
        std::cmp_not_equal(uses_[increment],
                           std::ranges::count(function().operands(phi), increment)))
      return;
    erase(phi);
  }

 private:
  void countBuilt() {
    Value built(uses_.size());
    uses_.resize(function().instructions.size());
    for (; built.index < uses_.size(); ++built.index) {
      if (function()[built].block) countOperands(built);
    }
  }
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
      if (--uses_[value] == 0 && instruction.block && !instruction.hasEffect() &&
          !instruction.is(Opcode::Parameter))
        unlink(value);
    }
  }

  UseCounts& uses_;
  Vector<Value> released_;
};

}  // namespace tenon
