// Two steps, each of which finds its candidates by hashing, and weighs the jumps that a merge would
// add against the instructions that it saves.
//
// The first merges whole blocks. It goes backwards, since two blocks are alike only once their
// successors are one; so it merges whole regions too. The second merges the ends of what is left.
#include "tenon/targets/emit/merge_tails.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "tenon/ir/cost_model.h"
#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

constexpr unsigned kMostKeepersTried = 6;

using Code = std::span<const MachineInstruction>;

uint64_t mix(uint64_t hash, uint64_t word) { return (hash ^ word) * 0x9E3779B97F4A7C15; }

/// Which blocks collide decides what is merged. So a symbol goes by its name: the number of one
/// from the C library depends on which thread asked for it first.
uint64_t mix(uint64_t hash, Operation operation, const Module& module) {
  if (operation.symbolic.is(Symbolic::Kind::Symbol)) {
    const SymbolId symbol(std::exchange(operation.symbolic, {}).index());
    hash = mix(hash, std::hash<std::string>()(module.symbols[symbol].name));
  }
  std::array<uint64_t, offsetof(Operation, source) / sizeof(uint64_t)> words;
  std::memcpy(words.data(), &operation, sizeof words);
  return mix(hash, words[0] + 3 * words[1] + 5 * words[2] + 7 * uint64_t(operation.immediate));
}

/// Whether the last `length` instructions are whole groups, so that no flag is live before them.
bool startsAfresh(Code code, uint32_t length) {
  const auto isGrouped = [](const MachineInstruction& each) { return each.group != 0; };
  const auto after = std::find_if(code.end() - length, code.end(), isGrouped);
  const auto before = std::find_if(code.rbegin() + length, code.rend(), isGrouped);
  return after == code.end() || before == code.rend() || after->group != before->group;
}

/// Whether `tail` starts inside a ring of moves through `scratch`, which a far jump may overwrite.
bool startsInRing(Code tail, Register scratch) {
  for (const MachineInstruction& each : tail) {
    if (!each.is(generic::kMove) || each.registers[0] == scratch) break;
    if (each.registers[1] == scratch) return true;
  }
  return false;
}

class TailMerger {
 public:
  TailMerger(MachineFunction& function, Vector<BlockId>& order,
             const std::function<bool(BlockId, BlockId)>& takesJump)
      : function_(function),
        order_(order),
        takesJump_(takesJump),
        nodes_(function.blocks.size()),
        buckets_(2 * std::bit_ceil(order.size())) {}

  Vector<MergedTail> run() {
    describeBlocks();
    mergeBlocks();
    if (!copies_.empty()) {
      for (MachineEdge& edge : function_.edgePool) edge.target = keeperOf(edge.target);
      eraseIf(order_, [&](BlockId block) { return keeperOf(block) != block; });
    }
    mergeEnds();
    for (const BlockId copy : copies_) reportCopy(copy);
    return std::move(tails_);
  }

 private:
  /// Jumps that run, and that stand in the text.
  struct Jumps {
    float runs = 0;
    int sites = 0;
  };
  struct Node {
    BlockId previous, next;  ///< In the order.
    /// Of its jump or its branch. A landing pad is none of them: its call knows it.
    std::array<BlockId, 2> targets;
    BlockId kind;        ///< Names all the blocks that have been merged whole with it.
    BlockId kept;        ///< For the name of a kind: the one that remains.
    BlockId rival;       ///< The keeper before it in its bucket.
    bool isEnd = false;  ///< It leaves the function, or never goes on.
    bool isEntered = false;
    bool isJoin = false;  ///< Several edges lead to it, or to its kind.
  };

  Code codeOf(BlockId block) const { return function_.code(block); }
  float frequencyOf(BlockId block) const { return function_.blocks[block].frequency; }
  BlockId kindOf(BlockId block) const { return block ? nodes_[block].kind : block; }
  BlockId keeperOf(BlockId block) const { return nodes_[nodes_[block].kind].kept; }
  uint32_t bucketOf(uint64_t hash) const { return hash >> 32 & (buckets_.size() - 1); }

  void describeBlocks() {
    for (const BlockId block : nodes_.ids()) nodes_[block].kind = nodes_[block].kept = block;
    BlockId previous;
    for (const BlockId block : order_) {
      Node& node = nodes_[block];
      node.previous = std::exchange(previous, block);
      if (node.previous) nodes_[node.previous].next = block;
      const MachineInstruction& last = codeOf(block).back();
      const unsigned count = last.has(machine_trait::kBranch) ? 2 : last.is(generic::kJump);
      node.isEnd = last.has(machine_trait::kExit) || last.is(generic::kUnreachable);
      for (unsigned n = 0; n < count; ++n) {
        Node& target = nodes_[node.targets[n] = function_.edges(block)[n].target];
        target.isJoin = std::exchange(target.isEntered, true);
      }
    }
  }

  /// Whether another block may go on to the same places.
  bool mayHaveRival(const Node& node) const {
    const auto [first, second] = node.targets;
    return first ? nodes_[first].isJoin && (!second || nodes_[second].isJoin) : node.isEnd;
  }

  uint64_t hashOfTargets(const Node& node) const {
    return mix(kindOf(node.targets[0]).index, uint64_t{kindOf(node.targets[1]).index} << 20);
  }

  /// What is merged reports one cause, so that is compared too.
  bool areAlike(const Operation& first, const Operation& second) const {
    if (std::memcmp(&first, &second, offsetof(Operation, source)) != 0) return false;
    const auto termsOf = [&](CallId call) {
      const CallFacts& facts = function_.calls[call];
      return std::tuple(facts.clobbers, facts.isUnderConvention, facts.glue, facts.keepsake,
                        facts.landingPad);
    };
    return first.immediate == second.immediate && !first.has(machine_trait::kUnique) &&
           (!first.call || termsOf(first.call) == termsOf(second.call));
  }

  /// Whether the frame is in place, and which separate saves are, before the last `length`
  /// instructions. One unwind rule must serve all who share them.
  std::pair<bool, RegisterSet> frameBefore(BlockId block, uint32_t length) const {
    bool isInside = function_.blocks[block].isInsideFrame;
    RegisterSet saved = function_.blocks[block].savedSeparately;
    for (const MachineInstruction& each : codeOf(block).first(codeOf(block).size() - length)) {
      if (each.is(generic::kEnterFrame, generic::kLeaveFrame)) {
        isInside = each.is(generic::kEnterFrame);
      } else if (function_.accesses(each, Slot::Kind::Save)) {
        each.is(generic::kStoreSlot) ? saved.add(each.registers[0])
                                     : saved.remove(each.registers[0]);
      }
    }
    return {isInside, saved};
  }

  /// How many of their last instructions are alike, the terminator included.
  uint32_t alikeAtEnd(BlockId first, BlockId second) const {
    for (const unsigned n : {0, 1}) {
      if (kindOf(nodes_[first].targets[n]) != kindOf(nodes_[second].targets[n])) return 0;
    }
    const Code a = codeOf(first), b = codeOf(second);
    // A jump is no more than its edge.
    const bool areJumps = a.back().is(generic::kJump) && b.back().is(generic::kJump);
    const auto ends =
        std::mismatch(a.rbegin() + areJumps, a.rend(), b.rbegin() + areJumps, b.rend(),
                      [&](const auto& x, const auto& y) { return areAlike(x, y); });
    return static_cast<uint32_t>(ends.first - a.rbegin());
  }

  /// Of the last `length` instructions of `block`, without a jump that ends them.
  int sizeOfTail(BlockId block, uint32_t length) const {
    int size = 0;
    for (const MachineInstruction& each : codeOf(block).last(length)) {
      size += each.is(generic::kEnterFrame, generic::kLeaveFrame)
                  ? cost::kSizeOfAFrameChange
                  : !each.is(generic::kJump, generic::kUnreachable, generic::kTie);
    }
    return size;
  }

  /// The share of its runs on which `block` jumps, unless it can fall through.
  float shareOfJumps(BlockId block) const {
    const auto edges = function_.edges(block);
    return nodes_[block].targets[1] ? std::min(edges[0].probability, edges[1].probability) : 1;
  }
  bool leadsTo(BlockId block, BlockId next) const {
    const auto [first, second] = nodes_[block].targets;
    return first && (keeperOf(first) == next || (second && keeperOf(second) == next));
  }

  /// Whether `block` should give up `size` instructions for the `added` jumps.
  bool pays(BlockId block, Jumps added, int size) const {
    const int saved = size - added.sites;
    if (saved <= 0) return added.runs <= 0 && added.sites == 0;
    const float prominence = function_.source->prominence;
    const float sizeOfAJump =
        prominence == 0 ? cost::kSizeWorthAJump : prominence * cost::kCopiesForAllBranches;
    if (added.runs * sizeOfAJump <= static_cast<float>(saved)) return true;
    return saved >= cost::kLeastTailWorthAJump &&
           std::ranges::any_of(nodes_[block].targets, [&](BlockId target) {
             return target && added.runs < cost::kRareTailShare * frequencyOf(target);
           });
  }

  // Whole blocks.

  /// Blocks are numbered in the order of the flow, but for those that split edges, which go with
  /// their sources.
  void mergeBlocks() {
    IdVector<BlockId, BlockId> splits(nodes_.size());  // A list that starts at each source.
    for (BlockId block(nodes_.size()); block.index-- != 0;) {
      if (const BlockId source = function_.blocks[block].edgeSource) {
        splits[block] = std::exchange(splits[source], block);
        continue;
      }
      for (BlockId split = splits[block]; split; split = splits[split]) {
        if (mayHaveRival(nodes_[split])) mergeBlock(split);
      }
      if (block != kEntryBlock && mayHaveRival(nodes_[block])) mergeBlock(block);
    }
  }

  /// What it would cost to take `block` from between its neighbours.
  Jumps costOfDropping(BlockId block) const {
    const Node& node = nodes_[block];
    Jumps added;
    const auto lose = [&](BlockId from) {
      added.runs += frequencyOf(from) * shareOfJumps(from);
      ++added.sites;
    };
    if (leadsTo(node.previous, block) && !leadsTo(node.previous, node.next)) lose(node.previous);
    if (leadsTo(block, node.next)) lose(block);
    return added;
  }

  void mergeBlock(BlockId block) {
    const Code code = codeOf(block);
    const auto length = static_cast<uint32_t>(code.size());
    BlockId& bucket = buckets_[bucketOf(mix(
        mix(hashOfTargets(nodes_[block]) + length, code[0], module_), code[length / 2], module_))];
    const BlockId other = std::exchange(bucket, block);
    if (!other || codeOf(other).size() != length || alikeAtEnd(block, other) != length ||
        frameBefore(block, length) != frameBefore(other, length)) {
      return;
    }
    const Jumps own = costOfDropping(block), others = costOfDropping(other);
    const bool isKept =
        std::tuple(own.runs, frequencyOf(block)) >= std::tuple(others.runs, frequencyOf(other));
    const auto [kept, dropped] = isKept ? std::pair(block, other) : std::pair(other, block);
    if (!pays(dropped, isKept ? others : own, sizeOfTail(block, length))) return;
    nodes_[block].kind = kindOf(other);
    bucket = nodes_[kindOf(other)].kept = kept;
    nodes_[block].isJoin = nodes_[other].isJoin = true;
    const Node& gone = nodes_[dropped];
    nodes_[gone.previous].next = gone.next;
    if (gone.next) nodes_[gone.next].previous = gone.previous;
    copies_.push_back(dropped);
  }

  /// A copy also shares whatever tail its keeper does.
  void reportCopy(BlockId copy) {
    const BlockId keeper = keeperOf(copy);
    MergedTail tail{copy, 0, keeper, 0};
    if (!tailOf_.empty() && tailOf_[keeper] != 0) {
      const MergedTail onward = tails_[tailOf_[keeper] - 1];
      if (onward.ownCount != 0) tails_.push_back(tail);
      tail = {copy, onward.ownCount, onward.keeper, onward.entry};
    }
    tails_.push_back(tail);
  }

  // Ends of blocks.

  void mergeEnds() {
    struct End {
      BlockId block;
      uint32_t bucket;
    };
    Vector<End> ends;
    Vector<uint8_t> crowds(buckets_.size());
    for (const BlockId block : order_) {
      if (!mayHaveRival(nodes_[block])) continue;
      const Code code = codeOf(block);
      // A tail call's arguments are put in place with its target already in a scratch register.
      if (code.size() < 2 || code.back().call) continue;
      ends.push_back(
          {block, bucketOf(mix(hashOfTargets(nodes_[block]), code[code.size() - 2], module_))});
      uint8_t& crowd = crowds[ends.back().bucket];
      crowd += crowd < 2;
    }
    eraseIf(ends, [&](const End& end) { return crowds[end.bucket] == 1; });
    for (const End& end : ends) buckets_[end.bucket] = {};
    // The best keeper is one that falls through, and else the hottest.
    sortBy(ends, [&](const End& end) {
      return leadsTo(end.block, nodes_[end.block].next) ? 0 : greatestFirst(frequencyOf(end.block));
    });
    for (const auto [block, bucket] : ends) {
      if (!buckets_[bucket] || !mergeEnd(block, buckets_[bucket]))
        nodes_[block].rival = std::exchange(buckets_[bucket], block);
    }
  }

  /// For each run of `block`.
  Jumps jumpsAfter(BlockId block) const {
    const Node& node = nodes_[block];
    if (!node.targets[0] || leadsTo(block, node.next)) return {};
    // In place of a jump that it does not take stands a copy, which is no shorter.
    if (!node.targets[1] && !takesJump_(block, node.next)) return {0, 2};
    return {shareOfJumps(block), 1};
  }

  /// With the best of `keeper` and its rivals, if that pays.
  bool mergeEnd(BlockId block, BlockId keeper) {
    if (block == kEntryBlock) return false;
    const Code code = codeOf(block);
    MergedTail best{block, static_cast<uint32_t>(code.size() - 1)};
    for (unsigned tried = 0; keeper && tried < kMostKeepersTried;
         ++tried, keeper = nodes_[keeper].rival) {
      const Code kept = codeOf(keeper);
      uint32_t length = alikeAtEnd(block, keeper);
      while (length > 1 && (!startsAfresh(code, length) || !startsAfresh(kept, length) ||
                            startsInRing(code.last(length), function_.registerFile->scratch))) {
        --length;
      }
      if (code.size() - length >= best.ownCount || (keeper == kEntryBlock && length == kept.size()))
        continue;
      const Jumps own = jumpsAfter(block);
      const Jumps added{frequencyOf(block) * (1 + jumpsAfter(keeper).runs - own.runs),
                        1 - own.sites};
      if (!pays(block, added, sizeOfTail(block, length)) ||
          frameBefore(block, length) != frameBefore(keeper, length)) {
        continue;
      }
      best = {block, static_cast<uint32_t>(code.size() - length), keeper,
              static_cast<uint32_t>(kept.size() - length)};
    }
    if (!best.keeper) return false;
    tails_.push_back(best);
    tailOf_.resize(nodes_.size());
    tailOf_[block] = static_cast<uint32_t>(tails_.size());
    return true;
  }

  MachineFunction& function_;
  const Module& module_ = *function_.source->module;
  Vector<BlockId>& order_;
  const std::function<bool(BlockId, BlockId)>& takesJump_;
  IdVector<BlockId, Node> nodes_;
  Vector<BlockId> buckets_;
  Vector<BlockId> copies_;
  Vector<MergedTail> tails_;
  IdVector<BlockId, uint32_t> tailOf_;  ///< 1 more than a place in those.
};

}  // namespace

Vector<MergedTail> mergeTails(MachineFunction& function, Vector<BlockId>& order,
                              const std::function<bool(BlockId, BlockId)>& takesJump) {
  if (order.size() < 3) return {};
  return TailMerger(function, order, takesJump).run();
}

}  // namespace tenon
