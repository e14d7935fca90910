// Scheduling for register pressure, after Sethi and Ullman (1970), in blocks that would spill much.
//
//   a = p < q; b = r < s; c = t < u;            a = p < q; b = r < s; x = a | b;
//   x = a | b; y = x | c                  =>    c = t < u; y = x | c
//
// A vectoriser or a reassociation may list a large tree level by level, which keeps a whole level
// live. Here each pure value that only its own block uses is computed depth first, just before its
// first user. All else keeps its order, and nothing moves up past an effect. In a graph that is no
// tree this can do harm, so the new order is taken only if far fewer values are live at its peak.
#include <algorithm>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

class PressureScheduler {
 public:
  PressureScheduler(Function& function, const UseCounts& uses)
      : function_(function), uses_(uses), nodes_(function.instructions.size()) {}

  void schedule(BlockId block) {
    block_ = block;
    survey();
    const uint32_t before = peakOf(given_);
    if (before < cost::kLeastPressureToReorder) return;
    order_.clear();
    for (const Value value : given_) {
      if (!mayWait(value)) addTree(value);
    }
    if (peakOf(order_) > cost::kMostPressureAfterReordering * before) return;
    for (size_t i = order_.size() - 1; i-- > 0;) {
      if (mayWait(order_[i])) moveBefore(function_, order_[i], order_[i + 1]);
    }
  }

 private:
  struct Node {
    bool isListed = false;  ///< In `given_`, now or for an earlier block.
    bool isOrdered = false;
    uint32_t localUses = 0;
    uint32_t usesMet = 0;
    uint32_t need = 0;  ///< The registers that its tree takes: its Ershov number.
  };

  bool isLocal(Value value) const {
    return function_[value].block == block_ && nodes_[value].isListed;
  }
  bool endsHere(Value value) const { return nodes_[value].localUses == uses_[value]; }
  bool mayWait(Value value) const {
    const Instruction& instruction = function_[value];
    return isLocal(value) && instruction.has(trait::kPure) && !instruction.has(trait::kMayTrap) &&
           uses_[value] > 0 && endsHere(value);
  }

  void survey() {
    given_.clear();
    for (Value value = firstOrdinary(function_, block_); value; value = function_[value].next) {
      given_.push_back(value);
      nodes_[value].isListed = true;
      for (const Value operand : function_.operands(value))
        nodes_[operand].localUses += isLocal(operand);
    }
    for (const Value value : given_) {
      uint32_t need = 1;
      for (const Value operand : function_.operands(value)) {
        const uint32_t other = mayWait(operand) ? nodes_[operand].need : 0;
        need = std::max(need, other) + (need == other);
      }
      nodes_[value].need = need;
    }
  }

  /// The most values of the block that are live at once.
  uint32_t peakOf(std::span<const Value> order) {
    uint32_t live = 0;
    uint32_t peak = 0;
    for (const Value value : order) {
      for (const Value operand : function_.operands(value)) {
        live -= isLocal(operand) && ++nodes_[operand].usesMet == uses_[operand];
      }
      nodes_[value].usesMet = 0;
      live += uses_[value] > 0;
      peak = std::max(peak, live);
    }
    return peak;
  }

  /// Orders the operands that have waited for `root`, the neediest first, and then `root`.
  void addTree(Value root) {
    const auto isWaiting = [&](Value value) { return mayWait(value) && !nodes_[value].isOrdered; };
    stack_.push_back({root, false});
    while (!stack_.empty()) {
      const auto [value, isExpanded] = stack_.back();
      if (isExpanded || nodes_[value].isOrdered) {
        if (!std::exchange(nodes_[value].isOrdered, true)) order_.push_back(value);
        stack_.pop_back();
        continue;
      }
      stack_.back().isExpanded = true;
      const size_t first = stack_.size();
      for (const Value operand : function_.operands(value)) {
        if (isWaiting(operand)) stack_.push_back({operand, false});
      }
      // The top of the stack comes first, and among equals that is the first operand.
      std::reverse(stack_.begin() + first, stack_.end());
      std::ranges::stable_sort(stack_.begin() + first, stack_.end(), {},
                               [&](Visit visit) { return nodes_[visit.value].need; });
    }
  }

  struct Visit {
    Value value;
    bool isExpanded;
  };

  Function& function_;
  const UseCounts& uses_;
  IdVector<Value, Node> nodes_;
  BlockId block_;
  Vector<Value> given_;
  Vector<Value> order_;
  Vector<Visit> stack_;
};

}  // namespace

void orderByPressure(Function& function, std::span<const BlockId> blocks, const UseCounts& uses) {
  if (blocks.empty()) return;
  PressureScheduler scheduler(function, uses);
  for (const BlockId block : blocks) scheduler.schedule(block);
}

}  // namespace tenon
