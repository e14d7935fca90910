#include "tenon/regalloc/transfers.h"

#include <algorithm>
#include <numeric>

#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

class TransferFinder {
 public:
  TransferFinder(const MachineFunction& function, const Predecessors& predecessors,
                 const Positions& positions, const Webs& webs, const Allocation& allocation,
                 const Homes& homes)
      : function_(function),
        predecessors_(predecessors),
        positions_(positions),
        webs_(webs),
        homes_(homes),
        isDirty_(allocation.pieceCount) {}

  Transfers run() {
    result_.storesAtDefinitions.resize(webs_.all.size());
    result_.onEdges.reserve(function_.phiInputPool.size());
    findPhiCopies();
    if (!homes_.splitWebs().empty()) ends_.resize(function_.blocks.size());
    for (const VirtualId web : homes_.splitWebs()) connect(web);
    sortBy(result_.inBlocks, [](const auto& transfer) { return transfer.position; });
    sortEdgeTransfers();
    return std::move(result_);
  }

 private:
  /// A change of place, with null for the slot. It is on an edge if `source` is set.
  struct Step {
    const Segment* from;
    const Segment* to;
    Position position;
    BlockId source;
  };
  /// Where a web is stored.
  struct Stores {
    enum class Kind : uint8_t { Nowhere, AtDefinitions, AtExits, InOneBlock } kind;
    BlockId block;
  };
  /// A phi copy into a split web.
  struct PhiCopy {
    VirtualId web;
    BlockId to;
    BlockId from;
    uint32_t transfer;
    auto operator<=>(const PhiCopy&) const = default;
  };

  /// A counting sort by source. Few sources have transfers toward several targets.
  void sortEdgeTransfers() {
    auto& all = result_.onEdges;
    if (all.size() < 2) return;
    IdVector<BlockId, uint32_t> next(function_.blocks.size());
    for (const auto& transfer : all) ++next[transfer.from];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    Vector<Transfers::OnEdge> sorted;
    sorted.resizeUnset(all.size());
    for (const auto& transfer : all) sorted[next[transfer.from]++] = transfer;
    for (uint32_t first = 0; first < sorted.size(); first = next[sorted[first].from]) {
      const std::span group(&sorted[first], next[sorted[first].from] - first);
      if (!std::ranges::is_sorted(group, {}, [](const auto& each) { return each.to.index; }))
        sortBy(group, [](const auto& each) { return each.to.index; });
    }
    all.swap(sorted);
  }

  float edgeFrequency(BlockId from, BlockId to) const {
    const float frequency = function_.blocks[from].frequency;
    const auto edges = function_.edges(from);
    if (edges.size() == 2) return frequency * edges[edges[0].target == to ? 0 : 1].probability;
    return std::min(frequency, function_.blocks[to].frequency);
  }

  void findPhiCopies() {
    for (const BlockId block : function_.blocks.ids()) {
      for (const PhiInput& input : function_.phiInputs(block)) {
        const VirtualId to = webs_.webOf[input.to];
        const VirtualId from = webs_.webOf[input.from];
        if (to == from) continue;
        const Position start = positions_.rangeOf(block).start;
        if (homes_.slotOf(to).slot) {
          phiCopies_.push_back(
              {to, block, input.predecessor, static_cast<uint32_t>(result_.onEdges.size())});
        }
        const Storage source = homes_.placeAt(from, positions_.rangeOf(input.predecessor).end - 1);
        result_.onEdges.push_back(
            {input.predecessor, block, {source, homes_.placeAt(to, start), from, to}});
      }
    }
    std::sort(phiCopies_.begin(), phiCopies_.end());
  }

  void connect(VirtualId web) {
    if (homes_.segmentsOf(web).empty()) return;
    const auto first = std::lower_bound(phiCopies_.begin(), phiCopies_.end(),
                                        PhiCopy{web, BlockId(0), BlockId(0)});
    const auto last =
        std::find_if(first, phiCopies_.end(), [&](const PhiCopy& a) { return a.web != web; });
    const std::span<const PhiCopy> phiCopies(first, last);
    steps_.clear();
    findStepsInBlocks(web);
    findStepsOnEdges(web, phiCopies);

    using enum Stores::Kind;
    const Stores stores =
        function_.virtuals[web].isConstant ? Stores{Nowhere} : placeStores(web, phiCopies);
    result_.storesAtDefinitions[web] = stores.kind == AtDefinitions;
    if (stores.kind == InOneBlock) {
      const Position start = positions_.rangeOf(stores.block).start;
      result_.inBlocks.push_back({start, {homes_.placeAt(web, start), homes_.slotOf(web), web}});
    }
    for (const Step& step : steps_) {
      if (step.to == nullptr && (stores.kind != AtExits || !isDirty_[step.from->piece])) continue;
      const Move move{placeOf(web, step.from), placeOf(web, step.to), web};
      if (move.from == move.to) continue;
      if (step.source) {
        result_.onEdges.push_back({step.source, positions_.blockAt(step.position), move});
      } else {
        result_.inBlocks.push_back({step.position, move});
      }
    }
    if (stores.kind != AtDefinitions) return;
    for (const PhiCopy& phiCopy : phiCopies) {
      Transfers::OnEdge copy = result_.onEdges[phiCopy.transfer];
      if (!copy.move.to.reg) continue;
      copy.move.to = homes_.slotOf(web);
      result_.onEdges.push_back(copy);
    }
  }

  Storage placeOf(VirtualId web, const Segment* segment) const {
    return segment != nullptr ? Storage{segment->reg} : homes_.slotOf(web);
  }

  void findStepsInBlocks(VirtualId web) {
    const auto isBlockStart = [&](Position position) {
      return positions_.rangeOf(positions_.blockAt(position)).start == position;
    };
    const auto segments = homes_.segmentsOf(web);
    auto range = webs_.rangesOf(web).begin();
    for (const Segment& segment : segments) {
      const auto [start, end] = segment.range;
      while (range->end <= start) ++range;
      const bool follows = &segment != segments.data() && (&segment)[-1].range.end == start;
      const bool precedes = &segment != &segments.back() && (&segment)[1].range.start == end;
      if (start > range->start && !isBlockStart(start)) {
        steps_.push_back({follows ? &segment - 1 : nullptr, &segment, start});
      }
      if (end < range->end && !precedes && !isBlockStart(end)) {
        steps_.push_back({&segment, nullptr, end});
      }
    }
  }

  void findStepsOnEdges(VirtualId web, std::span<const PhiCopy> phiCopies) {
    // Where the web is in its slot on both sides there is nothing to do, so it is enough to look
    // around the segments.
    const auto segments = homes_.segmentsOf(web);
    const auto isPhiCopy = [&](BlockId from, BlockId to) {
      const auto found =
          std::lower_bound(phiCopies.begin(), phiCopies.end(), PhiCopy{web, to, from});
      return found != phiCopies.end() && found->to == to && found->from == from;
    };
    for (const Segment& segment : segments) {
      const auto [entered, exited] = endsCoveredBy(segment.range);
      for (BlockId block = entered.first; block < entered.second; ++block.index)
        ends_[block].atEntry = &segment;
      for (BlockId block = exited.first; block < exited.second; ++block.index)
        ends_[block].atExit = &segment;
    }
    const auto isOwn = [&](const Segment* segment) {
      return segment != nullptr && segment->web == web;
    };
    for (const Segment& segment : segments) {
      const auto [entered, exited] = endsCoveredBy(segment.range);
      for (BlockId block = entered.first; block < entered.second; ++block.index) {
        for (const BlockId source : predecessors_.of(block)) {
          const Segment* from = ends_[source].atExit;
          if (from == &segment) continue;
          if (!isOwn(from)) from = nullptr;
          if ((from != nullptr && from->piece == segment.piece) || isPhiCopy(source, block))
            continue;
          steps_.push_back({from, &segment, positions_.rangeOf(block).start, source});
        }
      }
      for (BlockId source = exited.first; source < exited.second; ++source.index) {
        for (const MachineEdge& edge : function_.edges(source)) {
          if (isOwn(ends_[edge.target].atEntry)) continue;
          const Position start = positions_.rangeOf(edge.target).start;
          if (isLiveAt(web, start) && !isPhiCopy(source, edge.target))
            steps_.push_back({&segment, nullptr, start, source});
        }
      }
    }
  }

  /// The blocks whose entries `range` covers, and those whose exits it does, each up to but not
  /// including the second.
  std::array<std::pair<BlockId, BlockId>, 2> endsCoveredBy(Range range) const {
    const BlockId first = positions_.blockAt(range.start);
    const BlockId last = positions_.blockAt(range.end - 1);
    return {{{BlockId(first.index + (positions_.rangeOf(first).start != range.start)),
              BlockId(last.index + 1)},
             {first, BlockId(last.index + (positions_.rangeOf(last).end == range.end))}}};
  }

  bool isLiveAt(VirtualId web, Position position) const {
    const auto ranges = webs_.rangesOf(web);
    const size_t next = countLeading(ranges, [&](Range range) { return range.end <= position; });
    return next != ranges.size() && ranges[next].start <= position;
  }

  /// Also finds the pieces that may hold something newer than the slot.
  Stores placeStores(VirtualId web, std::span<const PhiCopy> phiCopies) {
    float atDefinitions = 0;
    const auto noteDefinition = [&](Position position, float frequency) {
      const Segment* segment = homes_.segmentAt(web, position);
      if (segment == nullptr) return;
      isDirty_[segment->piece] = true;
      atDefinitions += frequency;
    };
    for (const Use& use : webs_.usesOf(web)) {
      if (isDefinition(use.role)) noteDefinition(use.position, use.frequency);
    }
    for (const PhiCopy& phiCopy : phiCopies) {
      noteDefinition(positions_.rangeOf(phiCopy.to).start, edgeFrequency(phiCopy.from, phiCopy.to));
    }
    for (const Step& step : steps_) {
      if (step.from != nullptr && step.to != nullptr) isDirty_[step.to->piece] = true;
    }
    const bool hasOneDefinition = !webs_.all[web].hasSeveralValues && phiCopies.empty();
    float atExits = 0;
    BlockId above;  // Dominates all the exits.
    for (const Step& step : steps_) {
      if (step.to != nullptr || !isDirty_[step.from->piece]) continue;
      const BlockId block = positions_.blockAt(step.position);
      atExits +=
          step.source ? edgeFrequency(step.source, block) : function_.blocks[block].frequency;
      const BlockId from = step.source ? step.source : block;
      if (hasOneDefinition) above = above ? function_.commonDominator(above, from) : from;
    }
    using enum Stores::Kind;
    Stores best{atDefinitions <= atExits ? AtDefinitions : AtExits};
    // One store is shorter than several that run as often, and no better than one at the
    // definition.
    constexpr float kHair = 1.02F;
    float least = std::min(atDefinitions / kHair, atExits * kHair);
    const BlockId defined = positions_.blockAt(webs_.rangesOf(web).front().start);
    for (; above && above > defined; above = function_.blocks[above].dominator) {
      const float frequency = function_.blocks[above].frequency;
      if (frequency >= least || !homes_.placeAt(web, positions_.rangeOf(above).start).reg) continue;
      least = frequency;
      best = {InOneBlock, above};
    }
    return best;
  }

  /// Of the latest webs to have a register there.
  struct BlockEnds {
    const Segment* atEntry = nullptr;
    const Segment* atExit = nullptr;
  };

  const MachineFunction& function_;
  const Predecessors& predecessors_;
  const Positions& positions_;
  const Webs& webs_;
  const Homes& homes_;
  Transfers result_;
  Vector<Flag> isDirty_;
  Vector<PhiCopy> phiCopies_;
  Vector<Step> steps_;
  IdVector<BlockId, BlockEnds> ends_;
};

}  // namespace

Transfers findTransfers(const MachineFunction& function, const Predecessors& predecessors,
                        const Positions& positions, const Webs& webs, const Allocation& allocation,
                        const Homes& homes) {
  return TransferFinder(function, predecessors, positions, webs, allocation, homes).run();
}

}  // namespace tenon
