// Loop-invariant code motion for loads, and for calls that write nothing. Each takes along the pure
// values that it needs; the others are for the back end to move, which knows about registers.
//
// What may fault moves only if each entry to the loop would have run it.
#include <algorithm>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/optimize/aliases.h"
#include "tenon/ir/optimize/optimize.h"

namespace tenon {
namespace {

using enum Opcode;

// These keep time linear.
constexpr size_t kMostWrites = 96;
constexpr size_t kMostBlocksInALoop = 200;
constexpr int kDeepestAddress = 6;

class LoadHoister {
 public:
  LoadHoister(Function& function, const LoopNest& flow, const ModuleFacts& facts)
      : function_(function), flow_(flow), aliases_(function, facts) {}

  bool hoistFrom(LoopId loop) {
    loop_ = loop;
    preheader_ = preheaderOf(flow_, loop);
    const auto blocks = flow_.loops.blocksOf(loop);
    if (!preheader_ || blocks.size() > kMostBlocksInALoop || !findWrites()) return false;
    bool hasMoved = false;
    // Up to the first way out or round, and the first call that may not come back.
    bool isCertain = true;
    for (const BlockId block : blocks) {
      const bool runsEachTrip = std::ranges::all_of(
          lastBlocks_, [&](BlockId last) { return flow_.dominators.dominates(block, last); });
      for (const Value value : function_.instructionsOf(block)) {
        if (isHoistable(value, isCertain && runsEachTrip)) {
          speculated_.pushIf(!(isCertain && runsEachTrip), value);
          hoist(value);
          hasMoved = true;
        } else if (const Instruction& each = function_[value];
                   each.hasEffect() && !each.has(trait::kTerminator)) {
          isCertain &= ((each.is(Store) || isFill(each)) && each.access().isPlain()) ||
                       each.is(LifetimeMarker) || alwaysReturns(each);
        }
      }
    }
    return hasMoved;
  }

  /// A load that now runs where it did not may find memory of another type, and serve loads of that
  /// type. Until it does, its tag holds for all its users, so it can first leave every loop.
  void untagSpeculated() {
    for (const Value load : speculated_) function_[load].setAliasTag({});
  }

 private:
  static bool alwaysReturns(const Instruction& each) {
    constexpr uint8_t kBoth = call::kFinishes | call::kNeverUnwinds;
    return each.is(Call) && (each.promises() & kBoth) == kBoth;
  }

  bool findWrites() {
    writes_.clear();
    lastBlocks_.clear();
    makesCalls_ = false;
    for (const BlockId block : flow_.loops.blocksOf(loop_)) {
      for (const Value value : function_.instructionsOf(block)) {
        const Instruction& each = function_[value];
        const bool onlyReads = each.is(Call) && (each.detail & call::kReadsOnly) != 0;
        writes_.pushIf(each.hasEffect() && !each.has(trait::kTerminator) && !onlyReads, value);
        makesCalls_ |= each.is(Call) && !onlyReads;
      }
      // An inner loop may never end, as C's `while (1)` need not.
      const auto endsTrip = [&](BlockId next) {
        return !flow_.loops.contains(loop_, next) ||
               flow_.graph.rank(next) <= flow_.graph.rank(block);
      };
      lastBlocks_.pushIf(std::ranges::any_of(flow_.graph.successors(block), endsTrip), block);
      if (writes_.size() > kMostWrites) return false;
    }
    return true;
  }

  bool canBeInvariant(Value value, int depth) const {
    if (isInvariant(function_, flow_, loop_, value)) return true;
    const Instruction& source = function_[value];
    return depth > 0 && source.has(trait::kPure) && !source.has(trait::kMayTrap) &&
           std::ranges::all_of(function_.operands(value),
                               [&](Value operand) { return canBeInvariant(operand, depth - 1); });
  }

  bool isHoistable(Value value, bool isCertain) {
    const Instruction& each = function_[value];
    if (each.is(Call)) {
      const bool isUnchanged = (each.promises() & call::kReadsNothing) != 0 ||
                               ((each.detail & call::kReadsOnly) != 0 && writes_.empty());
      return isCertain && isUnchanged && alwaysReturns(each) &&
             function_.signatureOf(value).results.size() == 1 && !function_.isInvoked(value) &&
             std::ranges::all_of(function_.operands(value), [&](Value operand) {
               return canBeInvariant(operand, kDeepestAddress);
             });
    }
    if (!each.is(Load) || each.hasEffect() || !canBeInvariant(each.operands[0], kDeepestAddress))
      return false;
    const MemoryRange place = placeOf(function_, value);
    // Across a call, a register costs more than the load.
    if (makesCalls_ || (!isCertain && !aliases_.isReadable(place, function_[value].access())))
      return false;
    return std::ranges::none_of(writes_,
                                [&](Value write) { return aliases_.mayWrite(write, place); });
  }

  void hoist(Value value) {
    if (isInvariant(function_, flow_, loop_, value)) return;
    for (const Value operand : function_.operands(value)) hoist(operand);
    moveBefore(function_, value, function_.blocks[preheader_].last);
  }

  Function& function_;
  const LoopNest& flow_;
  const Aliases aliases_;
  LoopId loop_;
  BlockId preheader_;
  bool makesCalls_ = false;
  Vector<Value> writes_;
  Vector<Value> speculated_;
  Vector<BlockId> lastBlocks_;  ///< Those that may end a trip.
};

}  // namespace

bool hoistLoads(Function& function, const ModuleFacts& facts) {
  const LoopNest flow(function);
  if (flow.loops.size() == 0) return false;
  LoadHoister hoister(function, flow, facts);
  bool hasMoved = false;
  for (const LoopId loop : flow.loops.ids()) hasMoved |= hoister.hoistFrom(loop);
  hoister.untagSpeculated();
  return hasMoved;
}

}  // namespace tenon
