#include "tenon/regalloc/slow_path.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/cost_model.h"

namespace tenon {

/// The header of the outermost loop around `position`, or else its block.
BlockId SlowPathSplitter::outermostAt(Position position) const {
  const auto& blocks = function_.blocks;
  BlockId block = positions_.blockAt(position);
  for (BlockId header = blocks[block].loopHeader; header; header = blocks[header].outerHeader)
    block = header;
  return block;
}

/// Or anything over `limit`, if it is that.
float SlowPathSplitter::chanceOfLikeliestCall(IntervalId id, float limit) const {
  float likeliest = 0;
  for (const Range& range : assignment_.rangesOf(id)) {
    for (const Claim& claim : positions_.claimsAcross(range)) {
      if (!function_.instructions[claim.instruction].has(machine_trait::kCall)) continue;
      const BlockId block = outermostAt(readPosition(claim.instruction));
      likeliest = std::max(likeliest, function_.blocks[block].chance);
      if (likeliest > limit) return likeliest;
    }
  }
  return likeliest;
}

/// A cycle with several entries is no loop, so a border might lie inside it.
bool SlowPathSplitter::isReducible() {
  if (isReducible_) return *isReducible_;
  isReducible_ = true;
  for (const BlockId block : function_.blocks.ids()) {
    for (const MachineEdge& edge : function_.edges(block)) {
      const MachineBlock& target = function_.blocks[edge.target];
      if (edge.target <= block && (target.loopHeader != edge.target || block >= target.loopEnd))
        isReducible_ = false;
    }
  }
  return *isReducible_;
}

bool SlowPathSplitter::split(IntervalId id, Cutting& fast, Cutting& slow) {
  const Interval& interval = assignment_[id];
  if (interval.tier != 0 || !function_.policy.shrinkWraps ||
      function_.instructions.size() > cost::kLargestWhoseEntryMatters ||
      function_.virtuals[interval.web].isConstant || assignment_.callsAcross(id) == 0) {
    return false;
  }
  const float limit = cost::kChanceOfASlowPath * interval.chance;
  const float chance = chanceOfLikeliestCall(id, limit);
  if (chance > limit || assignment_.costWithout(id) < chance || !assignment_.needsFirstUse(id) ||
      !isReducible())
    return false;

  fast.clear();
  slow.clear();
  const auto uses = assignment_.usesOf(id);
  auto use = uses.begin();
  for (const Range& range : assignment_.rangesOf(id)) {
    const Cutting* previous = nullptr;
    for (Position start = range.start, end; start < range.end; start = end) {
      const BlockId block = outermostAt(start);
      const Range whole = function_.blocks[block].loopEnd ? positions_.rangeOfLoop(block, function_)
                                                          : positions_.rangeOf(block);
      end = std::min(range.end, whole.end);
      Cutting& part = function_.blocks[block].chance <= chance ? slow : fast;
      std::exchange(previous, &part) == &part ? void(part.ranges.back().end = end)
                                              : part.ranges.push_back({start, end});
      for (; use != uses.end() && use->position < end; ++use) part.uses.push_back(*use);
    }
  }
  return !fast.ranges.empty();
}

}  // namespace tenon
