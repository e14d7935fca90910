// The intervals, and which register each holds. Chooses registers; never splits.
#pragma once

#include "tenon/regalloc/allocate.h"
#include "tenon/regalloc/allocation.h"
#include "tenon/regalloc/interval.h"
#include "tenon/regalloc/tactics.h"

namespace tenon {

class Assignment {
 public:
  Assignment(const MachineFunction& function, const Positions& positions, Webs& webs,
             const RegisterBudget& budget, const Tactics& tactics);

  const Interval& operator[](IntervalId id) const { return intervals_[id]; }
  std::span<const Range> rangesOf(IntervalId id) const {
    return intervals_[id].ranges.in(webs_.ranges);
  }
  std::span<const Use> usesOf(IntervalId id) const { return intervals_[id].uses.in(webs_.uses); }
  const Occupancy& occupancy() const { return occupancy_; }
  /// Every range that has been taken or freed, in order.
  std::span<const Range> changes() const { return changes_; }
  RegisterSet available(RegisterClass kind) const { return available_[kind]; }
  /// Those that would be saved and restored markedly more often if `interval` used them.
  RegisterSet unopened(const Interval& interval) const { return costly_ - writtenFor(interval); }
  /// What it would cost to open one for its sake.
  float openingCost(const Interval& interval) const {
    return tactics_.openingAccesses * interval.chance;
  }
  /// The total frequency of the calls that it is live across.
  float callsAcross(IntervalId id) const;
  /// The register that would save the most moves, or none.
  Register favourite(IntervalId id, RegisterSet among) const;

  IntervalId addWhole(VirtualId web);
  IntervalId addPiece(VirtualId web, Interval::Stage stage, std::span<const Range> ranges,
                      std::span<const Use> uses);

  void assign(IntervalId id, Register reg);
  bool takeFreeRegister(IntervalId id);
  /// Takes a register from lighter intervals, which it adds to `evicted`.
  bool takeByEviction(IntervalId id, Vector<IntervalId>& evicted);

  /// Starts the list of changes().
  void recordChanges() { recordsChanges_ = true; }
  Allocation finish();

 private:
  static constexpr uint32_t kNoTenancy = UINT32_MAX;
  /// One range that was given a register. It is stale if the interval has lost that since.
  struct Tenancy {
    Range range;
    IntervalId interval;
    uint32_t next;  ///< Among those of one register that are listed at one word of its bitmap.
  };

  /// Chances fall into this many tiers, the likeliest first.
  static constexpr size_t kTiers = 4;
  static uint8_t tierOf(float chance);
  RegisterSet writtenFor(const Interval& interval) const { return written_[interval.tier]; }
  float chanceAt(Position position) const {
    return function_.blocks[positions_.blockAt(position)].chance;
  }

  IntervalId add(VirtualId web, Interval::Stage stage, Slice ranges, Slice uses);
  Register wishOf(VirtualId web) const;
  RegisterSet keptByClaims(const Interval& interval) const;
  bool takeRegisterOfArrival(IntervalId id);
  bool takeBestAcrossCalls(IntervalId id);
  RegisterSet freeAmong(IntervalId id, RegisterSet candidates) const;
  bool isWorthOpening(IntervalId id) const;
  Tenancy tenantAt(Register reg, Position position) const;
  template <class Visit>
  bool everyConflict(IntervalId id, Register reg, Visit visit) const;
  void release(IntervalId id);

  const MachineFunction& function_;
  const Positions& positions_;
  Webs& webs_;
  const RegisterBudget& budget_;
  const Tactics tactics_;
  PerClass<RegisterSet> available_;
  RegisterSet costly_;
  /// For each tier, the registers that are written at least that likely.
  std::array<RegisterSet, kTiers> written_{};
  IdVector<IntervalId, Interval> intervals_;
  IdVector<VirtualId, Register> latest_;  ///< Given to any piece of each web.
  Occupancy occupancy_;
  bool recordsChanges_ = false;
  Vector<Range> changes_;
  Vector<Tenancy> tenancies_;
  Vector<uint32_t> firstTenancy_;
};

}  // namespace tenon
