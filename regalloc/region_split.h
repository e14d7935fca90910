// Region splitting, after LLVM's greedy allocator (Olesen 2011): no register is free throughout an
// interval, so in which blocks should it have one, and where should it be in its slot?
//
//                    entry: v = ...
//                        | A
//              +-----> head: use v         A and B are the edge bundles. The call clobbers rcx,
//              |       B/     \B           which is free everywhere else.
//            A |  cold: call   |
//              |       B\     /B           head and latch want v in rcx at A and B, 31 times a run.
//              +------ latch: use v        cold wants it out of rcx at B, once in ten runs.
//
// An edge bundle is a set of edges that share a source or a target. A value is in the register on
// all the edges of a bundle or on none, so a split never has to put a move on an edge. Spill
// placement decides for each bundle: a block with a use pulls its bundles toward the register, a
// block in which the register is taken or clobbered pushes them away, and any other block links its
// two bundles; each by its frequency. Each bundle follows the sum of those, until none changes.
//
// Here every bundle prefers rcx. So the region is all of v's range but the inside of `cold`, which
// v enters in rcx, spends in its slot, and leaves in rcx again. transfers.h adds the store and the
// reload that this implies.
//
// Only the bundles around the uses take part, as nodes. Their pull spreads outward until blocks
// with no free register have used it up, so a value that spans a huge function costs little.
//
// Invariants: the register is free and unclobbered throughout the region; region and rest are
// disjoint, and each use goes to the one that covers it; no instruction's operands are parted.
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
    uint32_t entry;  ///< The node of its bundle, if it takes part.
    uint32_t exit;
    RegisterSet taken;
  };
  /// A bundle that takes part.
  struct Node {
    End bundle;
    uint32_t firstLink = kNone;
    float pull = 0;         ///< How much of the uses' frequency reaches it.
    float bias = 0;         ///< What the blocks with uses or obstacles gain if it has the register.
    int8_t preference = 0;  ///< Positive for the register, negative for the slot.
    bool isQueued = false;
    bool isHopeless = false;  ///< No register could make it prefer one to the slot.
  };
  /// A span without uses, as one of its two nodes sees it.
  struct Link {
    uint32_t node;
    uint32_t span;
    uint32_t next;
  };
  struct EndState {
    End bundle;
    End next;  ///< In the ring of its bundle's ends.
    uint32_t node = kNone;
    uint32_t ringSize = 0;  ///< Of a bundle.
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
  std::span<const End> passagesAt(End bundle);
  void spreadFrom(uint32_t node);
  void link(uint32_t from, uint32_t to);
  RegisterSet chooseCandidates(IntervalId parent) const;
  FreeEnds freeEnds(const Span& span, Register reg) const;
  void addObstacle(const Span& span, Register reg);
  void addBiases(const Span& span, Register reg, std::span<const Use> uses);
  float settle(Register reg, std::span<const Use> uses);
  void placeSpills(Register reg);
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
  RegisterSet unusedCalleeSaved_;
  float firstUseCost_ = 0;
  Vector<Slice> passedEnds_;  ///< Of the blocks that the interval covers whole.
  uint32_t passedEndCount_ = 0;
  Vector<Span> spans_;
  Vector<Node> nodes_;
  Vector<Link> links_;
  Vector<uint32_t> queue_;
  Vector<Flag> bestPlacement_;
  Cutting leftover_;
};

}  // namespace tenon
