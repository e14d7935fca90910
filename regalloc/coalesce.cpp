// Coalescing (Chaitin 1982): merges the two sides of each phi copy, hottest first and by
// union-find, unless they are live at once. The copies that remain become affinities, which are
// hints for the choice of registers.
#include <algorithm>
#include <set>
#include <utility>

#include "tenon/ir/support/sort.h"
#include "tenon/regalloc/webs.h"

namespace tenon {
namespace {

struct Copy {
  float frequency;
  VirtualId to;
  VirtualId from;
};

Vector<Copy> copiesByFrequency(const MachineFunction& function) {
  Vector<Copy> copies;
  copies.reserve(function.phiInputPool.size());
  for (const BlockId block : function.blocks.ids()) {
    for (const PhiInput& input : function.phiInputs(block)) {
      if (!function.virtuals[input.from].isDefined) continue;
      assert(!function.virtuals[input.from].isConstant);  // Its web would get no slot.
      const auto edges = function.edges(input.predecessor);
      float frequency = function.blocks[input.predecessor].frequency;
      // A copy on a branch's edge may cost a jump as well.
      if (edges.size() == 2) frequency *= 2 * edges[edges[0].target == block ? 0 : 1].probability;
      if (edges.size() > 2) frequency = std::min(frequency, function.blocks[block].frequency);
      copies.push_back({frequency, input.to, input.from});
    }
  }
  sortBy(copies, [](const Copy& copy) { return greatestFirst(copy.frequency); });
  return copies;
}

bool overlap(std::span<const Range> many, std::span<const Range> few) {
  for (const Range& range : few) {
    const size_t next = countLeading(many, [&](Range other) { return other.end <= range.start; });
    if (next == many.size()) return false;
    if (many[next].start < range.end) return true;
  }
  return false;
}

class Coalescer {
 public:
  explicit Coalescer(Webs& webs) : webs_(webs), members_(webs.all.size()) {}

  VirtualId find(VirtualId value) {
    auto& parent = webs_.webOf;
    while (parent[value] != value) value = parent[value] = parent[parent[value]];
    return value;
  }

  void tryToMerge(VirtualId large, VirtualId small) {
    if (webs_.all[large].ranges.count < webs_.all[small].ranges.count) std::swap(large, small);
    if (large == small || interfere(large, small)) return;
    mergeRuns(small, kWholly);
    members_[small].earlierRun = latestRunOf(large);
    members_[large].latestRun = small;
    mergeRuns(large, !kWholly);
    webs_.webOf[small] = large;
    webs_.all[large].hasSeveralValues = true;
    webs_.all[large].uses.count += std::exchange(webs_.all[small].uses.count, 0);
    members_[large].isUnfinished = true;
  }

  bool isUnfinished(VirtualId web) const { return members_[web].isUnfinished; }

  /// Joins the ranges that touch between blocks.
  void finish(VirtualId id) {
    mergeRuns(id, kWholly);
    Web& web = webs_.all[id];
    const auto ranges = web.ranges.in(webs_.ranges);
    uint32_t last = 0;
    for (const Range& range : ranges.subspan(1)) {
      if (range.start == ranges[last].end && range.start % 2 == 0) {
        ranges[last].end = range.end;
      } else {
        ranges[++last] = range;
      }
    }
    web.ranges.count = last + 1;
    members_[id].isUnfinished = false;
  }

 private:
  struct Member {
    bool isUnfinished = false;
    uint32_t rangeRoom = 0;  ///< How many ranges fit where the web's are.
    /// A web's ranges may still lie in several sorted runs, each with the member that brought it.
    VirtualId latestRun;
    VirtualId earlierRun;
  };
  static constexpr bool kWholly = true;
  static constexpr uint32_t kShortRun = 64;

  VirtualId latestRunOf(VirtualId web) const {
    return members_[web].latestRun ? members_[web].latestRun : web;
  }

  /// Thousands of copies may join the same two long webs, so their conflict is found only once.
  bool interfere(VirtualId large, VirtualId small) {
    const bool isLong = webs_.all[small].ranges.count > kShortRun;
    const std::pair pair(std::min(large, small), std::max(large, small));
    if (isLong && conflicts_.contains(pair)) return true;
    for (VirtualId few = latestRunOf(small); few; few = members_[few].earlierRun) {
      for (VirtualId many = latestRunOf(large); many; many = members_[many].earlierRun) {
        if (!overlap(webs_.rangesOf(many), webs_.rangesOf(few))) continue;
        if (isLong) conflicts_.insert(pair);
        return true;
      }
    }
    return false;
  }

  /// A long run waits for one of like length, so that a web of many values is not quadratic.
  void mergeRuns(VirtualId web, bool wholly) {
    for (VirtualId run = latestRunOf(web); run != web;) {
      const VirtualId earlier = members_[run].earlierRun;
      Slice& ranges = webs_.all[run].ranges;
      if (!wholly && webs_.all[earlier].ranges.count > std::max(kShortRun, 2 * ranges.count))
        return;
      mergeRanges(earlier, std::exchange(ranges, {}));
      run = members_[web].latestRun = earlier;
    }
  }

  /// Merges from the back, in place, after moving to twice the room if need be.
  void mergeRanges(VirtualId into, Slice added) {
    Vector<Range>& pool = webs_.ranges;
    Slice& kept = webs_.all[into].ranges;
    const uint32_t total = kept.count + added.count;
    if (members_[into].rangeRoom < total) {
      const auto first = static_cast<uint32_t>(pool.size());
      members_[into].rangeRoom = total * 2;
      pool.resizeUnset(pool.size() + members_[into].rangeRoom);
      std::copy_n(pool.begin() + kept.first, kept.count, pool.begin() + first);
      kept.first = first;
    }
    Range* const merged = pool.data() + kept.first;
    const Range* const others = pool.data() + added.first;
    for (uint32_t i = kept.count, j = added.count; j > 0;) {
      Range& last = merged[i + j - 1];
      last = i > 0 && merged[i - 1].start > others[j - 1].start ? merged[--i] : others[--j];
    }
    kept.count = total;
  }

  Webs& webs_;
  IdVector<VirtualId, Member> members_;
  std::set<std::pair<VirtualId, VirtualId>> conflicts_;
};

void addAffinity(Webs& webs, VirtualId web, VirtualId other, float frequency) {
  const auto index = static_cast<uint32_t>(webs.affinities.size());
  webs.affinities.push_back({other, frequency, std::exchange(webs.all[web].firstAffinity, index)});
}

}  // namespace

void coalescePhis(const MachineFunction& function, Webs& webs) {
  const Vector<Copy> copies = copiesByFrequency(function);
  if (copies.empty()) return;
  Coalescer coalescer(webs);
  if (function.policy.sharesSlots) {
    for (const Copy& copy : copies) {
      coalescer.tryToMerge(coalescer.find(copy.to), coalescer.find(copy.from));
    }
  }
  for (const Copy& copy : copies) {
    for (const VirtualId value : {copy.to, copy.from}) webs.webOf[value] = coalescer.find(value);
    const VirtualId to = webs.webOf[copy.to];
    const VirtualId from = webs.webOf[copy.from];
    if (coalescer.isUnfinished(to)) coalescer.finish(to);
    if (to == from) continue;
    addAffinity(webs, to, from, copy.frequency);
    addAffinity(webs, from, to, copy.frequency);
  }
}

}  // namespace tenon
