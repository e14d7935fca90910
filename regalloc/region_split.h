// Region splitting, after LLVM's greedy allocator (Olesen 2011): no register is both free
// throughout an interval and worth its cost, so in which blocks should it have one, and where be in
// its slot?
//
//   entry:  v = ...
//   head:   use v; if (!rare) goto latch
//   cold:   call f; goto latch
//   latch:  use v; if (more) goto head
//
// Bundle A has the edges entry -> head, latch -> head and latch -> exit. Bundle B has head -> cold,
// head -> latch and cold -> latch. The call clobbers rcx, which is free everywhere else.
//
// An edge bundle is a set of edges that are joined, directly or through others, by a source or a
// target. A region has the register on all the edges of a bundle or on none, so its borders lie
// inside blocks. Spill placement decides for each bundle, by block frequencies:
//   - A block with a use biases its bundles toward the register, unless an obstacle lies between.
//   - A block in which the register is taken or clobbered, an obstacle, biases them toward the
//     slot. If it is taken at the block's very end, that end alone stays out of the region, and the
//     border lies on its edges. So one cold block cannot drive a value out of a hot bundle.
//   - Any other block links its two bundles, so that each leans the way that the other does.
// Each bundle follows the sum of those, until none changes.
//
// At B, head and latch run 11 times each and cold 0.1 times, so rcx wins, as it does at A. The
// region is then all of v's range but the inside of `cold`: v enters that in rcx, is in its slot at
// the call, and is back in rcx for the jump. transfers.h adds the store and the reload that this
// implies.
//
// Only the bundles around the uses take part, as nodes. The search spreads outward until obstacles
// outweigh the uses behind it, so a value that spans a huge function costs little.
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

  /// Moves the best region of `rest`, which is a copy of `parent`, into `region`. Gives its
  /// register, or none if no region pays. A web that `isRedefined` pays for a store at each exit
  /// from the register; any other can be stored once, so its exits count for less.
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
    float reach = 0;  ///< How much of the uses' frequency gets this far. It only bounds the search.
    float bias = 0;   ///< What the blocks with uses or obstacles gain if it has the register.
    int8_t preference = 0;  ///< Positive for the register, negative for the slot.
    bool isQueued = false;
    bool isHopeless = false;  ///< No register could make it prefer one to the slot.
  };
  /// A span without uses, as one of its two nodes sees it.
  struct Link {
    uint32_t node;
    uint32_t next;
    RegisterSet taken;
    float frequency;
    bool isForward;  ///< Whether `node` is at its exit.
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
  /// Whether a region can reach each end of a span in which its register is taken.
  struct OpenEnds {
    bool atEntry;
    bool atExit;
    FreeEnds free;  ///< Only of a span with uses.
  };

  void followChanges();
  RegisterSet takenIn(Range range) const;
  RegisterSet takenIn(BlockId block);
  uint32_t nodeAt(End end);
  void addEndSpans(const Cutting& rest);
  std::span<const End> passagesAt(End bundle);
  void spreadFrom(uint32_t node);
  void link(uint32_t from, Link link);
  RegisterSet chooseCandidates(IntervalId parent) const;
  FreeEnds freeEnds(const Span& span, Register reg) const;
  bool isOpenAtExit(const Span& span, Register reg) const;
  OpenEnds openEnds(const Span& span, Register reg, std::span<const Use> uses) const;
  void addBiases(const Span& span, Register reg, std::span<const Use> uses);
  void addObstacle(const Span& span, Register reg);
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
  RegisterSet unpaid_;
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
