#include "tenon/regalloc/region_split.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace tenon {
namespace {

constexpr unsigned kCandidates = 2;
constexpr float kForbidden = -std::numeric_limits<float>::infinity();
/// A value with one definition is stored at most once, so leaving a register costs it little.
constexpr float kSingleStoreCost = 0.4F;
/// Votes may in principle cycle; this many for each node ends them.
constexpr size_t kVotesPerNode = 8;

constexpr Position upToReadPosition(Position position) { return (position + 1) & ~1U; }

}  // namespace

RegionSplitter::RegionSplitter(const MachineFunction& function, const Positions& positions,
                               const Assignment& assignment)
    : function_(function),
      positions_(positions),
      assignment_(assignment),
      junctions_(function.blocks.size() * 2),
      nodeOfJunction_(junctions_.size(), kNoNode),
      takenInBlock_(function.blocks.size()) {
  std::iota(junctions_.begin(), junctions_.end(), 0);
  const auto find = [&](uint32_t end) {
    while (junctions_[end] != end) end = junctions_[end] = junctions_[junctions_[end]];
    return end;
  };
  for (const BlockId block : function.blocks.ids()) {
    for (const MachineEdge& edge : function.edges(block)) {
      junctions_[find(edge.target.index * 2)] = find(block.index * 2 + 1);
    }
  }
  for (uint32_t end = 0; end < junctions_.size(); ++end) junctions_[end] = find(end);
}

inline uint32_t RegionSplitter::nodeAt(uint32_t junction) {
  uint32_t& node = nodeOfJunction_[junction];
  if (node == kNoNode) {
    node = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({.junction = junction});
  }
  return node;
}

void RegionSplitter::forgetChangedBlocks() {
  for (const Range& range : assignment_.changes().subspan(changesSeen_)) {
    std::fill(&takenInBlock_[positions_.blockAt(range.start)],
              &takenInBlock_[positions_.blockAt(range.end - 1)] + 1, PerClass<RegisterSet>());
  }
  changesSeen_ = assignment_.changes().size();
}

/// The registers that are not free throughout `range`, which include all of the other class.
RegisterSet RegionSplitter::takenIn(Range range, RegisterClass kind) const {
  const RegisterSet spared = assignment_.available(kind) - positions_.clobberedAcross(range);
  return {~(spared - assignment_.occupancy().takenAmong(spared, range)).mask};
}

void RegionSplitter::collectSpans(const Cutting& rest, RegisterClass kind) {
  forgetChangedBlocks();
  for (const Node& node : nodes_) nodeOfJunction_[node.junction] = kNoNode;
  nodes_.clear();
  spans_.clear();
  uint32_t use = 0;
  for (const Range& range : rest.ranges) {
    for (BlockId block = positions_.blockAt(range.start);; ++block.index) {
      const Range whole = positions_.rangeOf(block);
      const Range part{std::max(range.start, whole.start), std::min(range.end, whole.end)};
      const uint32_t firstUse = use;
      while (use < rest.uses.size() && rest.uses[use].position < part.end) ++use;
      const bool isWhole = part.start == whole.start && part.end == whole.end;
      RegisterSet& known = takenInBlock_[block][kind];
      if (isWhole && known.empty()) known = takenIn(part, kind);
      spans_.push_back(
          {.range = part,
           .uses = {firstUse, use - firstUse},
           .frequency = function_.blocks[block].frequency,
           .entry = part.start == whole.start ? nodeAt(junctions_[block.index * 2]) : kNoNode,
           .exit = part.end == whole.end ? nodeAt(junctions_[block.index * 2 + 1]) : kNoNode,
           .taken = isWhole ? known : takenIn(part, kind)});
      if (whole.end >= range.end) break;
    }
  }
}

void RegionSplitter::linkNodes() {
  const auto isLink = [](const Span& span) {
    return span.uses.count == 0 && span.entry != kNoNode && span.exit != kNoNode &&
           span.entry != span.exit;
  };
  for (const Span& span : spans_) {
    if (!isLink(span)) continue;
    ++nodes_[span.entry].neighbours.count;
    ++nodes_[span.exit].neighbours.count;
  }
  uint32_t total = 0;
  for (Node& node : nodes_) total += std::exchange(node.neighbours, {total, 0}).count;
  neighbours_.resize(total);
  for (uint32_t i = 0; i < spans_.size(); ++i) {
    if (!isLink(spans_[i])) continue;
    Slice& atEntry = nodes_[spans_[i].entry].neighbours;
    Slice& atExit = nodes_[spans_[i].exit].neighbours;
    neighbours_[atEntry.first + atEntry.count++] = {spans_[i].exit, i};
    neighbours_[atExit.first + atExit.count++] = {spans_[i].entry, i};
  }
}

/// The registers that are free in the most frequent blocks.
RegisterSet RegionSplitter::chooseCandidates(IntervalId parent) const {
  constexpr float kUseEmphasis = 3;
  constexpr float kFavouriteBonus = 1.05F;
  RegisterSet usable = assignment_[parent].usable;
  // One register that has not been opened is as good as another.
  usable = (usable - assignment_.unopened()) |
           RegisterSet::of({(usable & assignment_.unopened()).lowest()});
  std::array<float, kRegisterCount> credits{};
  // Where splitting is needed, fewer registers are free than taken.
  for (const Span& span : spans_) {
    const float credit = span.uses.count != 0 ? span.frequency * kUseEmphasis : span.frequency;
    for (const Register reg : usable - span.taken) credits[reg.index] += credit;
  }
  for (const Register reg : usable& assignment_.unopened()) {
    credits[reg.index] -= assignment_.openingCost(spans_.front().range.start);
  }
  if (const Register favourite = assignment_.favourite(parent, usable)) {
    credits[favourite.index] *= kFavouriteBonus;
  }
  RegisterSet chosen;
  while (chosen.size() < kCandidates && chosen != usable) {
    Register best;
    for (const Register reg : usable - chosen) {
      if (!best || credits[reg.index] > credits[best.index]) best = reg;
    }
    chosen.add(best);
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

/// To be in the register at either end of such a span takes its first or its last instruction.
void RegionSplitter::addObstacle(const Span& span, Register reg) {
  const auto [start, end] = span.range;
  if (span.entry != kNoNode) {
    const bool isPossible = assignment_.occupancy().isFree(reg, {start, start + 1});
    nodes_[span.entry].bias += isPossible ? -storeCost_ * span.frequency : kForbidden;
  }
  if (span.exit != kNoNode) {
    const Range last{end - 2, end};
    const bool isPossible = assignment_.occupancy().isFree(reg, last) &&
                            !positions_.clobberedAcross(last).contains(reg);
    nodes_[span.exit].bias += isPossible ? -span.frequency : kForbidden;
  }
}

void RegionSplitter::addBiases(const Span& span, Register reg, std::span<const Use> uses) {
  const bool isDefinedHere = isDefinition(uses.front().role);
  float atEntry = 1;
  float atExit = isDefinedHere ? 1 : storeCost_;
  if (span.taken.contains(reg)) {
    const FreeEnds ends = freeEnds(span, reg);
    // A piece may not end between the two positions of an operand that is read late.
    const auto straddles = [&](const Use& use) {
      return use.isLate && use.position + 1 == ends.until;
    };
    if (uses.front().extent().end > ends.until) atEntry = -storeCost_;
    if (uses.back().position < ends.from) atExit = -1;
    if (ends.until == span.range.start || (uses.front().position == span.range.start &&
                                           std::any_of(uses.begin(), uses.end(), straddles))) {
      atEntry = kForbidden;
    }
    if (ends.from >= span.range.end) atExit = kForbidden;
  }
  if (span.entry != kNoNode) nodes_[span.entry].bias += atEntry * span.frequency;
  if (span.exit != kNoNode) nodes_[span.exit].bias += atExit * span.frequency;
}

/// Starts from the nodes that want the register; an undecided neighbour does not hold one back.
void RegionSplitter::vote(Register reg) {
  queue_.clear();
  for (uint32_t i = 0; i < nodes_.size(); ++i) {
    Node& node = nodes_[i];
    node.vote = node.bias < 0 ? -1 : 0;
    node.isQueued = node.bias > 0;
    if (node.isQueued) queue_.push_back(i);
  }
  for (size_t next = 0; next < queue_.size() && next < nodes_.size() * kVotesPerNode; ++next) {
    Node& node = nodes_[queue_[next]];
    node.isQueued = false;
    float sum = node.bias;
    for (const auto [other, span] : node.neighbours.in(neighbours_)) {
      if (!spans_[span].taken.contains(reg)) sum += spans_[span].frequency * nodes_[other].vote;
    }
    const int8_t vote = sum > 0 ? 1 : -1;
    if (std::exchange(node.vote, vote) == vote) continue;
    for (const auto [other, span] : node.neighbours.in(neighbours_)) {
      Node& neighbour = nodes_[other];
      const bool mayChange = vote > 0 ? neighbour.vote <= 0 : neighbour.vote > 0;
      if (!mayChange || neighbour.isQueued || spans_[span].taken.contains(reg)) continue;
      neighbour.isQueued = true;
      queue_.push_back(other);
    }
  }
}

/// Leaves the votes for `reg` in the nodes, and gives the accesses that they save.
float RegionSplitter::settle(Register reg, std::span<const Use> uses) {
  for (Node& node : nodes_) node.bias = 0;
  for (const Span& span : spans_) {
    if (span.uses.count != 0) {
      addBiases(span, reg, span.uses.in(uses));
    } else if (span.taken.contains(reg)) {
      addObstacle(span, reg);
    }
  }
  vote(reg);
  float gain = 0;
  for (const Node& node : nodes_) {
    if (node.vote <= 0) continue;
    gain += node.bias;
    for (const auto [other, index] : node.neighbours.in(neighbours_)) {
      const Span& span = spans_[index];
      if (nodes_[other].vote > 0 || span.taken.contains(reg)) continue;
      gain -= span.exit == other ? span.frequency * storeCost_ : span.frequency;
    }
  }
  if (assignment_.unopened().contains(reg))
    gain -= assignment_.openingCost(spans_.front().range.start);
  return gain;
}

void RegionSplitter::cut(Register reg, Cutting& rest, Cutting& region) {
  region.clear();
  leftover_.clear();
  for (const Span& span : spans_) {
    const auto uses = span.uses.in(rest.uses);
    const bool entersInRegister = span.entry != kNoNode && bestVotes_[span.entry];
    const bool exitsInRegister = span.exit != kNoNode && bestVotes_[span.exit];
    const auto give = [&](Cutting& to, Range range) {
      if (range.start >= range.end) return;
      const bool continues = range.start == span.range.start && span.entry != kNoNode;
      if (continues && !to.ranges.empty() && to.ranges.back().end == range.start) {
        to.ranges.back().end = range.end;
      } else {
        to.ranges.push_back(range);
      }
      for (const Use& use : uses) {
        if (range.contains(use.position)) to.uses.push_back(use);
      }
    };
    const bool isTaken = span.taken.contains(reg);
    if (entersInRegister == exitsInRegister && (!isTaken || !entersInRegister)) {
      give(entersInRegister ? region : leftover_, span.range);
      continue;
    }

    // The register keeps the uses that it can reach from either end, and no more.
    const FreeEnds ends =
        isTaken ? freeEnds(span, reg) : FreeEnds{span.range.end, span.range.start};
    Range middle = span.range;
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
      give(region, {span.range.start, end});
      middle.start = upToReadPosition(end);
    }
    if (exitsInRegister) {
      const auto first = std::find_if(uses.begin(), uses.end(),
                                      [&](const Use& use) { return use.position >= ends.from; });
      middle.end = first != uses.end() ? first->position : span.range.end - 2;
    }
    give(leftover_, middle);
    if (exitsInRegister) give(region, {middle.end, span.range.end});
  }
  std::swap(rest, leftover_);
}

Register RegionSplitter::carve(IntervalId parent, bool isRedefined, Cutting& rest,
                               Cutting& region) {
  const Interval& interval = assignment_[parent];
  storeCost_ = isRedefined ? 1 : kSingleStoreCost;
  collectSpans(rest, function_.virtuals[interval.web].registerClass);
  linkNodes();
  Register best;
  float bestGain = 0;
  for (const Register reg : chooseCandidates(parent)) {
    const float gain = settle(reg, rest.uses);
    if (!(gain > bestGain)) continue;
    best = reg;
    bestGain = gain;
    bestVotes_.resize(nodes_.size());
    std::transform(nodes_.begin(), nodes_.end(), bestVotes_.begin(),
                   [](const Node& node) { return node.vote > 0; });
  }
  if (best) cut(best, rest, region);
  return best;
}

}  // namespace tenon
