// Value numbering in one walk down the dominator tree.
//
// The table holds the latest instruction of each form. In preorder, one that does not dominate the
// current block dominates no later block either, so it is overwritten and no scopes are needed.
//
// Sharing a value keeps it in a register for longer. So a cheap one is shared only along a straight
// run without calls, and a load only until something may have written memory.
#include <bit>
#include <utility>

#include "tenon/ir/fold.h"
#include "tenon/ir/passes/cost.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

/// Instructions of one form give one value. A Store has the form of the Load that reads it back.
struct Form {
  uint32_t operation;
  std::array<uint32_t, 3> inputs;

  bool operator==(const Form&) const = default;
  uint32_t hash() const {
    constexpr uint64_t kMultiplier = 0x9E3779B97F4A7C15;
    const uint64_t first = (uint64_t{operation} << 32 | inputs[0]) * kMultiplier;
    const uint64_t second = uint64_t{inputs[2]} << 32 | inputs[1];
    return (std::rotl(first, 32) ^ second) * kMultiplier >> 32;
  }
};

class Numbering {
 public:
  Numbering(Function& function, const ControlFlow& flow)
      : function_(function),
        flow_(flow),
        builder_(function),
        slots_(std::bit_ceil(function.instructions.size() * 2)),
        stretchesAtEnd_(function.blocks.size()) {
    entries_.reserve(function.instructions.size() + 1);
    entries_.emplace_back();
  }

  void run() {
    for (const BlockId block : flow_.dominators.preorder(flow_.graph)) {
      const auto predecessors = flow_.graph.predecessors(block);
      now_ =
          predecessors.size() == 1 ? stretchesAtEnd_[predecessors[0]] : Stretches{++clock_, clock_};
      for (const Value value : function_.instructionsOf(block)) visit(value);
      stretchesAtEnd_[block] = now_;
    }
    if (!hasReplaced_) return;
    // Only a phi can name a value that is visited after it.
    for (const Value phi : phis_) {
      if (function_[phi].is(Phi)) resolveOperands(phi);
    }
    function_.noteAliasesResolved();
  }

 private:
  /// Numbers that name the current run of code without a call, and without a write.
  struct Stretches {
    uint32_t callFree = 0;
    uint32_t writeFree = 0;
  };
  struct Entry {
    Form form;
    Value value;
    BlockId block;
    uint32_t callFree;
  };

  void resolveOperands(Value value) {
    for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
  }
  void replace(Value value, Value replacement) {
    function_.replace(value, replacement);
    hasReplaced_ = true;
  }

  void visit(Value value) {
    if (hasReplaced_) resolveOperands(value);
    if (function_[value].is(Phi)) return visitPhi(value);
    if (refold(builder_, value)) {
      hasReplaced_ = true;
      return;
    }
    const Instruction& instruction = function_[value];
    if (instruction.has(trait::kPure)) return share(value, formOf(instruction));
    if (instruction.hasEffect() && !instruction.has(trait::kTerminator)) {
      now_.writeFree = ++clock_;
      if (instruction.is(Call)) now_.callFree = clock_;
    }
    if (instruction.is(Load) && instruction.access().isPlain()) {
      share(value, formOfAccess(instruction, instruction.type));
    } else if (instruction.is(Store) && instruction.access().isPlain()) {
      const Value stored = instruction.operands[1];
      const Form form = formOfAccess(instruction, function_.typeOf(stored));
      entryFor(form) = {form, stored, instruction.block, now_.callFree};
    }
  }

  void visitPhi(Value phi) {
    phis_.push_back(phi);
    Value only;
    bool hasUndefined = false;
    for (const Value input : function_.operands(phi)) {
      if (input == phi || input == only) continue;
      if (function_[input].is(Undefined)) {
        hasUndefined = true;
      } else if (std::exchange(only, input)) {
        return;
      }
    }
    if (!only) return replace(phi, function_.undefined(function_.typeOf(phi)));
    const BlockId home = function_[only].block;
    const BlockId block = function_[phi].block;
    if (!hasUndefined || !home || (home != block && flow_.dominators.dominates(home, block))) {
      replace(phi, only);
    }
  }

  static uint32_t operationOf(Opcode opcode, uint8_t detail, Type type) {
    return static_cast<uint32_t>(opcode) | detail << 8 | uint32_t{type.code()} << 16;
  }
  static Form formOf(const Instruction& instruction) {
    Form form{operationOf(instruction.opcode, instruction.detail, instruction.type), {}};
    for (unsigned i = 0; i < infoOf(instruction.opcode).operandCount; ++i) {
      form.inputs[i] = instruction.operands[i].index;
    }
    if (instruction.has(trait::kCommutative) && form.inputs[0] > form.inputs[1]) {
      std::swap(form.inputs[0], form.inputs[1]);
    }
    return form;
  }
  Form formOfAccess(const Instruction& access, Type type) const {
    return {operationOf(Load, 0, type),
            {access.operands[0].index, static_cast<uint32_t>(access.immediate), now_.writeFree}};
  }

  /// A new entry has no value.
  Entry& entryFor(const Form& form) {
    const size_t mask = slots_.size() - 1;
    size_t slot = form.hash() & mask;
    for (; slots_[slot] != 0; slot = (slot + 1) & mask) {
      if (entries_[slots_[slot]].form == form) return entries_[slots_[slot]];
    }
    slots_[slot] = static_cast<uint32_t>(entries_.size());
    return entries_.emplace_back();
  }

  void share(Value value, const Form& form) {
    const Instruction& instruction = function_[value];
    Entry& entry = entryFor(form);
    if (entry.value && flow_.dominators.dominates(entry.block, instruction.block) &&
        (entry.callFree == now_.callFree || !isCheap(instruction))) {
      replace(value, entry.value);
    } else {
      entry = {form, value, instruction.block, now_.callFree};
    }
  }

  Function& function_;
  const ControlFlow& flow_;
  Builder builder_;
  std::vector<uint32_t> slots_;  ///< Open addressing; indices of entries, where 0 is none.
  std::vector<Entry> entries_;
  std::vector<Value> phis_;
  IdVector<BlockId, Stretches> stretchesAtEnd_;
  Stretches now_;
  uint32_t clock_ = 0;
  bool hasReplaced_ = false;
};

}  // namespace

void numberValues(Function& function, const ControlFlow& flow) {
  function.resolveAliases();
  Numbering(function, flow).run();
}

}  // namespace tenon
