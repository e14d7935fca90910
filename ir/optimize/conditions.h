// What the branches on the way to a block say about values, for a walk down the dominator tree.
//
//   if (i < n) { ...; if (i <= n) ... }       the second test is known to hold
#pragma once

#include <optional>

#include "tenon/ir/analysis/control_flow.h"

namespace tenon {

/// The numbers from `first` up to `last`, which wrap around if that is the lower.
struct WrappedRange {
  uint64_t first;
  uint64_t last;
  uint64_t mask;  ///< Of the type.

  /// Those that meet `condition` against `bound`; nothing if all do, or none.
  static std::optional<WrappedRange> where(Condition condition, uint64_t bound, unsigned bits);
  uint64_t span() const { return (last - first) & mask; }
  bool contains(uint64_t number) const { return ((number - first) & mask) <= span(); }
  bool contains(const WrappedRange& other) const {
    return other.span() <= span() && ((other.first - first) & mask) <= span() - other.span();
  }
  WrappedRange complement() const { return {(last + 1) & mask, (first - 1) & mask, mask}; }
};

/// A comparison with a constant, as the values of `subject` for which it holds.
struct RangeTest {
  Value subject;
  WrappedRange range;

  /// It sees through a constant that is added on the left.
  static std::optional<RangeTest> of(const Function& function, Condition condition, Value left,
                                     Value right);
};

class Conditions {
 public:
  Conditions(Function& function, const Dominance& flow)
      : function_(function),
        flow_(flow),
        truths_{function.constant(kI1, 0), function.constant(kI1, 1)} {}

  /// Call it for blocks in a preorder of the dominator tree.
  void enter(BlockId block);
  /// Also assumes that the latest block is left for `target`. The next call of either undoes that.
  void leaveFor(BlockId target);

  std::optional<bool> decide(Condition condition, Value left, Value right) const;
  /// The constant that `value` is known to equal, or none.
  Value constantOf(Value value) const;

 private:
  /// `subject condition other`, in all that `block` dominates.
  struct Fact {
    Value subject;
    Value other;
    Condition condition;
    BlockId block;
    Id<Fact> earlier;  ///< About the same subject.
  };

  std::optional<bool> isWithin(const RangeTest& wanted) const;
  void assumeEdge(BlockId from, BlockId to, BlockId scope);
  void assumeTruth(Value condition, bool holds, BlockId scope, int depth);
  void add(Value subject, Condition condition, Value other, BlockId scope);
  void forgetOutside(BlockId block);
  Id<Fact> latestAbout(Value value) const {
    return value.index < latest_.size() ? latest_[value] : Id<Fact>();
  }

  Function& function_;
  const Dominance& flow_;
  const std::array<Value, 2> truths_;
  BlockId block_;
  IdVector<Id<Fact>, Fact> facts_;
  IdVector<Value, Id<Fact>> latest_;
};

}  // namespace tenon
