// Liveness by path exploration (Boissinot and others 2011): at which positions must each value be
// kept? From each use, walk up the flow graph to the definition. Irreducible loops are nothing
// special.
//
//   b0:  v = ...            |      v is live from its definition to the end of b0,
//        branch b1, b2      |
//   b1:  return 0                  not in b1, which leaves a hole,
//   b2:  loop { ... v ... } |      and throughout the loop, since the next trip needs it too.
//
// Values that are defined near each other mostly take the same paths, so 64 of them walk together,
// as the bits of a word. A value that stays in one block does not walk at all.
//
// It relies on the order of blocks: each follows its dominators, and a loop's lie together. So the
// walk takes the last block first and seldom meets one twice, and a loop that is entered with a
// value live is marked whole (Wimmer and Franz 2010).
//
// Invariants: a value's ranges are in order and disjoint, the first starts at its definition, and
// they cover each of its uses. A phi is defined at the start of its block, and its inputs are used
// at the ends of the predecessors.
//
// Thousands of values that each live over thousands of blocks would make the walks quadratic. So
// they have a budget, after which a long-lived value gets one range that covers all its true ones.
#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/regalloc/webs.h"

namespace tenon {
namespace {

/// All walks together may visit this many blocks and ranges, and then each may visit a few.
constexpr size_t kFreeVisits = size_t{1} << 20;
constexpr size_t kVisitsForEachBlock = 64;
constexpr size_t kShortWalk = 128;

/// Of the values that walk together, or of neighbouring blocks.
using Bits = uint64_t;
constexpr unsigned kBits = 64;

void forEachBit(Bits bits, auto visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

/// Clears the highest of `bits`, and gives its number.
unsigned takeHighestBit(Bits& bits) {
  const unsigned highest = std::countl_zero(bits) ^ (kBits - 1);
  bits ^= Bits{1} << highest;
  return highest;
}

class Liveness {
 public:
  Liveness(const MachineFunction& function, const Predecessors& predecessors,
           const Positions& positions, const Mentions& mentions, Webs& webs)
      : function_(function),
        predecessors_(predecessors),
        positions_(positions),
        mentions_(mentions),
        webs_(webs),
        visitsLeft_(kFreeVisits + kVisitsForEachBlock * function.blocks.size()) {}

  void run() {
    const Vector<VirtualId> others = findLocalRanges();
    if (others.empty()) return;
    blocks_.resize(function_.blocks.size());
    words_.resize(function_.blocks.size() / kBits + 1);
    for (size_t next = 0; next < others.size();) {
      const size_t count = visitsLeft_ > 0 ? std::min<size_t>(kBits, others.size() - next) : 1;
      findRanges(std::span(others).subspan(next, count));
      next += count;
    }
  }

 private:
  struct BlockSets {
    Bits liveOut = 0;
    Bits mentioned = 0;
    Bits defined = 0;
    Bits liveIn() const { return (liveOut | mentioned) & ~defined; }
  };
  struct BlockWord {
    Bits pending = 0;
    Bits visited = 0;
  };
  struct FoundRange {
    Range range;
    uint32_t member;
  };

  /// Most values live in one block, and have one range. Gives the others.
  Vector<VirtualId> findLocalRanges() {
    Vector<VirtualId> others;
    webs_.ranges.reserve(webs_.byStart.size() * 3);
    for (const VirtualId value : webs_.byStart) {
      const Mentions::OfValue& facts = mentions_.values[value];
      if (facts.last.earlier != Mentions::kNone || facts.firstPhiInput != Mentions::kNone) {
        others.push_back(value);
        continue;
      }
      webs_.all[value].ranges = {static_cast<uint32_t>(webs_.ranges.size()), 1};
      webs_.ranges.push_back({facts.definition, facts.last.end});
    }
    return others;
  }

  void findRanges(std::span<const VirtualId> group) {
    firstWord_ = lastWord_ = homeOf(group.front()).index / kBits;
    visits_ = 0;
    size_t starts = 0;
    for (size_t member = 0; member < group.size(); ++member)
      starts += markMentions(group[member], Bits{1} << member);
    // A collector must never meet a reference that is dead.
    const bool mayGiveUp = visitsLeft_ == 0 && !function_.virtuals[group.front()].isReference;
    walk(mayGiveUp ? starts + kShortWalk : SIZE_MAX) ? addRanges(group)
                                                     : addCoveringRange(group.front());
    visitsLeft_ -= std::min(visitsLeft_, visits_);
  }

  BlockId homeOf(VirtualId value) const {
    return positions_.blockAt(mentions_.values[value].definition);
  }

  BlockSets& enqueue(BlockId block) {
    words_[block.index / kBits].pending |= Bits{1} << block.index % kBits;
    lastWord_ = std::max<size_t>(lastWord_, block.index / kBits);
    return blocks_[block];
  }

  /// Gives how many blocks the walk starts from.
  size_t markMentions(VirtualId value, Bits bit) {
    const Mentions::OfValue& facts = mentions_.values[value];
    size_t count = 1;
    blocks_[homeOf(value)].defined |= bit;
    for (Mentions::InBlock last = facts.last;; last = mentions_.inBlocks[last.earlier], ++count) {
      const BlockId block = positions_.blockAt(last.end - 1);
      BlockSets& sets = enqueue(block);
      // One that lasts to the very end joins any range that starts there.
      (last.end == positions_.rangeOf(block).end ? sets.liveOut : sets.mentioned) |= bit;
      if (last.earlier == Mentions::kNone) break;
    }
    for (uint32_t i = facts.firstPhiInput; i != Mentions::kNone; i = mentions_.nextPhiInput[i]) {
      enqueue(function_.phiInputPool[i].predecessor).liveOut |= bit;
      ++count;
    }
    return count;
  }

  /// Gives false if that takes more than `limit` visits.
  bool walk(size_t limit) {
    size_t visits = 0;
    for (size_t word = lastWord_ + 1; word-- > firstWord_;) {
      while (words_[word].pending != 0) {
        const unsigned bit = takeHighestBit(words_[word].pending);
        words_[word].visited |= Bits{1} << bit;
        const BlockId block(word * kBits + bit);
        const Bits live = blocks_[block].liveIn();
        if (live == 0) continue;
        const auto sources = predecessors_.of(block);
        const BlockId loopEnd = function_.blocks[block].loopEnd;
        visits += sources.size() + (loopEnd ? loopEnd.index - block.index : 0);
        if (visits > limit) return false;
        if (loopEnd) markLoop(block, loopEnd, live);
        for (const BlockId source : sources) {
          if ((live & ~blocks_[source].liveOut) == 0) continue;
          enqueue(source).liveOut |= live;
          word = std::max<size_t>(word, source.index / kBits);
        }
      }
    }
    visits_ += visits;
    return true;
  }

  void markLoop(BlockId header, BlockId end, Bits live) {
    for (BlockId block = header; block < end; ++block.index) {
      blocks_[block].liveOut |= live;
      words_[block.index / kBits].visited |= Bits{1} << block.index % kBits;
    }
    lastWord_ = std::max<size_t>(lastWord_, (end.index - 1) / kBits);
  }

  /// From the last to the first, with what the walk found in each, which is then forgotten.
  void takeVisitedBlocks(auto visit) {
    for (size_t word = lastWord_ + 1; word-- > firstWord_;) {
      const BlockWord both = std::exchange(words_[word], {});
      for (Bits bits = both.visited | both.pending; bits != 0;) {
        const BlockId block(word * kBits + takeHighestBit(bits));
        visit(block, std::exchange(blocks_[block], {}));
      }
    }
  }

  /// Going backwards, a range opens at its end, and closes where its value is not live further up.
  void addRanges(std::span<const VirtualId> group) {
    std::array<Position, kBits> ends;
    std::array<uint32_t, kBits> counts;
    std::array<Mentions::InBlock, kBits> lasts;
    for (size_t member = 0; member < group.size(); ++member) {
      counts[member] = 0;
      lasts[member] = mentions_.values[group[member]].last;
    }
    found_.clear();
    const auto close = [&](uint32_t member, Position start) {
      found_.push_back({{start, ends[member]}, member});
      ++counts[member];
    };
    Bits open = 0;
    Position below = 0;
    takeVisitedBlocks([&](BlockId block, const BlockSets& sets) {
      const Range whole = positions_.rangeOf(block);
      const Bits continued = whole.end == below ? open & sets.liveOut : 0;
      forEachBit(open & ~continued, [&](uint32_t member) { close(member, below); });
      forEachBit(sets.liveOut & ~continued, [&](uint32_t member) { ends[member] = whole.end; });
      forEachBit(sets.mentioned & ~sets.liveOut, [&](uint32_t member) {
        Mentions::InBlock& last = lasts[member];
        while (last.end > whole.end) last = mentions_.inBlocks[last.earlier];
        ends[member] = last.end;
      });
      forEachBit(sets.defined, [&](uint32_t member) {
        close(member, mentions_.values[group[member]].definition);
      });
      open = sets.liveIn();
      below = whole.start;
    });
    assert(open == 0);

    auto total = static_cast<uint32_t>(webs_.ranges.size());
    for (size_t member = 0; member < group.size(); ++member) {
      webs_.all[group[member]].ranges = {total, counts[member]};
      counts[member] = total += counts[member];
    }
    webs_.ranges.resizeUnset(total);
    for (const FoundRange& each : found_) webs_.ranges[--counts[each.member]] = each.range;
    visits_ += found_.size();
  }

  /// For each block, the last from which edges that lead backwards can reach it or an earlier one.
  void findLastReaching() {
    lastReaching_.resize(function_.blocks.size());
    BlockId last = kEntryBlock;
    for (const BlockId block : function_.blocks.ids()) {
      last = std::max(last, block);
      for (const BlockId source : predecessors_.of(block)) last = std::max(last, source);
      lastReaching_[block] = last;
    }
    for (size_t block = lastReaching_.size(); block-- > 0;)
      lastReaching_[BlockId(block)] = lastReaching_[lastReaching_[BlockId(block)]];
  }

  /// Blocks follow their dominators, so the value is live nowhere before its definition.
  void addCoveringRange(VirtualId value) {
    if (lastReaching_.empty()) findLastReaching();
    BlockId last = kEntryBlock;
    takeVisitedBlocks(
        [&](BlockId block, const BlockSets&) { last = std::max(last, lastReaching_[block]); });
    webs_.all[value].ranges = {static_cast<uint32_t>(webs_.ranges.size()), 1};
    webs_.ranges.push_back({mentions_.values[value].definition, positions_.rangeOf(last).end});
  }

  const MachineFunction& function_;
  const Predecessors& predecessors_;
  const Positions& positions_;
  const Mentions& mentions_;
  Webs& webs_;
  size_t visitsLeft_;
  IdVector<BlockId, BlockId> lastReaching_;

  // Of the current group.
  IdVector<BlockId, BlockSets> blocks_;
  Vector<BlockWord> words_;
  size_t firstWord_ = 0;
  size_t lastWord_ = 0;
  size_t visits_ = 0;
  Vector<FoundRange> found_;
};

}  // namespace

void findLiveRanges(const MachineFunction& function, const Predecessors& predecessors,
                    const Positions& positions, const Mentions& mentions, Webs& webs) {
  Liveness(function, predecessors, positions, mentions, webs).run();
}

}  // namespace tenon
