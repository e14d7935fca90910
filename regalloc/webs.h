// A web is what gets a register or a slot: one SSA value, or several that phis join and that are
// never live at once.
#pragma once

#include <algorithm>
#include <cassert>

#include "tenon/regalloc/positions.h"
#include "tenon/regalloc/predecessors.h"

namespace tenon {

/// For sets of roles.
constexpr unsigned bitOf(Role role) { return 1U << static_cast<unsigned>(role); }

/// An operand that reads or writes a web.
struct Use {
  Position position;
  float frequency;
  Role role;
  Register fixed;
  /// Whether it must outlast the writing of the instruction's results.
  bool isLate;
  /// If not, a slot or a constant will do.
  bool needsRegister;
  /// Whether the instruction saves a move if this shares a register with its tied counterpart.
  bool isTied;

  Range extent() const { return {position, position + 1 + isLate}; }
};

/// The invariant of a web and of each piece of one: its ranges are in order and disjoint, and its
/// uses are in order and lie within them.
inline bool areCovered(std::span<const Use> uses, std::span<const Range> ranges) {
  const auto overlap = [](Range first, Range second) { return first.end > second.start; };
  const auto isCovered = [&](const Use& use) {
    const auto range = std::ranges::upper_bound(ranges, use.position, {}, &Range::end);
    return range != ranges.end() && range->contains(use.position);
  };
  return std::ranges::adjacent_find(ranges, overlap) == ranges.end() &&
         std::ranges::is_sorted(uses, {}, &Use::position) && std::ranges::all_of(uses, isCovered);
}

/// A phi copy that remains between two webs.
struct Affinity {
  VirtualId other;
  float frequency;
  uint32_t next;
};

/// Named by one of its values.
struct Web {
  static constexpr uint32_t kNoAffinity = UINT32_MAX;
  /// In order. Ranges that touch are merged only at the start of a block, so a range starts either
  /// at a definition or at the start of a block. Empty for a value that belongs to another's web.
  Slice ranges;
  Slice uses;  ///< In order.
  uint32_t firstAffinity = kNoAffinity;
  bool hasSeveralValues = false;
};

struct Webs {
  std::span<const Range> rangesOf(VirtualId web) const { return all[web].ranges.in(ranges); }
  std::span<const Use> usesOf(VirtualId web) const { return all[web].uses.in(uses); }

  IdVector<VirtualId, Web> all;
  IdVector<VirtualId, VirtualId> webOf;
  Vector<Range> ranges;
  Vector<Use> uses;
  Vector<Affinity> affinities;
  /// The values, in the order of their definitions.
  Vector<VirtualId> byStart;
};

/// Where each value is defined and used, as far as liveness needs to know.
struct Mentions {
  static constexpr uint32_t kNone = UINT32_MAX;
  /// Of a block whose operands or phis define or use a value.
  struct InBlock {
    Position end = 0;          ///< One past the last position there that they need.
    uint32_t earlier = kNone;  ///< The previous such block, in `inBlocks`.
  };
  struct OfValue {
    InBlock last;
    Position definition = 0;
    uint32_t firstPhiInput = kNone;
  };
  IdVector<VirtualId, OfValue> values;
  Vector<InBlock> inBlocks;
  Vector<uint32_t> nextPhiInput;  ///< Beside MachineFunction::phiInputPool.
};

/// Liveness is exact, except that in a huge function it may say too much.
void findLiveRanges(const MachineFunction& function, const Predecessors& predecessors,
                    const Positions& positions, const Mentions& mentions, Webs& webs);
/// Merges the two sides of each phi copy that can be, hottest first. Uses are only counted so far.
void coalescePhis(const MachineFunction& function, Webs& webs);

Webs buildWebs(const MachineFunction& function, const Predecessors& predecessors,
               const Positions& positions);

/// Whether the operand after the tied one may take its place, at the allocator's choice.
inline bool mayCommute(const MachineFunction& function, const MachineInstruction& instruction) {
  if (!instruction.has(machine_trait::kCommutative) | (instruction.operandCount < 3)) return false;
  const auto operands = function.operands(instruction);
  return operands[1].role == Role::Tied && operands[2].role == Role::Foldable &&
         !function.virtuals[operands[1].value].isConstant;
}

}  // namespace tenon
