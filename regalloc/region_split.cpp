#include "tenon/regalloc/region_split.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

constexpr uint32_t kSmallBundle = 256;
constexpr float kForbidden = -std::numeric_limits<float>::infinity();
/// Spill placement need not converge, so it stops after this many updates for each node.
constexpr size_t kUpdatesPerNode = 8;

/// For each four bits, 1 where one is clear: registers are credited four at a time, without a
/// branch.
constexpr auto kClearBits = [] {
  std::array<std::array<float, 4>, 16> table{};
  for (unsigned bit = 0; bit < 4 * table.size(); ++bit)
    table[bit / 4][bit % 4] = ~(bit / 4) >> bit % 4 & 1;
  return table;
}();

constexpr Position upToReadPosition(Position position) { return (position + 1) & ~1U; }

}  // namespace

RegionSplitter::RegionSplitter(const MachineFunction& function, const Positions& positions,
                               const Assignment& assignment)
    : function_(function),
      positions_(positions),
      assignment_(assignment),
      ends_(function.blocks.size() * 2),
      blocks_(function.blocks.size()),
      passages_(ends_.size() + 1) {
  for (End end = 0; end < ends_.size(); ++end) ends_[end] = {end, end};
  const auto find = [&](End end) {
    while (ends_[end].bundle != end) end = ends_[end].bundle = ends_[ends_[end].bundle].bundle;
    return end;
  };
  for (const BlockId block : function.blocks.ids()) {
    for (const MachineEdge& edge : function.edges(block)) {
      const End from = find(block.index * 2 + 1);
      const End to = find(edge.target.index * 2);
      if (from == to) continue;
      ends_[to].bundle = from;
      std::swap(ends_[to].next, ends_[from].next);  // Joins two rings.
    }
  }
  for (End end = 0; end < ends_.size(); ++end) {
    ends_[end].bundle = find(end);
    ++ends_[ends_[end].bundle].ringSize;
  }
}

void RegionSplitter::followChanges() {
  for (const auto& [range, reg, isTaken] : assignment_.changes().subspan(changesSeen_)) {
    const BlockId last = positions_.blockAt(range.end - 1);
    for (BlockId block = positions_.blockAt(range.start); block <= last; ++block.index) {
      RegisterSet& known = blocks_[block].taken[reg.registerClass()];
      isTaken && !known.empty() ? known.add(reg) : void(known = {});
    }
  }
  changesSeen_ = assignment_.changes().size();
}

/// The registers that are not free throughout `range`, which include all of the other class.
RegisterSet RegionSplitter::takenIn(Range range) const {
  const RegisterSet spared = assignment_.available(class_) - positions_.clobberedAcross(range);
  return {~(spared - assignment_.occupancy().takenAmong(spared, range)).mask};
}

RegisterSet RegionSplitter::takenIn(BlockId block) {
  RegisterSet& known = blocks_[block].taken[class_];
  if (known.empty()) known = takenIn(positions_.rangeOf(block));
  return known;
}

uint32_t RegionSplitter::nodeAt(End end) {
  const End bundle = ends_[end].bundle;
  uint32_t& node = ends_[bundle].node;
  if (node == kNone) {
    node = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({bundle});
  }
  return node;
}

/// Adds the spans that have uses and reach an end of their block, and marks the blocks that the
/// interval merely passes through.
void RegionSplitter::addEndSpans(const Cutting& rest) {
  uint32_t use = 0;
  for (const Range& range : rest.ranges) {
    const BlockId first = positions_.blockAt(range.start);
    const BlockId last = positions_.blockAt(range.end - 1);
    const uint32_t firstWhole = first.index + (positions_.rangeOf(first).start != range.start);
    const uint32_t endWhole = last.index + (positions_.rangeOf(last).end == range.end);
    for (uint32_t block = firstWhole; block < endWhole; ++block)
      blocks_[BlockId(block)].liveThrough = search_;
    if (firstWhole < endWhole) {
      passedEnds_.push_back({firstWhole * 2, (endWhole - firstWhole) * 2});
      passedEndCount_ += passedEnds_.back().count;
    }

    while (use < rest.uses.size() && rest.uses[use].position < range.end) {
      const BlockId block = positions_.blockAt(rest.uses[use].position);
      const Range whole = positions_.rangeOf(block);
      const Range part{std::max(range.start, whole.start), std::min(range.end, whole.end)};
      const uint32_t firstUse = use;
      while (use < rest.uses.size() && rest.uses[use].position < part.end) ++use;
      const bool entersLive = part.start == whole.start;
      const bool exitsLive = part.end == whole.end;
      if (!entersLive && !exitsLive) continue;
      blocks_[block].liveThrough = 0;
      const Span span{.range = part,
                      .uses = {firstUse, use - firstUse},
                      .frequency = function_.blocks[block].frequency,
                      .entry = entersLive ? nodeAt(block.index * 2) : kNone,
                      .exit = exitsLive ? nodeAt(block.index * 2 + 1) : kNone,
                      .taken = entersLive && exitsLive ? takenIn(block) : takenIn(part)};
      // A use counts only toward an end that some register can reach from it.
      const bool isOpen = !(candidates_ - span.taken).empty();
      const auto reaches = [&](Range way) {
        return isOpen || !(candidates_ - takenIn(way)).empty();
      };
      if (entersLive && reaches({part.start, rest.uses[firstUse].extent().end}))
        nodes_[span.entry].reach += span.frequency;
      if (exitsLive && reaches({rest.uses[use - 1].position, part.end}))
        nodes_[span.exit].reach += span.frequency;
      spans_.push_back(span);
    }
  }
}

/// The ends at `bundle` of the blocks that the interval passes through. Where every block may
/// leave for one label, a bundle spans the function, and the interval is the shorter list.
std::span<const RegionSplitter::End> RegionSplitter::passagesAt(End bundle) {
  size_t count = 0;
  const auto consider = [&](End end, bool isInBundle) {
    passages_[count] = end;
    count += isInBundle & (blocks_[BlockId(end / 2)].liveThrough == search_);
  };
  if (ends_[bundle].ringSize > passedEndCount_ + kSmallBundle) {
    for (const Slice ends : passedEnds_) {
      for (End end = ends.first; end < ends.first + ends.count; ++end)
        consider(end, ends_[end].bundle == bundle);
    }
  } else {
    End end = bundle;
    do {
      consider(end, true);
    } while ((end = ends_[end].next) != bundle);
  }
  return std::span(passages_).first(count);
}

/// Adds the spans that pass through the blocks at a node's bundle.
void RegionSplitter::spreadFrom(uint32_t node) {
  if (nodes_[node].reach <= 0) {
    nodes_[node].isHopeless = true;
    return;
  }
  const auto passages = passagesAt(nodes_[node].bundle);

  float surplus = nodes_[node].reach;
  for (const End passage : passages) {
    const BlockId block(passage / 2);
    const float push = std::array{storeCost_, 1.0F}[passage % 2] * cost::kObstacleWeight *
                       function_.blocks[block].frequency;
    surplus -= push * static_cast<float>((candidates_ - takenIn(block)).empty());
  }
  nodes_[node].isHopeless = surplus <= 0;
  if (surplus <= 0) return;

  for (const End passage : passages) {
    const BlockId block(passage / 2);
    if (blocks_[block].liveThrough != search_) continue;
    const float frequency = function_.blocks[block].frequency;
    const RegisterSet taken = takenIn(block);
    // A block with no free register is an obstacle to each of its bundles separately.
    std::array<uint32_t, 2> nodes{kNone, kNone};
    nodes[passage % 2] = node;
    if (!(candidates_ - taken).empty()) {
      const uint32_t other = nodes[1 - passage % 2] = nodeAt(passage ^ 1);
      blocks_[block].liveThrough = 0;
      nodes_[other].reach =
          std::min(nodes_[other].reach + frequency, std::max(nodes_[other].reach, surplus));
      if (other != node) {
        link(node, {other, kNone, taken, frequency, passage % 2 == 0});
        link(other, {node, kNone, taken, frequency, passage % 2 != 0});
      }
    }
    spans_.push_back({positions_.rangeOf(block), {}, frequency, nodes[0], nodes[1], taken});
  }
}

inline void RegionSplitter::link(uint32_t from, Link link) {
  link.next = std::exchange(nodes_[from].firstLink, static_cast<uint32_t>(links_.size()));
  links_.push_back(link);
}

/// The registers that are free in the most frequent blocks.
RegisterSet RegionSplitter::chooseCandidates(IntervalId parent) const {
  // One unused callee-saved register is as good as another.
  const Interval& interval = assignment_[parent];
  const Register fresh = assignment_.firstOf(candidates_ & unpaid_, interval);
  RegisterSet contenders = (candidates_ - unpaid_) | RegisterSet::of({fresh});
  std::array<float, kRegisterCount> credits{};
  const unsigned first = RegisterSet::all(class_).lowest().index;
  const unsigned groups = (std::bit_width(contenders.mask >> first) + 3) / 4;
  for (unsigned base = first; base < first + 4 * groups; base += 4) {
    std::array<float, 4> sums{};
    for (const Span& span : spans_) {
      const auto& isFree = kClearBits[span.taken.mask >> base & 15];
      const float worth =
          span.frequency * std::array{1.0F, cost::kUseEmphasis}[span.uses.count != 0];
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += isFree[i] * worth;
    }
    std::ranges::copy(sums, credits.begin() + base);
  }
  if (fresh) credits[fresh.index] -= firstUseCost_;
  if (const Register reg = assignment_.bestHint(interval, contenders))
    credits[reg.index] *= cost::kHintBonus;

  RegisterSet chosen;
  for (unsigned i = 0; i < cost::kRegionCandidates && !contenders.empty(); ++i) {
    Register best = assignment_.firstOf(contenders, interval);
    for (const Register reg : assignment_.inOrder(interval)) {
      if (contenders.contains(reg) && credits[reg.index] > credits[best.index]) best = reg;
    }
    chosen.add(best);
    contenders.remove(best);
  }
  return chosen;
}

RegionSplitter::FreeEnds RegionSplitter::freeEnds(const Span& span, Register reg) const {
  FreeEnds ends{assignment_.occupancy().firstTaken(reg, span.range),
                assignment_.occupancy().endOfTaken(reg, span.range)};
  for (const Claim& claim : positions_.claimsAcross(span.range)) {
    if (!claim.clobbered.contains(reg)) continue;
    ends.until = std::min(ends.until, writePosition(claim.instruction));
    ends.from = std::max(ends.from, writePosition(claim.instruction));
  }
  ends.from = upToReadPosition(ends.from);
  return ends;
}

/// To be in a register at the exit of a block takes its last instruction.
inline bool RegionSplitter::isOpenAtExit(const Span& span, Register reg) const {
  const Range last{span.range.end - 2, span.range.end};
  return assignment_.occupancy().isFreeAt(reg, last.start) &&
         assignment_.occupancy().isFreeAt(reg, last.start + 1) &&
         !positions_.clobberedAcross(last).contains(reg);
}

/// Where the register is taken somewhere in `span`.
RegionSplitter::OpenEnds RegionSplitter::openEnds(const Span& span, Register reg,
                                                  std::span<const Use> uses) const {
  const auto [start, end] = span.range;
  if (uses.empty()) {
    return {span.entry != kNone && assignment_.occupancy().isFreeAt(reg, start),
            span.exit != kNone && isOpenAtExit(span, reg)};
  }
  const FreeEnds free = freeEnds(span, reg);
  // A piece may not end between the two positions of an operand that is read late.
  const auto straddles = [&](const Use& use) {
    return use.isLate && use.position + 1 == free.until;
  };
  return {free.until != start &&
              !(uses.front().position == start && std::ranges::any_of(uses, straddles)),
          free.from < end, free};
}

void RegionSplitter::addBiases(const Span& span, Register reg, std::span<const Use> uses) {
  float atEntry = 1;
  float atExit = isDefinition(uses.front().role) ? 1 : storeCost_;
  if (span.taken.contains(reg)) {
    const OpenEnds ends = openEnds(span, reg, uses);
    if (uses.front().extent().end > ends.free.until) atEntry = -storeCost_;
    if (uses.back().position < ends.free.from) atExit = -1;
    if (!ends.atEntry) atEntry = -storeCost_ * cost::kEdgeBorderCost;
    if (!ends.atExit) atExit = -cost::kEdgeBorderCost;
  }
  if (span.entry != kNone) nodes_[span.entry].bias += atEntry * span.frequency;
  if (span.exit != kNone) nodes_[span.exit].bias += atExit * span.frequency;
}

/// Of a span without uses, in which the register is taken.
inline void RegionSplitter::addObstacle(const Span& span, Register reg) {
  const auto push = [&](uint32_t node, float accesses, bool isOpen) {
    nodes_[node].bias -= (isOpen ? accesses : accesses * cost::kEdgeBorderCost) * span.frequency;
  };
  if (span.entry != kNone)
    push(span.entry, storeCost_, assignment_.occupancy().isFreeAt(reg, span.range.start));
  if (span.exit != kNone) push(span.exit, 1, isOpenAtExit(span, reg));
}

/// Starts from the nodes that want the register; an undecided neighbour does not hold one back.
void RegionSplitter::placeSpills(Register reg) {
  queue_.clear();
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    Node& node = nodes_[i];
    node.preference = node.bias < 0 ? -1 : 0;
    node.isQueued = node.bias > 0;
    if (node.isQueued) queue_.push_back(i);
  }
  for (size_t next = 0; next < queue_.size() && next < nodes_.size() * kUpdatesPerNode; ++next) {
    Node& node = nodes_[queue_[next]];
    node.isQueued = false;
    float sum = node.bias;
    for (uint32_t i = node.firstLink; i != kNone; i = links_[i].next) {
      const Link& link = links_[i];
      sum += link.frequency *
             static_cast<float>(nodes_[link.node].preference * !link.taken.contains(reg));
    }
    const int8_t preference = sum > 0 ? 1 : -1;
    if (std::exchange(node.preference, preference) == preference) continue;
    for (uint32_t i = node.firstLink; i != kNone; i = links_[i].next) {
      Node& neighbour = nodes_[links_[i].node];
      const bool mayChange = (neighbour.preference > 0) != (preference > 0);
      if (!mayChange || neighbour.isQueued || links_[i].taken.contains(reg)) continue;
      neighbour.isQueued = true;
      queue_.push_back(links_[i].node);
    }
  }
}

/// Leaves the preferences for `reg` in the nodes, and gives the accesses that they save.
float RegionSplitter::settle(Register reg, std::span<const Use> uses) {
  for (Node& node : nodes_) node.bias = node.isHopeless ? kForbidden : 0;
  for (const Span& span : spans_) {
    if (span.uses.count != 0) {
      addBiases(span, reg, span.uses.in(uses));
    } else if (span.taken.contains(reg)) {
      addObstacle(span, reg);
    }
  }
  placeSpills(reg);
  float gain = unpaid_.contains(reg) ? -firstUseCost_ : 0;
  for (const Node& node : nodes_) {
    if (node.preference <= 0) continue;
    gain += node.bias;
    for (uint32_t i = node.firstLink; i != kNone; i = links_[i].next) {
      const Link& link = links_[i];
      if (nodes_[link.node].preference > 0 || link.taken.contains(reg)) continue;
      gain -= link.isForward ? link.frequency * storeCost_ : link.frequency;
    }
  }
  return gain;
}

/// The register keeps the uses that it can reach from either end of the span, and no more.
[[gnu::always_inline]] inline void RegionSplitter::addRegionRanges(const Span& span, Register reg,
                                                                   std::span<const Use> uses,
                                                                   Cutting& region) const {
  bool entersInRegister = span.entry != kNone && bestPlacement_[span.entry];
  bool exitsInRegister = span.exit != kNone && bestPlacement_[span.exit];
  if (!entersInRegister && !exitsInRegister) return;
  FreeEnds ends{span.range.end, span.range.start};
  if (span.taken.contains(reg)) {
    const OpenEnds open = openEnds(span, reg, uses);
    entersInRegister &= open.atEntry;
    exitsInRegister &= open.atExit;
    ends = open.free;
  } else if (entersInRegister && exitsInRegister) {
    return region.ranges.push_back(span.range);
  }
  if (entersInRegister) {
    Position end = span.range.start + 1;
    for (const Use& use : uses) {
      // Stopping short of a whole instruction keeps all its operands in one piece.
      const auto isCut = [&](const Use& other) {
        return other.position == use.position && other.extent().end > ends.until;
      };
      if (use.position >= ends.until ||
          (use.position + 1 == ends.until && std::any_of(uses.begin(), uses.end(), isCut))) {
        break;
      }
      end = std::max(end, use.extent().end);
    }
    region.ranges.push_back({span.range.start, end});
  }
  if (exitsInRegister) {
    const auto first = std::find_if(uses.begin(), uses.end(),
                                    [&](const Use& use) { return use.position >= ends.from; });
    region.ranges.push_back(
        {first != uses.end() ? first->position : span.range.end - 2, span.range.end});
  }
}

void RegionSplitter::cut(Register reg, Cutting& rest, Cutting& region) {
  leftover_.clear();
  for (const Span& span : spans_) addRegionRanges(span, reg, span.uses.in(rest.uses), leftover_);
  Vector<Range>& parts = leftover_.ranges;
  sortBy(parts, [](Range part) { return part.start; });
  region.clear();
  for (const Range& part : parts) {
    const bool continues =
        !region.ranges.empty() && region.ranges.back().end == part.start && part.start % 2 == 0;
    continues ? void(region.ranges.back().end = part.end) : region.ranges.push_back(part);
  }

  leftover_.clear();
  auto part = region.ranges.begin();
  for (Range range : rest.ranges) {
    for (; part != region.ranges.end() && part->start < range.end; ++part) {
      if (range.start < part->start) leftover_.ranges.push_back({range.start, part->start});
      range.start = upToReadPosition(part->end);
    }
    if (range.start < range.end) leftover_.ranges.push_back(range);
  }
  part = region.ranges.begin();
  for (const Use& use : rest.uses) {
    while (part != region.ranges.end() && part->end <= use.position) ++part;
    (part != region.ranges.end() && part->start <= use.position ? region : leftover_)
        .uses.push_back(use);
  }
  assert(areCovered(region.uses, region.ranges) && areCovered(leftover_.uses, leftover_.ranges));
  std::swap(rest, leftover_);
}

Register RegionSplitter::carve(IntervalId parent, bool isRedefined, Cutting& rest,
                               Cutting& region) {
  for (const Node& node : nodes_) ends_[node.bundle].node = kNone;
  nodes_.clear();
  spans_.clear();
  links_.clear();
  passedEnds_.clear();
  passedEndCount_ = 0;
  ++search_;
  class_ = function_.virtuals[assignment_[parent].web].registerClass;
  storeCost_ = isRedefined ? 1 : cost::kSingleStoreCost;
  unpaid_ = assignment_.unpaid(assignment_[parent]);
  firstUseCost_ = assignment_.firstUseCost(assignment_[parent]);
  candidates_ = assignment_[parent].usable;
  followChanges();
  addEndSpans(rest);
  if (nodes_.empty()) return {};
  // The blocks next to the uses are enough to choose by, and choosing early prunes the search.
  uint32_t node = 0;
  for (const size_t nearest = nodes_.size(); node < nearest;) spreadFrom(node++);
  candidates_ = chooseCandidates(parent);
  while (node < nodes_.size()) spreadFrom(node++);

  Register best;
  float bestGain = 0;
  for (const Register reg : assignment_.inOrder(assignment_[parent])) {
    if (!candidates_.contains(reg)) continue;
    const float gain = settle(reg, rest.uses);
    if (!(gain > bestGain)) continue;
    best = reg;
    bestGain = gain;
    bestPlacement_.resize(nodes_.size());
    std::transform(nodes_.begin(), nodes_.end(), bestPlacement_.begin(),
                   [](const Node& node) { return node.preference > 0; });
  }
  if (!best) return {};
  cut(best, rest, region);
  return region.ranges.empty() ? Register() : best;
}

}  // namespace tenon
