#include "tenon/regalloc/linear_scan.h"

#include <algorithm>
#include <optional>
#include <queue>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"
#include "tenon/regalloc/assignment.h"
#include "tenon/regalloc/crowding.h"
#include "tenon/regalloc/region_split.h"
#include "tenon/regalloc/slow_path.h"

namespace tenon {
namespace {

using Stage = Interval::Stage;
using Order = Tactics::Order;

/// The largest loop throughout which a crowded web may hold a register.
constexpr Position kSmallLoop = 512;

class LinearScan {
 public:
  LinearScan(const MachineFunction& function, const Positions& positions, Webs& webs,
             const RegisterBudget& budget, const Tactics& tactics)
      : function_(function),
        positions_(positions),
        webs_(webs),
        tactics_(tactics),
        decisions_(budget.decisions),
        assignment_(function, positions, webs, budget, tactics),
        slowPaths_(function, positions, assignment_) {}

  Allocation run() {
    IdVector<VirtualId, Flag> isSeen(webs_.all.size());
    const Vector<VirtualId> crowded = findCrowdedWebs(webs_, positions_);
    for (const VirtualId web : crowded) isSeen[web] = true;
    for (const VirtualId value : webs_.byStart) {
      const VirtualId web = webs_.webOf[value];
      if (isSeen[web]) continue;
      isSeen[web] = true;
      if (tactics_.order != Order::ByCost && assignment_.takeForLocal(web)) continue;
      const IntervalId id = assignment_.addWhole(web);
      if (tactics_.order == Order::CrossersLast && assignment_.callsAcross(id) > 0) {
        setAside(id);
        continue;
      }
      if (tactics_.splitsSlowPaths && assignment_[id].allowed != assignment_[id].usable &&
          slowPaths_.split(id, rest_, piece_)) {
        note({Decision::Kind::SplitAtSlowPath, web, static_cast<float>(piece_.uses.size())});
        for (const Cutting* part : {&piece_, &rest_})
          pending_.push_back(assignment_.addPiece(web, Stage::Region, part->ranges, part->uses));
      } else {
        pending_.push_back(id);
      }
      if (tactics_.order != Order::ByCost) placePending();
    }
    std::ranges::stable_sort(pending_, {}, [&](IntervalId id) { return assignment_[id].cost; });
    placePending();
    for (const VirtualId web : crowded) splitCrowded(web);
    while (!setAside_.empty()) {
      const IntervalId id = setAside_.top().second;
      setAside_.pop();
      if (!assignment_.takeFreeRegister(id)) outbidOrSplit(id);
      placePending();
    }
    return assignment_.finish();
  }

 private:
  void placePending() {
    while (!pending_.empty()) {
      const IntervalId id = pending_.back();
      pending_.pop_back();
      if (assignment_.takeFreeRegister(id)) continue;
      if (assignment_[id].stage == Stage::Loop && assignment_.takeFromIdleHolder(id, pending_)) {
        // It is the heavier, and would only take its register back.
        note({.kind = Decision::Kind::Displaced,
              .web = assignment_[pending_.back()].web,
              .rival = assignment_[id].web});
        setAside(pending_.back());
        pending_.pop_back();
        continue;
      }
      const size_t waiting = pending_.size();
      const bool hasEvicted = assignment_.takeByEviction(id, pending_);
      if (decisions_ != nullptr) noteContest(id, std::span(pending_).subspan(waiting));
      if (hasEvicted) continue;
      if (assignment_[id].stage == Stage::Minimal) {
        throw function_.source->internalError("an instruction needs more registers than there are");
      }
      setAside(id);
    }
  }

  void setAside(IntervalId id) {
    const Interval& interval = assignment_[id];
    float priority = tactics_.order == Order::ByCost ? interval.cost : interval.weight;
    if (tactics_.order == Order::CrossersLast) priority = assignment_.costWithout(id);
    setAside_.emplace(priority, id);
  }

  /// For an interval that found no free register.
  void noteContest(IntervalId id, std::span<const IntervalId> evicted) {
    using enum Decision::Kind;
    const Interval& interval = assignment_[id];
    for (const IntervalId other : evicted) {
      const Interval& loser = assignment_[other];
      note({Evicted, loser.web, loser.weight, interval.reg, interval.web, interval.weight});
    }
    if (interval.reg) return;
    if (interval.allowed.empty()) return note({Clobbered, interval.web});
    const bool declined = !(interval.allowed & assignment_.unpaid(interval)).empty() &&
                          !assignment_.isWorthFirstUse(id);
    note({declined ? NotWorthIt : Outweighed, interval.web,
          declined ? assignment_.costWithout(id) : interval.weight});
  }
  void note(const Decision& decision) {
    if (decisions_ != nullptr) decisions_->all.push_back(decision);
  }

  /// Those who lose their register look again only afterwards, lest they take it back.
  void outbidOrSplit(IntervalId id) {
    outbidden_.clear();
    if (isHot(assignment_[id]) && assignment_[id].stage <= Stage::Region &&
        assignment_.callsAcross(id) > 0)
      assignment_.outbid(id, outbidden_);
    for (const IntervalId other : outbidden_)
      note({.kind = Decision::Kind::Outbidden,
            .web = assignment_[other].web,
            .rival = assignment_[id].web});
    if (outbidden_.empty() || !assignment_.takeFreeRegister(id)) split(id);
    for (const IntervalId other : outbidden_) {
      if (!assignment_.takeFreeRegister(other)) setAside(other);
    }
  }

  void startCutting(IntervalId id) {
    rest_.clear();
    appendTo(rest_.ranges, assignment_.rangesOf(id));
    appendTo(rest_.uses, assignment_.usesOf(id));
  }

  void split(IntervalId id) {
    const Interval interval = assignment_[id];
    startCutting(id);
    if (interval.stage == Stage::Run) return splitAtWidestGaps(interval.web);

    const bool spansBlocks = positions_.blockAt(rest_.ranges.front().start) !=
                             positions_.blockAt(rest_.ranges.back().end - 1);
    if (spansBlocks && interval.stage < Stage::LastRegion) {
      if (isWorthARegion(interval)) splitOffRegion(id);
      splitOffLoops(interval.web, Stage::Loop,
                    [&](std::span<const Use> uses) { return loopWorthAPiece(interval.web, uses); });
    }
    if (!rest_.uses.empty())
      note({Decision::Kind::CutIntoRuns, interval.web, static_cast<float>(rest_.uses.size())});
    splitIntoRuns(interval);
  }

  bool isHot(const Interval& interval) const { return interval.cost >= tactics_.leastHotCost; }

  /// A few rare uses do well enough from a slot. Many would lengthen the code with their reloads.
  bool isWorthARegion(const Interval& interval) const {
    return interval.uses.count >= cost::kUsesWorthARegion ||
           (interval.uses.count > 1 && isHot(interval));
  }

  void splitOffRegion(IntervalId id) {
    if (!regions_) {
      regions_.emplace(function_, positions_, assignment_);
      assignment_.recordChanges();
    }
    const VirtualId web = assignment_[id].web;
    const Register reg = regions_->carve(id, webs_.all[web].hasSeveralValues, rest_, piece_);
    if (!reg) return;
    note({Decision::Kind::GivenRegion, web, static_cast<float>(piece_.uses.size()), reg});
    // A region that is evicted may look for another, as long as it is smaller than its parent.
    const bool mayRetry = !rest_.uses.empty() || assignment_[id].stage == Stage::Whole;
    const Stage stage = mayRetry ? Stage::Region : Stage::LastRegion;
    assignment_.assign(assignment_.addPiece(web, stage, piece_.ranges, piece_.uses), reg);
  }

  /// The outermost small loop around `position`, or an empty range.
  Range smallLoopAround(Position position) const {
    Range loop{};
    for (BlockId header = function_.blocks[positions_.blockAt(position)].loopHeader; header;
         header = function_.blocks[header].outerHeader) {
      const Range outer = positions_.rangeOfLoop(header, function_);
      if (outer.end - outer.start > kSmallLoop) break;
      loop = outer;
    }
    return loop;
  }

  /// The innermost loop around the first of `uses`, if it makes no call, what is left of `web`
  /// enters it, and its uses there outweigh that. Otherwise an empty range.
  Range loopWorthAPiece(VirtualId web, std::span<const Use> uses) const {
    const BlockId header = function_.blocks[positions_.blockAt(uses.front().position)].loopHeader;
    if (!header || header == kEntryBlock) return {};
    const Range loop = positions_.rangeOfLoop(header, function_);
    const std::span<const Range> ranges = rest_.ranges;
    const size_t next = countLeading(ranges, [&](Range range) { return range.end <= loop.start; });
    if (!ranges[next].contains(loop.start) || positions_.callsAcross(loop) > 0) return {};
    const float borders = function_.blocks[function_.blocks[header].dominator].frequency *
                          (webs_.all[web].hasSeveralValues ? 2 : 1);
    float gain = -cost::kUsesWorthALoop * borders;
    for (size_t i = 0; i < uses.size() && uses[i].position < loop.end && gain <= 0; ++i)
      gain += uses[i].frequency;
    return gain > 0 ? loop : Range{};
  }

  /// Makes a piece of `rest_` in each loop that `choose` gives for the uses from some one on, and
  /// leaves it the other uses.
  void splitOffLoops(VirtualId web, Stage stage, auto choose) {
    const std::span<const Range> ranges = rest_.ranges;
    const std::span<Use> uses = rest_.uses;
    size_t kept = 0;
    Position done = 0;
    BlockId tried;
    for (size_t next = 0; next < uses.size();) {
      const BlockId header = function_.blocks[positions_.blockAt(uses[next].position)].loopHeader;
      const Range loop =
          std::exchange(tried, header) != header ? choose(uses.subspan(next)) : Range{};
      if (loop.start == loop.end || loop.start < done) {
        done = uses[next].position + 1;
        uses[kept++] = uses[next++];
        continue;
      }
      piece_.clear();
      while (next < uses.size() && uses[next].position < loop.end)
        piece_.uses.push_back(uses[next++]);
      for (size_t i = countLeading(ranges, [&](Range range) { return range.end <= loop.start; });
           i < ranges.size() && ranges[i].start < loop.end; ++i) {
        piece_.ranges.push_back(
            {std::max(ranges[i].start, loop.start), std::min(ranges[i].end, loop.end)});
      }
      note({Decision::Kind::SplitAtLoop, web, static_cast<float>(piece_.uses.size())});
      pending_.push_back(assignment_.addPiece(web, stage, piece_.ranges, piece_.uses));
      done = loop.end;
    }
    rest_.uses.resize(kept);
  }

  /// Gives a crowded web a piece in each small loop that uses it, and runs elsewhere.
  void splitCrowded(VirtualId web) {
    const IntervalId id = assignment_.addWhole(web);
    note({Decision::Kind::Outweighed, web, assignment_[id].weight});
    startCutting(id);
    splitOffLoops(web, Stage::Region, [&](std::span<const Use> uses) {
      return smallLoopAround(uses.front().position);
    });
    splitIntoRuns(Interval(assignment_[id]));
    placePending();
  }

  /// A run is uses in one range and one block, with no call between them.
  void splitIntoRuns(const Interval& interval) {
    auto range = rest_.ranges.begin();
    for (auto first = rest_.uses.begin(); first != rest_.uses.end();) {
      while (range->end <= first->position) ++range;
      const Position limit =
          std::min(range->end, positions_.rangeOf(positions_.blockAt(first->position)).end);
      auto last = first + 1;
      for (; last != rest_.uses.end() && last->position < limit; ++last) {
        // One instruction finds a value in one place, however often it reads it.
        if (last->position == last[-1].position) continue;
        const Range between{last[-1].position, last->position + 1};
        if ((interval.usable - positions_.clobberedAcross(between) - assignment_.unpaid(interval))
                .empty() ||
            positions_.callsAcross(between) > 0) {
          break;
        }
      }
      addLocalPiece(interval.web, {first, last});
      first = last;
    }
  }

  /// To be out of its register there frees that for longest (Belady 1966). Each gap that is over
  /// half the widest is cut, so a run is cut only a few times over.
  void splitAtWidestGaps(VirtualId web) {
    const std::span<const Use> uses = rest_.uses;
    const auto gapBefore = [&](size_t i) { return uses[i].position - uses[i - 1].position; };
    Position widest = 0;
    for (size_t i = 1; i < uses.size(); ++i) widest = std::max(widest, gapBefore(i));
    for (size_t first = 0, i = 1; i <= uses.size(); ++i) {
      if (i < uses.size() && 2 * gapBefore(i) <= widest) continue;
      addLocalPiece(web, uses.subspan(first, i - first));
      first = i;
    }
  }

  void addLocalPiece(VirtualId web, std::span<const Use> uses) {
    const bool isOneInstruction = uses.front().position == uses.back().position;
    Range range = uses.front().extent();
    bool needsRegister = false;
    for (const Use& use : uses) {
      range.end = std::max(range.end, use.extent().end);
      needsRegister |= use.needsRegister;
    }
    if (isOneInstruction && !needsRegister) return;
    pending_.push_back(assignment_.addPiece(web, isOneInstruction ? Stage::Minimal : Stage::Run,
                                            std::span(&range, 1), uses));
  }

  const MachineFunction& function_;
  const Positions& positions_;
  const Webs& webs_;
  const Tactics tactics_;
  Decisions* decisions_;
  Assignment assignment_;
  std::optional<RegionSplitter> regions_;
  SlowPathSplitter slowPaths_;
  Vector<IntervalId> pending_;
  Vector<IntervalId> outbidden_;
  std::priority_queue<std::pair<float, IntervalId>> setAside_;
  Cutting rest_;
  Cutting piece_;
};

}  // namespace

Allocation linearScan(const MachineFunction& function, const Positions& positions, Webs& webs,
                      const RegisterBudget& budget, const Tactics& tactics) {
  return LinearScan(function, positions, webs, budget, tactics).run();
}

}  // namespace tenon
