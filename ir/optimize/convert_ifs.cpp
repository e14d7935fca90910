// If-conversion, of triangles and diamonds:
//
//   head:  branch %c, arm, join                 head:  %y = add %x, 4
//   arm:   %y = add %x, 4;  jump join                  %z = select %c, %y, %x
//   join:  %z = phi head: %x, arm: %y
//
// Two tests of one value that share a target become one, if together they test a range.
#include <algorithm>

#include "tenon/ir/builder.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/debug/bindings.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/optimize/conditions.h"
#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/cost.h"

namespace tenon {
namespace {

using enum Opcode;

/// To find a phi's input takes a search.
constexpr size_t kMostWaysToSelectFrom = 64;

class IfConverter {
 public:
  explicit IfConverter(Function& function)
      : function_(function), graph_(function), builder_(function) {}

  bool run() {
    bool hasChanged = false;
    for (const BlockId head : graph_.order()) {
      const auto isBranch = [&] { return function_[function_.blocks[head].last].is(Branch); };
      if (isBranch()) hasChanged |= mergeTests(head, 0) || mergeTests(head, 1);
      if (isBranch()) hasChanged |= convert(head);
    }
    return hasChanged;
  }

 private:
  bool isOnlyEntered(BlockId block) const {
    return graph_.predecessors(block).size() == 1 && !hasPhis(function_, block);
  }

  /// What it costs to run `block` in any case; nothing if that cannot be done.
  std::optional<unsigned> costToSpeculate(BlockId block) const {
    unsigned total = 0;
    for (const Value value : function_.instructionsOf(block)) {
      const Instruction& each = function_[value];
      if (!each.next) break;
      if ((!isCheap(each) && !each.is(Select)) || each.type.isVector() ||
          function_.typeOf(each.operands[0]).bits() > 64 || each.type.bits() > 64 ||
          (each.is(FCompare) && function_.isStrictFloat))
        return {};
      total += each.is(Truncate) ? 0 : 1;
      if (total > cost::kMostSpeculated) return {};
    }
    return total;
  }

  void hoistInto(BlockId head, BlockId block) {
    for (const Value value : function_.instructionsOf(block)) {
      if (function_[value].next) moveBefore(function_, value, function_.blocks[head].last);
    }
  }

  static bool isPredictable(std::span<const Edge> edges) {
    const auto [least, most] = std::minmax(edges[0].weight, edges[1].weight);
    return most > cost::kOddsOfAPredictableBranch * uint64_t{least};
  }

  bool convert(BlockId head) {
    std::array<BlockId, 2> arms, joins;
    unsigned total = 0;
    for (size_t side = 0; side < 2; ++side) {
      const BlockId next = function_.edges(head)[side].target;
      const bool isArm = isOnlyEntered(next) && function_[function_.blocks[next].last].is(Jump);
      arms[side] = isArm ? next : head;
      joins[side] = isArm ? function_.edges(next)[0].target : next;
      const auto own = isArm ? costToSpeculate(next) : 0;
      if (!own) return false;
      total += *own;
    }
    const BlockId join = joins[0];
    if (join != joins[1] || graph_.predecessors(join).size() > kMostWaysToSelectFrom) return false;
    const Value condition = function_[function_.blocks[head].last].operands[0];
    bool isPossible = true;
    forEachPhi(function_, join, [&](Value phi) {
      const Value first = phiInput(function_, phi, arms[0]),
                  second = phiInput(function_, phi, arms[1]);
      if (first == second || function_[first].is(Undefined) || function_[second].is(Undefined))
        return;
      const Type type = function_.typeOf(phi);
      isPossible &= type.isInteger() ? type.bits() <= 64 : isFloatLimit(condition, first, second);
      ++total;
    });
    if (!isPossible || total > cost::kMostSpeculated ||
        (total > 0 && isPredictable(function_.edges(head))))
      return false;

    for (const BlockId arm : arms) {
      if (arm == head) continue;
      hoistInto(head, arm);
      forgetBindings(function_, arm, join);
    }
    builder_.insertBefore(function_.blocks[head].last);
    forEachPhi(function_, join, [&](Value phi) {
      const Value chosen = builder_.select(condition, phiInput(function_, phi, arms[0]),
                                           phiInput(function_, phi, arms[1]));
      for (size_t i = 0; i < function_.operands(phi).size(); ++i) {
        if (std::ranges::count(arms, function_.phiBlocks(phi)[i]) != 0)
          function_.operands(phi)[i] = chosen;
      }
    });
    turnIntoJump(function_, head, arms[0] == head ? 0 : 1);
    return true;
  }

  /// Whether the choice is of the lesser or the greater, which takes one instruction.
  bool isFloatLimit(Value condition, Value first, Value second) const {
    const Instruction& test = function_[condition];
    return test.is(FCompare) && function_.typeOf(first).bits() <= 64 &&
           std::ranges::is_permutation(std::span(test.operands).first(2),
                                       std::array{first, second});
  }

  /// For which values `block` takes this edge.
  std::optional<RangeTest> testOf(BlockId block, size_t edge) const {
    const Instruction& test = function_[function_[function_.blocks[block].last].operands[0]];
    if (!test.is(Compare)) return {};
    return RangeTest::of(function_, edge == 0 ? test.condition() : negated(test.condition()),
                         test.operands[0], test.operands[1]);
  }

  /// Nothing unless they touch or overlap, and leave some number out.
  static std::optional<WrappedRange> united(WrappedRange first, WrappedRange second) {
    if (first.contains((second.first - 1) & first.mask) ==
        first.contains((second.last + 1) & first.mask))
      return {};
    if (!first.contains((second.first - 1) & first.mask)) std::swap(first, second);
    const WrappedRange whole{first.first, second.last, first.mask};
    return whole.contains(first) && whole.contains(second) && whole.span() != whole.mask
               ? std::optional(whole)
               : std::nullopt;
  }

  /// `head` leaves by edge `side` for a target that the block on its other edge has too.
  bool mergeTests(BlockId head, size_t side) {
    const BlockId shared = function_.edges(head)[side].target,
                  next = function_.edges(head)[1 - side].target;
    if (!isOnlyEntered(next) || !function_[function_.blocks[next].last].is(Branch) ||
        graph_.predecessors(shared).size() > kMostWaysToSelectFrom)
      return false;
    const size_t edge = function_.edges(next)[0].target == shared ? 0 : 1;
    if (function_.edges(next)[edge].target != shared) return false;
    const auto first = testOf(head, side), second = testOf(next, edge);
    if (!first || !second || first->subject != second->subject) return false;
    const auto range = united(first->range, second->range);
    if (!range) return false;
    bool agree = costToSpeculate(next).value_or(UINT32_MAX) <= 2;
    forEachPhi(function_, shared, [&](Value phi) {
      agree = agree && phiInput(function_, phi, head) == phiInput(function_, phi, next);
    });
    if (!agree) return false;
    const Value branch = function_.blocks[next].last;
    builder_.insertBefore(branch);
    const WrappedRange tested = range->span() <= range->mask / 2 ? *range : range->complement();
    const bool holdsInside = (tested.first == range->first) == (edge == 0);
    const Value distance = builder_.binary(Sub, first->subject, static_cast<int64_t>(tested.first));
    const Value merged = builder_.compare(holdsInside ? Condition::Ule : Condition::Ugt, distance,
                                          static_cast<int64_t>(tested.span()));
    function_[branch].operands[0] = merged;
    turnIntoJump(function_, head, 1 - side);
    // That block now runs where it did not.
    forgetBindings(function_, next, next);
    for (const Value value : function_.instructionsOf(next))
      function_.setLocation(value, function_.locationOf(function_.blocks[head].last));
    return true;
  }

  Function& function_;
  const FlowGraph graph_;
  Builder builder_;
};

}  // namespace

bool convertIfs(Function& function) {
  return function.blocks.size() > 2 && IfConverter(function).run();
}

}  // namespace tenon
