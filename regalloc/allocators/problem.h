// One function's allocation, as a problem that an allocator solves with assign(), spill() and
// split().
//
// Liveness comes before, and moves, slots and the checker after. So an allocator only says which
// lifetimes get which registers. It may stop at any point: solve() spills whatever has no register,
// and finds registers for the instructions that then need one for a moment.
#pragma once

#include <vector>

#include "tenon/regalloc/allocate.h"
#include "tenon/regalloc/allocation.h"

namespace tenon {

/// What wants one register: at first a whole web, and later perhaps a part of one.
struct Lifetime {
  VirtualId web;
  RegisterClass registerClass;
  Position start;
  Position end;
  /// The registers that its operands permit, and that nothing clobbers while it lives.
  RegisterSet allowed;
  /// How many accesses it would cost in a slot, for each run of the function.
  float cost = 0;
  bool crossesCall = false;
  /// It carries a spilled value through one instruction, so it cannot itself be spilled or split.
  bool isTemporary = false;
  /// It was spilled or split, and others stand for it now.
  bool isReplaced = false;
  Register reg;
};
using LifetimeId = Id<Lifetime>;

/// A move that disappears if a lifetime shares the register of `other`, or else gets `fixed`.
struct Wish {
  LifetimeId other;
  Register fixed;
  float frequency;
};

class AllocationProblem {
 public:
  AllocationProblem(const MachineFunction& function, const Positions& positions, const Webs& webs,
                    const RegisterBudget& budget);

  const MachineFunction& function() const { return function_; }
  const Positions& positions() const { return positions_; }
  const RegisterBudget& budget() const { return budget_; }

  /// Ids count up from 0. A reference lasts until the next spill() or split().
  const Lifetime& operator[](LifetimeId id) const { return entryOf(id); }
  size_t size() const { return entries_.size(); }
  /// Those that still want a register, in order of their starts.
  std::vector<LifetimeId> waiting() const;
  /// In order. Between them are holes, in which the register can hold something else.
  std::span<const Range> rangesOf(LifetimeId id) const { return entryOf(id).ranges.in(ranges_); }
  std::span<const Use> usesOf(LifetimeId id) const { return entryOf(id).uses.in(webs_.uses); }
  std::vector<Wish> wishesOf(LifetimeId id) const;

  /// Those that it is allowed, and that nothing else holds in any of its ranges.
  RegisterSet freeFor(LifetimeId id) const;
  /// The lifetimes that hold `reg` in some range of this one.
  std::vector<LifetimeId> rivalsFor(LifetimeId id, Register reg) const;
  /// The register that saves the most moves, or else the cheapest to use. None if `among` is empty.
  Register bestOf(LifetimeId id, RegisterSet among) const;

  // These throw an Error if the request is impossible.

  void assign(LifetimeId id, Register reg);
  void unassign(LifetimeId id);
  /// Unassigns every lifetime. Spills and splits remain.
  void startOver();
  /// Moves it to a slot. Gives a temporary for each instruction that needs it in a register.
  std::vector<LifetimeId> spill(LifetimeId id);
  /// Cuts it in two just before an instruction, which must have some of it on each side.
  std::array<LifetimeId, 2> split(LifetimeId id, uint32_t instruction);

  /// Runs `allocator`, and completes what it leaves.
  Allocation solve(const Allocator& allocator);

 private:
  struct Entry : Lifetime {
    Slice ranges;
    Slice uses;
  };
  struct Holding {
    Range range;
    LifetimeId holder;
  };
  /// Holdings are filed under each stretch of this many positions that they touch.
  static constexpr Position kStretch = 256;

  /// Throws an Error if there is no such lifetime.
  const Entry& entryOf(LifetimeId id) const;
  LifetimeId add(VirtualId web, std::span<const Range> ranges, Slice uses, bool isTemporary);
  void note(Decision::Kind kind, LifetimeId id) const;
  void replace(LifetimeId id);
  LifetimeId ownerAt(VirtualId value, Position position) const;
  std::vector<LifetimeId> makeRoomFor(LifetimeId temporary);
  void complete();
  [[noreturn]] void refuse(LifetimeId id, std::string_view request) const;

  const MachineFunction& function_;
  const Positions& positions_;
  const Webs& webs_;
  const RegisterBudget& budget_;
  PerClass<RegisterSet> available_;
  RegisterSet unpaid_;  ///< Those that would cost a save and a restore to start using.
  IdVector<LifetimeId, Entry> entries_;
  std::vector<Range> ranges_;
  IdVector<VirtualId, LifetimeId> wholeOf_;
  std::vector<LifetimeId> ownerOfUse_;  ///< Beside Webs::uses.
  Occupancy occupancy_;
  std::vector<std::array<std::vector<Holding>, kRegisterCount>> holdings_;
};

}  // namespace tenon
