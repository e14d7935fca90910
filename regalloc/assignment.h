// Register choice: which register, if any, may one interval have throughout? It never splits.
//
//   v      |------ call ------|       v crosses a call, so of the registers that its operands allow
//   rax    ...... clobbered ....      it loses those that the call clobbers,
//   rbx    .|---- w ----|.......      and those that another interval holds, unless it evicts that.
//   rbp    .....................      rbp is left, but its first use costs a save and a restore.
//
// The choice is, in this order:
//   1. A free register that costs nothing, by preference one that is hinted: by a fixed or a tied
//      operand, or by a phi copy.
//   2. A free callee-saved register that is not paid for yet, if its save and restore cost less
//      than doing without. Across rare calls that is only a store and a reload around each, so such
//      an interval declines.
//   3. Of the registers that cost nothing, the one whose heaviest holder is lightest, if that is
//      lighter than the interval. Its holders are evicted, and look again. An interval that crosses
//      calls can do without, so it spares a holder that would lose far more than it gains.
// With none of these, the interval is split later. Two options of the budget come before them all:
// an argument may stay where it arrives, and hidden clobbers name the best registers across calls.
//
// Ties go by the order of the budget and never by a register's number, so names do not matter.
//
// Invariants: no two intervals hold one register at one position, and none holds a register across
// an instruction that clobbers it.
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
  /// A range of a register that has been taken or freed.
  struct Change {
    Range range;
    Register reg;
    bool isTaken;
  };
  /// In order.
  std::span<const Change> changes() const { return changes_; }
  RegisterSet available(RegisterClass kind) const { return available_[kind]; }
  /// The callee-saved registers whose save `interval` would have to pay for: no code of its tier of
  /// chance, or of a likelier one, writes them yet. Rarer code may, as its save can be
  /// shrink-wrapped.
  RegisterSet unpaid(const Interval& interval) const { return costly_ - writtenFor(interval); }
  /// What that would cost it, in accesses for each run of the function.
  float firstUseCost(const Interval& interval) const {
    return tactics_.firstUseAccesses * interval.chance;
  }
  /// What it would cost instead: to live in a slot, or to leave a register around each call.
  float costWithout(IntervalId id) const;
  bool isWorthFirstUse(IntervalId id) const;
  /// The total frequency of the calls that it is live across.
  float callsAcross(IntervalId id) const;
  /// The hinted register that would save the most moves, or none.
  Register bestHint(const Interval& interval, RegisterSet among) const;

  /// The registers of its class, most preferred first.
  std::span<const Register> inOrder(const Interval& interval) const {
    return budget_.order[function_.virtuals[interval.web].registerClass];
  }
  /// The most preferred of `among`, which are all available; or none.
  Register firstOf(RegisterSet among, const Interval& interval) const {
    if (among.empty()) return {};
    const Register* next = inOrder(interval).data();
    while (!among.contains(*next)) ++next;
    return *next;
  }
  /// Whether only the first use of a callee-saved register could hold it throughout.
  bool needsFirstUse(IntervalId id) const;

  IntervalId addWhole(VirtualId web);
  IntervalId addPiece(VirtualId web, Interval::Stage stage, std::span<const Range> ranges,
                      std::span<const Use> uses);

  /// Most webs are short, cross no call and find a free register. Such a one takes it here, and
  /// gets an interval only if another contests that.
  bool takeForLocal(VirtualId web);
  void assign(IntervalId id, Register reg);
  bool takeFreeRegister(IntervalId id);
  /// Takes a register from lighter intervals, which it adds to `evicted`.
  bool takeByEviction(IntervalId id, Vector<IntervalId>& evicted);

  /// For a piece in a loop: likewise from one of any weight that only passes through the loop.
  bool takeFromIdleHolder(IntervalId id, Vector<IntervalId>& evicted);
  /// For one that crosses calls: takes a register from all the others that do, if together they
  /// gain less from it. They are added to `evicted`. What crosses no call stays, as an obstacle.
  void outbid(IntervalId id, Vector<IntervalId>& evicted);

  /// Starts the list of changes().
  void recordChanges() { recordsChanges_ = true; }
  Allocation finish();

 private:
  static constexpr uint32_t kNoTenancy = UINT32_MAX;
  /// One range that was given a register. It is stale if the interval has lost that since.
  struct Tenancy {
    Range range;
    VirtualId web;
    IntervalId interval;  ///< None while takeForLocal()'s web has not needed one.
    uint32_t next;  ///< Among those of one register that are listed at one word of its bitmap.
  };

  /// Chances fall into this many tiers, the likeliest first.
  static constexpr size_t kTiers = cost::kLeastChances.size() + 1;
  static uint8_t tierOf(float chance);
  RegisterSet writtenFor(const Interval& interval) const { return written_[interval.tier]; }
  float chanceAt(Position position) const {
    return function_.blocks[positions_.blockAt(position)].chance;
  }

  IntervalId add(VirtualId web, Interval::Stage stage, Slice ranges, Slice uses);
  void constrain(Interval& interval) const;
  Register chooseAmong(RegisterSet free, const Interval& interval) const;
  void occupy(Register reg, Range range, VirtualId web, IntervalId id);
  void noteWrite(Register reg, const Interval& interval);
  Register hintOf(VirtualId web) const;
  RegisterSet keptByClaims(const Interval& interval) const;
  bool takeRegisterOfArrival(IntervalId id);
  bool takeBestAcrossCalls(IntervalId id);
  RegisterSet freeAmong(IntervalId id, RegisterSet candidates) const;
  bool gainsAsMuchIn(IntervalId holder, IntervalId piece) const;
  Tenancy tenantAt(Register reg, Position position);
  template <class Visit>
  bool everyConflict(IntervalId id, Register reg, Visit visit);
  void release(IntervalId id);

  const MachineFunction& function_;
  const Positions& positions_;
  Webs& webs_;
  const RegisterBudget& budget_;
  const Tactics tactics_;
  PerClass<RegisterSet> available_;
  RegisterSet costly_;
  /// For each tier, the registers that code of that tier or a likelier one writes.
  std::array<RegisterSet, kTiers> written_{};
  IdVector<IntervalId, Interval> intervals_;
  IdVector<VirtualId, Register> wholeRegisters_;  ///< Until finish(), of webs with no interval.
  IdVector<VirtualId, Register> latest_;          ///< Given to any piece of each web.
  Occupancy occupancy_;
  bool recordsChanges_ = false;
  Vector<Change> changes_;
  Vector<Tenancy> tenancies_;
  Vector<uint32_t> firstTenancy_;
};

}  // namespace tenon
