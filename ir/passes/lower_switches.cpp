// Lowers each Switch in two steps.
//
// The sorted cases are gathered into clusters: a range with one target, a jump table where cases
// are dense, or bit tests where few targets share one word's worth of values. Then a search tree,
// balanced by weight, leads to runs of up to three clusters, which are tried heaviest first.
// With a profile, a case that takes much of the flow is tested before all that.
#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/passes/passes.h"
#include "tenon/ir/support/uint128.h"

namespace tenon {
namespace {

/// How many comparisons bit tests must replace, for one, two and three targets.
constexpr std::array<unsigned, 3> kMinComparisonsForBitTests{3, 5, 6};
constexpr int kMostPeeled = 3;
constexpr uint64_t kGuessedWeight = 1024;

/// The signed values from `low` to `high`.
struct Interval {
  int64_t low;
  int64_t high;
  uint64_t extent() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }
};

struct Destination {
  BlockId block;
  uint64_t weight = 0;
};

struct Range : Interval {
  Destination to;
};

struct Cluster : Interval {
  enum class Kind : uint8_t { Range, Table, BitTests };
  Kind kind;
  std::span<const Range> ranges;
  uint64_t weight = 0;
};

/// Clusters that `block` must tell apart, knowing that the value lies in `known`.
struct Search {
  BlockId block;
  std::span<Cluster> clusters;
  Interval known;
  uint64_t defaultWeight;
};

uint64_t weightOf(std::span<const Cluster> clusters) {
  uint64_t total = 0;
  for (const Cluster& cluster : clusters) total += cluster.weight;
  return total;
}

uint32_t saturated(uint64_t weight) { return std::min<uint64_t>(weight, UINT32_MAX); }

class SwitchLowering {
 public:
  explicit SwitchLowering(Function& function)
      : function_(function), builder_(function), wordBits_(function.pointerType().bits()) {}

  void lower(BlockId block) {
    const Value terminator = function_.blocks[block].last;
    value_ = function_.resolve(function_[terminator].operands[0]);
    const auto edges = function_.edges(block);
    isWeighted_ =
        std::any_of(edges.begin(), edges.end(), [](Edge edge) { return edge.weight != 0; });
    default_ = destinationOf(edges[0]);
    isExhaustive_ = function_[firstOrdinary(function_, default_.block)].is(Opcode::Unreachable);
    collectRanges(terminator);

    builder_.setLocation(function_.locationOf(terminator));
    function_.remove(terminator);
    original_ = block;
    newEdges_.pushIf(hasPhis(function_, default_.block), {default_.block, block, {}});
    const auto highest = static_cast<int64_t>(lowMask(function_.typeOf(value_).bits() - 1));
    const Interval all{-highest - 1, highest};
    builder_.appendTo(block);
    if (function_.entryCount && isWeighted_) peelHotCases(all);
    formClusters();
    searches_.push_back({builder_.block(), clusters_, all, default_.weight});
    while (!searches_.empty()) {
      const Search search = searches_.back();
      searches_.pop_back();
      builder_.appendTo(search.block);
      search.clusters.size() > cost::kMaxClustersInARun ? bisect(search) : tryInTurn(search);
    }
  }

  void updatePhis() { retargetPhis(function_, newEdges_); }

 private:
  /// Without weights from the source, all cases that do not lead straight to a dead end are alike.
  Destination destinationOf(Edge edge) const {
    if (isWeighted_) return {edge.target, uint64_t{edge.weight} + 1};
    const bool isDeadEnd = function_[function_.blocks[edge.target].last].is(Opcode::Unreachable);
    return {edge.target, isDeadEnd ? 1 : kGuessedWeight};
  }

  // Clustering.

  void collectRanges(Value terminator) {
    const auto edges = function_.edges(function_[terminator].block).subspan(1);
    const auto cases = function_.words(terminator);
    ranges_.clear();
    for (size_t i = 0; i < cases.size(); ++i) {
      const int64_t number = signExtend(cases[i], function_.typeOf(value_).bits());
      if (edges[i].target == default_.block) {
        default_.weight += destinationOf(edges[i]).weight;
      } else {
        ranges_.push_back({{number, number}, destinationOf(edges[i])});
      }
    }
    std::sort(ranges_.begin(), ranges_.end(),
              [](const Range& first, const Range& second) { return first.low < second.low; });
    size_t count = 0;
    for (const Range& range : ranges_) {
      Range* last = count == 0 ? nullptr : &ranges_[count - 1];
      if (last && last->to.block == range.to.block && last->high == range.low - 1) {
        last->high = range.high;
        last->to.weight += range.to.weight;
      } else {
        ranges_[count++] = range;
      }
    }
    ranges_.resize(count);
  }

  /// How many of the leading `ranges` bit tests can serve; 0 if that would not pay.
  size_t lengthOfBitTests(std::span<const Range> ranges) const {
    std::array<BlockId, kMinComparisonsForBitTests.size()> targets;
    size_t targetCount = 0;
    size_t best = 0;
    unsigned comparisons = 0;
    for (size_t i = 0; i < ranges.size(); ++i) {
      if (Interval{ranges[0].low, ranges[i].high}.extent() >= wordBits_) break;
      if (std::find(targets.begin(), targets.end(), ranges[i].to.block) == targets.end()) {
        if (targetCount == targets.size()) break;
        targets[targetCount++] = ranges[i].to.block;
      }
      comparisons += ranges[i].extent() == 0 ? 1 : 2;
      if (i > 0 && comparisons >= kMinComparisonsForBitTests[targetCount - 1]) best = i + 1;
    }
    return best;
  }

  /// Greedily takes the longest dense run. A case earns credit and a table entry spends it, so a
  /// run is dense when the balance after it is no lower than the balance before it.
  void formClusters() {
    const size_t count = ranges_.size();
    Vector<Uint128> before(count);
    Vector<Uint128> bestAfter(count);
    Uint128 credit = Uint128{1} << 64;  // Enough that no balance is negative.
    for (size_t i = 0; i < count; ++i) {
      before[i] = credit - ranges_[i].low + 1;
      credit += (ranges_[i].extent() + 1) * cost::kMaxEntriesForEachCase;
      bestAfter[i] = credit - ranges_[i].high;
    }
    for (size_t i = count; i-- > 1;) bestAfter[i - 1] = std::max(bestAfter[i - 1], bestAfter[i]);

    clusters_.clear();
    for (size_t i = 0; i < count; i += clusters_.back().ranges.size()) {
      const auto rest = std::span(ranges_).subspan(i);
      const auto after = std::span(bestAfter).subspan(i);
      const size_t dense =
          std::partition_point(after.begin(), after.end(),
                               [&](auto balance) { return balance >= before[i]; }) -
          after.begin();
      const size_t testable = lengthOfBitTests(rest);
      if (dense >= cost::kMinTableRanges && dense > testable && !function_.forbidsJumpTables) {
        addCluster(Cluster::Kind::Table, rest.first(dense));
      } else if (testable != 0) {
        addCluster(Cluster::Kind::BitTests, rest.first(testable));
      } else {
        addCluster(Cluster::Kind::Range, rest.first(1));
      }
    }
  }

  void addCluster(Cluster::Kind kind, std::span<const Range> ranges) {
    Cluster cluster{{ranges.front().low, ranges.back().high}, kind, ranges};
    for (const Range& range : ranges) cluster.weight += range.to.weight;
    const bool hasRoom = kind == Cluster::Kind::Table
                             ? cluster.low <= cost::kMaxTablePadding
                             : kind == Cluster::Kind::BitTests && cluster.high < wordBits_;
    if (hasRoom && cluster.low > 0 && (clusters_.empty() || clusters_.back().high < 0)) {
      cluster.low = 0;
    }
    clusters_.push_back(cluster);
  }

  // The search.

  /// They stay among the ranges, which so remain as dense, but hardly weigh any more.
  void peelHotCases(Interval known) {
    if (ranges_.size() <= cost::kMaxClustersInARun) return;
    uint64_t rest = default_.weight;
    for (const Range& range : ranges_) rest += range.to.weight;
    for (int tried = 0; tried < kMostPeeled; ++tried) {
      Range& hottest = *std::ranges::max_element(
          ranges_, {}, [](const Range& range) { return range.to.weight; });
      if (static_cast<double>(hottest.to.weight) <
          cost::kLeastShareToPeel * static_cast<double>(rest))
        return;
      rest -= hottest.to.weight - 1;
      const BlockId otherwise = builder_.addBlock();
      branch(liesIn(hottest, known), hottest.to, {otherwise, rest});
      builder_.appendTo(otherwise);
      hottest.to.weight = 1;
    }
  }

  void bisect(const Search& search) {
    const auto clusters = search.clusters;
    size_t middle = 1;
    uint64_t lowWeight = clusters.front().weight;
    uint64_t highWeight = clusters.back().weight;
    for (size_t end = clusters.size() - 1; middle < end;) {
      if (lowWeight < highWeight) {
        lowWeight += clusters[middle++].weight;
      } else {
        highWeight += clusters[--end].weight;
      }
    }
    const int64_t pivot = clusters[middle].low;
    const uint64_t share = search.defaultWeight / 2;
    const BlockId high = start({{}, clusters.subspan(middle), {pivot, search.known.high}, share});
    const BlockId low = start({{}, clusters.first(middle), {search.known.low, pivot - 1}, share});
    branch(builder_.compare(Condition::Slt, value_, pivot), {low, lowWeight + share},
           {high, highWeight + share});
  }

  BlockId start(Search search) {
    search.block = builder_.addBlock();
    searches_.push_back(search);
    return search.block;
  }

  void tryInTurn(Search search) {
    if (search.clusters.empty()) return jump(default_.block);
    std::sort(search.clusters.begin(), search.clusters.end(),
              [](const auto& first, const auto& second) {
                return std::pair(second.weight, first.low) < std::pair(first.weight, second.low);
              });
    for (size_t i = 0; i < search.clusters.size(); ++i) {
      const Cluster& cluster = search.clusters[i];
      const auto rest = search.clusters.subspan(i + 1);
      const bool startsKnown = cluster.low <= search.known.low;
      const bool endsKnown = cluster.high >= search.known.high;
      Destination otherwise{{}, weightOf(rest) + search.defaultWeight};
      if (!rest.empty()) {
        otherwise.block = builder_.addBlock();
      } else if (!isExhaustive_ && !(startsKnown && endsKnown)) {
        otherwise.block = default_.block;
      }
      tryCluster(cluster, search.known, otherwise);
      if (rest.empty()) return;
      builder_.appendTo(otherwise.block);
      if (startsKnown) search.known.low = cluster.high + 1;
      if (endsKnown) search.known.high = cluster.low - 1;
    }
  }

  /// With no block in `otherwise`, the value is sure to lie in the cluster.
  void tryCluster(const Cluster& cluster, Interval known, Destination otherwise) {
    if (cluster.kind == Cluster::Kind::Range) {
      const BlockId target = cluster.ranges[0].to.block;
      if (!otherwise.block) return jump(target);
      if (!isWeighted_) return branch(liesIn(cluster, known), {target}, {otherwise.block});
      return branch(liesIn(cluster, known), {target, cluster.weight}, otherwise);
    }
    // The index is widened anyway, and that is cheapest before the subtraction.
    const bool isNarrow = function_.typeOf(value_).bits() < kI32.bits();
    const Extension extension = cluster.low < 0 ? Extension::Sign : Extension::Zero;
    const Value wide = isNarrow ? builder_.resize(value_, kI32, extension) : value_;
    const Value offset = builder_.binary(Opcode::Sub, wide, cluster.low);
    if (otherwise.block) {
      const BlockId inside = builder_.addBlock();
      branch(isAtMost(offset, cluster.extent()), {inside, cluster.weight}, otherwise);
      builder_.appendTo(inside);
    }
    const Value index = builder_.resize(offset, function_.pointerType(), Extension::Zero);
    cluster.kind == Cluster::Kind::Table ? jumpThroughTable(cluster, index)
                                         : testBits(cluster, index);
  }

  Value isAtMost(Value offset, uint64_t extent) {
    return builder_.compare(Condition::Ule, offset, static_cast<int64_t>(extent));
  }
  Value liesIn(Interval interval, Interval known) {
    if (interval.extent() == 0) return builder_.compare(Condition::Eq, value_, interval.low);
    if (interval.low <= known.low) return builder_.compare(Condition::Sle, value_, interval.high);
    if (interval.high >= known.high) return builder_.compare(Condition::Sge, value_, interval.low);
    return isAtMost(builder_.binary(Opcode::Sub, value_, interval.low), interval.extent());
  }

  void jumpThroughTable(const Cluster& cluster, Value index) {
    Vector<Edge> edges;
    edgeOf_.resize(function_.blocks.size());
    const auto edgeTo = [&](Destination to) {
      uint32_t& edge = edgeOf_[to.block];
      if (edge >= edges.size() || edges[edge].target != to.block) {
        edge = static_cast<uint32_t>(edges.size());
        edges.push_back({to.block});
        noteEdge(to.block);
      }
      if (isWeighted_) edges[edge].weight = saturated(edges[edge].weight + to.weight);
      return edge;
    };
    Vector<uint64_t> entries;
    uint64_t holeWeight = default_.weight / 2;
    for (const Range& range : cluster.ranges) {
      const uint32_t edge = edgeTo(range.to);
      if (const uint64_t start = range.low - cluster.low; start > entries.size()) {
        entries.resize(
            start, isExhaustive_ ? edge : edgeTo({default_.block, std::exchange(holeWeight, 0)}));
      }
      entries.resize(entries.size() + range.extent() + 1, edge);
    }
    builder_.multiway(Opcode::JumpTable, index, edges, entries);
  }

  void testBits(const Cluster& cluster, Value index) {
    struct Test {
      Destination to;
      uint64_t mask = 0;
    };
    Vector<Test> tests;
    uint64_t covered = 0;
    for (const Range& range : cluster.ranges) {
      auto test = std::find_if(tests.begin(), tests.end(),
                               [&](const Test& other) { return other.to.block == range.to.block; });
      if (test == tests.end()) test = tests.insert(test, Test{Destination{range.to.block}});
      test->to.weight += range.to.weight;
      test->mask |= lowMask(range.extent() + 1) << (range.low - cluster.low);
      covered |= test->mask;
    }
    std::sort(tests.begin(), tests.end(), [](const Test& first, const Test& second) {
      return std::pair(second.to.weight, first.mask) < std::pair(first.to.weight, second.mask);
    });
    const bool hasHoles = !isExhaustive_ && covered != lowMask(cluster.extent() + 1);
    uint64_t remaining = cluster.weight + default_.weight / 2;
    for (const Test& test : tests) {
      const bool isLast = &test == &tests.back();
      if (isLast && !hasHoles) return jump(test.to.block);
      remaining -= test.to.weight;
      const BlockId next = isLast ? default_.block : builder_.addBlock();
      branch(isBitSet(test.mask, index), test.to, {next, remaining});
      builder_.appendTo(next);
    }
  }

  Value isBitSet(uint64_t mask, Value index) {
    if (std::has_single_bit(mask)) {
      return builder_.compare(Condition::Eq, index, std::countr_zero(mask));
    }
    const Value word = function_.constant(function_.pointerType(), mask);
    const Value bit = builder_.binary(Opcode::And, builder_.binary(Opcode::LShr, word, index), 1);
    return builder_.compare(Condition::Ne, bit, 0);
  }

  // Edges and phis.

  void noteEdge(BlockId target) {
    if (hasPhis(function_, target)) newEdges_.push_back({target, original_, builder_.block()});
  }
  void jump(BlockId target) {
    noteEdge(target);
    builder_.jump(target);
  }
  void branch(Value condition, Destination ifTrue, Destination ifFalse) {
    noteEdge(ifTrue.block);
    noteEdge(ifFalse.block);
    const int excess =
        std::max(0, static_cast<int>(std::bit_width(ifTrue.weight | ifFalse.weight)) - 32);
    builder_.branch(condition, {ifTrue.block, saturated(ifTrue.weight >> excess)},
                    {ifFalse.block, saturated(ifFalse.weight >> excess)});
  }

  Function& function_;
  Builder builder_;
  unsigned wordBits_;
  IdVector<BlockId, uint32_t> edgeOf_;  ///< In the table being made, if that edge agrees.
  /// Each default is listed in any case, since it may be left with no source.
  Vector<PhiRetarget> newEdges_;

  // Of the Switch being lowered.
  BlockId original_;
  Value value_;
  Destination default_;
  /// If not, the edges into single cases get no weights, so that guessEdgeWeights() can tell which
  /// of them leave a loop or are cold.
  bool isWeighted_ = false;
  bool isExhaustive_ = false;
  Vector<Range> ranges_;
  Vector<Cluster> clusters_;
  Vector<Search> searches_;
};

}  // namespace

void lowerSwitches(Function& function) {
  static constexpr OpcodeSet kSwitches{Opcode::Switch};
  Vector<BlockId> blocks;
  for (const Value each : instructionsWith(function, kSwitches))
    blocks.push_back(function[each].block);
  if (blocks.empty()) return;
  std::ranges::sort(blocks);
  SwitchLowering lowering(function);
  for (const BlockId block : blocks) lowering.lower(block);
  lowering.updatePhis();
}

}  // namespace tenon
