#include "tenon/regalloc/slow_path.h"

#include <algorithm>

#include "tenon/ir/cost_model.h"

namespace tenon {

float SlowPathSplitter::chanceOutsideLoops(BlockId block) const {
  const auto& blocks = function_.blocks;
  for (BlockId header = blocks[block].loopHeader; header; header = blocks[header].outerHeader)
    block = header;
  return blocks[block].chance;
}

/// Or anything over `limit`, if it is that.
float SlowPathSplitter::chanceOfLikeliestCall(IntervalId id, float limit) const {
  float likeliest = 0;
  for (const Range& range : assignment_.rangesOf(id)) {
    for (const Claim& claim : positions_.claimsAcross(range)) {
      if (!function_.instructions[claim.instruction].has(machine_trait::kCall)) continue;
      const BlockId block = positions_.blockAt(readPosition(claim.instruction));
      likeliest = std::max(likeliest, chanceOutsideLoops(block));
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
  if (interval.tier != 0 || !assignment_.needsFirstUse(id) || !function_.policy.shrinkWraps ||
      function_.instructions.size() > cost::kLargestWhoseEntryMatters ||
      function_.virtuals[interval.web].isConstant || assignment_.callsAcross(id) == 0) {
    return false;
  }
  const float limit = cost::kChanceOfASlowPath * interval.chance;
  const float chance = chanceOfLikeliestCall(id, limit);
  if (chance > limit || assignment_.costWithout(id) < chance || !isReducible()) return false;

  fast.clear();
  slow.clear();
  const auto partAt = [&](Position position) -> Cutting& {
    return chanceOutsideLoops(positions_.blockAt(position)) <= chance ? slow : fast;
  };
  for (const Range& range : assignment_.rangesOf(id)) {
    for (Position start = range.start, end; start < range.end; start = end) {
      end = std::min(range.end, positions_.rangeOf(positions_.blockAt(start)).end);
      Vector<Range>& ranges = partAt(start).ranges;
      const bool continues = start != range.start && !ranges.empty() && ranges.back().end == start;
      continues ? void(ranges.back().end = end) : ranges.push_back({start, end});
    }
  }
  for (const Use& use : assignment_.usesOf(id)) partAt(use.position).uses.push_back(use);
  return !fast.ranges.empty();
}

}  // namespace tenon
