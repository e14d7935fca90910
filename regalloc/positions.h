// Numbers the points of a function, and records which registers each instruction claims.
//
// Instruction n reads its operands at position 2n and writes its results at 2n + 1. A value that
// covers both is live across the instruction.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

using Position = uint32_t;

constexpr Position readPosition(uint32_t instruction) { return instruction * 2; }
constexpr Position writePosition(uint32_t instruction) { return instruction * 2 + 1; }
constexpr uint32_t instructionAt(Position position) { return position / 2; }

/// From `start` up to, but not including, `end`.
struct Range {
  Position start;
  Position end;
  bool contains(Position position) const { return start <= position && position < end; }
};

/// An instruction with fixed operands or a clobber mask.
struct Claim {
  uint32_t instruction;
  /// The next claim that clobbers something that this one does not.
  uint32_t nextWider;
  RegisterSet fixed;      ///< Its other operands must avoid these.
  RegisterSet clobbered;  ///< Whatever is live across it must avoid these.
  /// The total frequency of the calls before it.
  double callsBefore;
};

class Positions {
 public:
  explicit Positions(const MachineFunction& function);

  Position end() const { return readPosition(points_.size() - 1); }
  BlockId blockAt(Position position) const { return points_[instructionAt(position)].block; }
  Range rangeOf(BlockId block) const { return {starts_[block.index], starts_[block.index + 1]}; }
  Range rangeOfLoop(BlockId header, const MachineFunction& function) const {
    return {starts_[header.index], starts_[function.blocks[header].loopEnd.index]};
  }

  RegisterSet fixedAt(uint32_t instruction) const {
    const Claim& claim = claims_[points_[instruction].nextClaim];
    return {claim.fixed.mask * (claim.instruction == instruction)};
  }
  /// The claims of the instructions that `range` is live across.
  std::span<const Claim> claimsAcross(Range range) const {
    const uint32_t first = points_[instructionAt(range.start + 1)].nextClaim;
    const uint32_t last = points_[instructionAt(range.end)].nextClaim;
    return {claims_.data() + first, last > first ? last - first : 0};
  }
  RegisterSet clobberedAcross(Range range) const {
    RegisterSet clobbered;
    const uint32_t last = points_[instructionAt(range.end)].nextClaim;
    for (uint32_t i = points_[instructionAt(range.start + 1)].nextClaim; i < last;
         i = claims_[i].nextWider) {
      clobbered |= claims_[i].clobbered;
    }
    return clobbered;
  }
  /// The total frequency of the calls that `range` is live across.
  float callsAcross(Range range) const {
    const auto claims = claimsAcross(range);
    return static_cast<float>(claims.data()[claims.size()].callsBefore -
                              claims.data()->callsBefore);
  }

 private:
  struct Point {
    BlockId block;
    uint32_t nextClaim;  ///< The first at or after this instruction.
  };
  // Each has one extra element at its end.
  Vector<Point> points_;
  Vector<Position> starts_;
  Vector<Claim> claims_;
};

}  // namespace tenon
