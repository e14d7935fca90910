// Value numbering in one walk down the dominator tree (Briggs, Cooper and Simpson 1997).
//
// The table holds the latest instruction of each form. In preorder, one that does not dominate the
// current block dominates no later block either, so it is overwritten and no scopes are needed.
//
// Sharing a value keeps it in a register for longer. So a cheap one is shared only along a straight
// run without calls, and a load only until something may have written memory. The optimiser makes
// the same walk with an Insight, and shares all that it can.
#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/optimize/insight.h"
#include "tenon/ir/passes/cost.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr unsigned kAccessCacheBits = 5;

/// The same for both orders of the first two operands.
uint32_t hashOf(const Instruction& pure) {
  // A pure instruction has none in the places that it does not use.
  const uint64_t first = pure.operands[0].index;
  const uint64_t second = pure.operands[1].index;
  const uint64_t rest =
      pure.operands[2].index + (pure.detail << 16 | pure.type.code()) + pure.immediate;
  const uint64_t inputs = (std::min(first, second) << 32 | std::max(first, second)) * kGoldenRatio;
  return (std::rotl(inputs, 32) + (rest << 8) + static_cast<uint8_t>(pure.opcode)) * kGoldenRatio >>
         32;
}

bool computeTheSame(const Instruction& first, const Instruction& second) {
  if (first.opcode != second.opcode || first.detail != second.detail || first.type != second.type ||
      first.immediate != second.immediate) {
    return false;
  }
  const auto& ours = first.operands;
  const auto& theirs = second.operands;
  if (first.has(trait::kCommutative) && ours[0] == theirs[1]) return ours[1] == theirs[0];
  const unsigned count = infoOf(first.opcode).operandCount;
  return ours[0] == theirs[0] && (count < 2 || ours[1] == theirs[1]) &&
         (count < 3 || ours[2] == theirs[2]);
}

/// Instructions that differ only in their promises compute the same.
Instruction withoutPromises(Instruction instruction) {
  instruction.detail &= ~promisesOf(instruction);
  return instruction;
}

template <bool kHasInsight>
class Numbering {
 public:
  Numbering(Function& function, const Dominance& flow, Insight* insight)
      : function_(function),
        flow_(flow),
        insight_(insight),
        builder_(function),
        table_(std::bit_ceil(function.instructions.size() * 3 / 2 + 1)),
        stretchesAtEnd_(function.blocks.size()),
        isChanged_(function.instructions.size()),
        hasUnfolded_(!function.unfolded.empty()) {
    for (const Value value : std::exchange(function.unfolded, {})) isChanged_[value] = true;
  }

  void run() {
    for (const BlockId block : flow_.dominators.preorder(flow_.graph)) {
      const auto predecessors = flow_.graph.predecessors(block);
      now_ =
          predecessors.size() == 1 ? stretchesAtEnd_[predecessors[0]] : Stretches{++clock_, clock_};
      if (kHasInsight && !insight_->enter(block)) continue;
      for (const Value value : function_.instructionsOf(block))
        kHasInsight ? visitWithInsight(value) : visit(value);
      if (kHasInsight) insight_->leave(block);
      stretchesAtEnd_[block] = now_;
    }
    if (!kHasInsight && hasReplaced_) resolvePhis(function_, flow_.graph);
  }

 private:
  /// Numbers that name the current run of code without a call, and without a write.
  struct Stretches {
    uint32_t callFree = 0;
    uint32_t writeFree = 0;
  };
  struct Entry {
    Value value;
    uint32_t callFree = 0;
  };
  /// What a recent load or store showed memory to hold.
  struct Content {
    Value address;
    int32_t offset = 0;
    uint32_t writeFree = 0;
    BlockId block;
    Value value;
  };

  void resolveOperands(Value value) {
    for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
  }
  void replace(Value value, Value replacement) {
    if (kHasInsight) insight_->noteReplaced(value, replacement);
    function_.replace(value, replacement);
    isChanged_[value] = true;
    hasReplaced_ = true;
  }

  /// Folds `value` again if it or an operand has changed, and says whether it is gone.
  bool catchUp(Value value) {
    if (!kHasInsight && !hasUnfolded_ && !hasReplaced_) return false;
    if (function_[value].has(trait::kList)) {
      if (hasReplaced_) resolveOperands(value);
      return false;
    }
    const auto isChanged = [&](Value other) { return isChanged_[other] != 0; };
    if (!(anyOperand(function_[value], isChanged) | isChanged(value))) return false;
    resolveOperands(value);
    const Instruction before = function_[value];
    const bool isGone = refold(builder_, value);
    isChanged_.resize(function_.instructions.size());
    isChanged_[value] |= isGone || !computeTheSame(before, function_[value]);
    hasReplaced_ |= isGone;
    return isGone;
  }

  void visit(Value value) {
    if (catchUp(value)) return;
    switch (function_[value].opcode) {
      case Phi: return visitPhi(value);
      case Load:
      case Store: return visitAccess(value);
      case Call: now_.callFree = now_.writeFree = ++clock_; return;
      default: break;
    }
    if (function_[value].has(trait::kPure)) {
      share(value);
    } else if (function_[value].has(trait::kEffect) && !function_[value].has(trait::kTerminator)) {
      now_.writeFree = ++clock_;
    }
  }

  void visitWithInsight(Value value, int depth = 0) {
    constexpr int kMostRewritesInARow = 6;
    if (function_[value].is(Phi)) {
      resolveOperands(value);
      return visitPhi(value);
    }
    const size_t firstNew = function_.instructions.size();
    const Value following = function_[value].next;
    if (!catchUp(value) && depth < kMostRewritesInARow) {
      const Value simpler = insight_->simplify(value);
      isChanged_.resize(function_.instructions.size());
      if (simpler) replace(value, function_.resolve(simpler));
    }
    if (following && function_.instructions.size() != firstNew) {
      visitMade(function_[value].block ? value : following, firstNew, depth + 1);
      if (function_[value].block && catchUp(value)) return;
    }
    if (function_[value].block && function_[value].has(trait::kPure)) share(value);
  }

  /// Visits the pure instructions just before `end` that are numbered from `firstNew` on.
  void visitMade(Value end, size_t firstNew, int depth) {
    Value value = end;
    for (Value earlier; (earlier = function_[value].previous) && earlier.index >= firstNew &&
                        function_[earlier].has(trait::kPure);)
      value = earlier;
    while (value != end) visitWithInsight(std::exchange(value, function_[value].next), depth);
  }

  void visitAccess(Value value) {
    const Instruction& access = function_[value];
    if (access.hasEffect()) now_.writeFree = ++clock_;
    if (!access.access().isPlain()) return;
    const Value address = access.operands[0];
    const uint64_t hash = (address.index * 5 + access.immediate) * kGoldenRatio;
    Content& content = contents_[hash >> (64 - kAccessCacheBits)];
    if (content.writeFree == now_.writeFree && content.address == address &&
        content.offset == access.immediate && function_.typeOf(content.value) == access.type &&
        flow_.dominators.dominates(content.block, access.block)) {
      return replace(value, content.value);
    }
    content = {address, access.immediate, now_.writeFree, access.block,
               access.is(Load) ? value : access.operands[1]};
  }

  void visitPhi(Value phi) {
    Value only;
    bool hasUndefined = false;
    for (size_t index = 0; const Value input : function_.operands(phi)) {
      if (kHasInsight && !insight_->isLive(function_.phiBlocks(phi)[index++])) {
        hasUndefined = true;
        continue;
      }
      if (input == phi || input == only) continue;
      if (function_[input].is(Undefined)) {
        hasUndefined = true;
      } else if (std::exchange(only, input)) {
        return;
      }
    }
    if (!only) {
      const Value undefined = function_.undefined(function_.typeOf(phi));
      isChanged_.resize(function_.instructions.size());
      return replace(phi, undefined);
    }
    const BlockId home = function_[only].block;
    const BlockId block = function_[phi].block;
    // The block of a call dominates its landing pad too, where it has no result.
    const bool mayUnwind = home && function_[function_.blocks[home].last].is(Invoke) &&
                           (function_[only].is(Result) || function_.isInvoked(only));
    if (!hasUndefined || !home ||
        (home != block && !mayUnwind && flow_.dominators.dominates(home, block))) {
      replace(phi, only);
    }
  }

  decltype(auto) formOf(Value value) const {
    if constexpr (kHasInsight) {
      return withoutPromises(function_[value]);
    } else {
      return function_[value];
    }
  }

  void share(Value value) {
    const Instruction& instruction = formOf(value);
    const size_t mask = table_.size() - 1;
    size_t slot = hashOf(instruction) & mask;
    while (table_[slot].value && !computeTheSame(formOf(table_[slot].value), instruction)) {
      slot = (slot + 1) & mask;
    }
    Entry& entry = table_[slot];
    if (entry.value &&
        flow_.dominators.dominates(function_[entry.value].block, instruction.block) &&
        (entry.callFree == now_.callFree || kHasInsight || !isCheap(instruction))) {
      if (kHasInsight) function_[entry.value].detail &= function_[value].detail;
      replace(value, entry.value);
    } else if (!kHasInsight || entry.value || ++entries_ < mask) {
      entry = {value, now_.callFree};
    }
  }

  Function& function_;
  const Dominance& flow_;
  Insight* insight_;
  Builder builder_;
  Vector<Entry> table_;  ///< Open addressing.
  size_t entries_ = 0;   ///< Counted only where rules may add instructions.
  std::array<Content, 1 << kAccessCacheBits> contents_;

  IdVector<BlockId, Stretches> stretchesAtEnd_;
  SparedVector<Value, Flag> isChanged_;  ///< Since its users were folded.
  const bool hasUnfolded_;
  Stretches now_;
  uint32_t clock_ = 0;
  bool hasReplaced_ = false;
};

}  // namespace

void numberValues(Function& function, const ControlFlow& flow) {
  function.resolveAliases();
  Numbering<false>(function, flow, nullptr).run();
}

void numberValues(Function& function, const Dominance& flow, Insight& insight) {
  Numbering<true>(function, flow, &insight).run();
  function.resolveAliases();
}

}  // namespace tenon
