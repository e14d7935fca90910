// Finds the part of an interval that is worth keeping in one register, where that register is free.
//
// Edges that share a source or a target form a junction, and a value is either in the register at
// the whole of a junction or not at all, so a split never has to put a move on an edge. A block
// with a use pulls its junctions toward the register, a block in which the register is taken pushes
// them away, and any other block ties its two junctions together; each by its frequency. The
// junctions vote until they settle. Stores and reloads so end up outside loops, and on the cold
// paths that make calls.
//
// Only the junctions around the uses take part. Their pull spreads outward until blocks with no
// free register have used it up, so a value that spans a huge function costs little.
#pragma once

#include "tenon/regalloc/assignment.h"

namespace tenon {

class RegionSplitter {
 public:
  RegionSplitter(const MachineFunction& function, const Positions& positions,
                 const Assignment& assignment);

  /// Moves the best region of `rest`, which is what remains of `parent`, into `region`. Gives its
  /// register, or none if no region pays.
  Register carve(IntervalId parent, bool isRedefined, Cutting& rest, Cutting& region);

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  /// The entry of block n is 2n, and its exit 2n + 1.
  using End = uint32_t;

  /// The part of one range that lies in one block.
  struct Span {
    Range range;
    Slice uses;
    float frequency;
    uint32_t entry;  ///< The node of its junction, if it takes part.
    uint32_t exit;
    RegisterSet taken;
  };
  /// A junction that takes part.
  struct Node {
    End junction;
    uint32_t firstLink = kNone;
    float pull = 0;  ///< How much of the uses' frequency reaches it.
    float bias = 0;
    int8_t vote = 0;  ///< Positive for the register, negative for the slot.
    bool isQueued = false;
    bool isHopeless = false;  ///< No register could win its vote.
  };
  /// A span without uses, as one of its two nodes sees it.
  struct Link {
    uint32_t node;
    uint32_t span;
    uint32_t next;
  };
  struct EndState {
    End junction;
    End next;  ///< In the ring of its junction's ends.
    uint32_t node = kNone;
    uint32_t ringSize = 0;  ///< Of a junction.
  };
  struct BlockState {
    uint32_t liveThrough = 0;  ///< The latest search that passes through it, with no span yet.
    /// What takenIn() says of the whole block; empty if that must be worked out again.
    PerClass<RegisterSet> taken;
  };
  /// How much of a span the register is free for, at either end.
  struct FreeEnds {
    Position until;
    Position from;
  };

  void forgetChangedBlocks();
  RegisterSet takenIn(Range range) const;
  RegisterSet takenIn(BlockId block);
  uint32_t nodeAt(End end);
  void addEndSpans(const Cutting& rest);
  std::span<const End> passagesAt(End junction);
  void spreadFrom(uint32_t node);
  void link(uint32_t from, uint32_t to);
  RegisterSet chooseCandidates(IntervalId parent) const;
  FreeEnds freeEnds(const Span& span, Register reg) const;
  void addObstacle(const Span& span, Register reg);
  void addBiases(const Span& span, Register reg, std::span<const Use> uses);
  float settle(Register reg, std::span<const Use> uses);
  void vote(Register reg);
  void addRegionRanges(const Span& span, Register reg, std::span<const Use> uses,
                       Cutting& region) const;
  void cut(Register reg, Cutting& rest, Cutting& region);

  const MachineFunction& function_;
  const Positions& positions_;
  const Assignment& assignment_;
  Vector<EndState> ends_;
  IdVector<BlockId, BlockState> blocks_;
  Vector<End> passages_;
  size_t changesSeen_ = 0;

  // Of the current search.
  uint32_t search_ = 0;
  RegisterClass class_ = RegisterClass::General;
  RegisterSet candidates_;
  float storeCost_ = 1;
  RegisterSet unopened_;
  float openingCost_ = 0;
  Vector<Slice> passedEnds_;  ///< Of the blocks that the interval covers whole.
  uint32_t passedEndCount_ = 0;
  Vector<Span> spans_;
  Vector<Node> nodes_;
  Vector<Link> links_;
  Vector<uint32_t> queue_;
  Vector<Flag> bestVotes_;
  Cutting leftover_;
};

}  // namespace tenon
