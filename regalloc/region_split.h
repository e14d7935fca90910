// Finds the part of an interval that is worth keeping in one register, where that register is free.
//
// Edges that share a source or a target form a junction, and a value is either in the register at
// the whole of a junction or not at all, so a split never has to put a move on an edge. A block
// with a use pulls its junctions toward the register, a block in which the register is taken pushes
// them away, and any other block ties its two junctions together; each by its frequency. The
// junctions vote until they settle. Stores and reloads so end up outside loops, and on the cold
// paths that make calls.
#pragma once

#include <vector>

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
  static constexpr uint32_t kNoNode = UINT32_MAX;

  /// The part of one range that lies in one block.
  struct Span {
    Range range;
    Slice uses;
    float frequency;
    uint32_t entry;  ///< The node of its junction, if it is live there.
    uint32_t exit;
    RegisterSet taken;
  };
  /// A junction at which the interval is live.
  struct Node {
    uint32_t junction;
    Slice neighbours;
    float bias;
    int8_t vote;  ///< Positive for the register, negative for the slot.
    bool isQueued;
  };
  struct Neighbour {
    uint32_t node;
    uint32_t span;
  };
  /// How much of a span the register is free for, at either end.
  struct FreeEnds {
    Position until;
    Position from;
  };

  uint32_t nodeAt(uint32_t junction);
  void forgetChangedBlocks();
  RegisterSet takenIn(Range range, RegisterClass kind) const;
  void collectSpans(const Cutting& rest, RegisterClass kind);
  void linkNodes();
  RegisterSet chooseCandidates(IntervalId parent) const;
  FreeEnds freeEnds(const Span& span, Register reg) const;
  void addObstacle(const Span& span, Register reg);
  void addBiases(const Span& span, Register reg, std::span<const Use> uses);
  float settle(Register reg, std::span<const Use> uses);
  void vote(Register reg);
  void cut(Register reg, Cutting& rest, Cutting& region);

  const MachineFunction& function_;
  const Positions& positions_;
  const Assignment& assignment_;
  /// Of the entry of block n at 2n, and of its exit at 2n + 1.
  std::vector<uint32_t> junctions_;
  std::vector<uint32_t> nodeOfJunction_;
  /// What takenIn() says of each whole block; empty if that must be worked out again.
  IdVector<BlockId, PerClass<RegisterSet>> takenInBlock_;
  size_t changesSeen_ = 0;
  std::vector<Span> spans_;
  std::vector<Node> nodes_;
  std::vector<Neighbour> neighbours_;
  std::vector<uint32_t> queue_;
  std::vector<Flag> bestVotes_;
  Cutting leftover_;
  float storeCost_ = 1;
};

}  // namespace tenon
