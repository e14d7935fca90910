// Register allocation: gives each virtual register of a function in SSA form a physical register, a
// slot, or some of each along its life. docs/architecture.md follows one value through these steps.
//
//   webs.cpp        lists the uses of each value
//   liveness.cpp    finds the ranges of positions (positions.h) at which each value is live
//   coalesce.cpp    merges the values that phis join into webs (webs.h)
//   linear_scan.h   visits the webs, each as an interval (interval.h), and for each asks
//     assignment.h    for one register throughout, or failing that
//     region_split.h  for the part of it that can have one; slow_path.h cuts some beforehand
//     occupancy.h     says which registers are taken where; crowding.h bounds huge functions
//   arrivals.h      lets arguments arrive where they are wanted, under a convention of its own
//   tactics.h       says how hard to try, and with a profile may have it done in several ways
//   allocators/     or another allocator does; either way the result is in allocation.h
//   rewrite.h       writes the registers into the code, using
//     homes.h         where each web is at each position,
//     transfers.h     the stores, reloads and copies that follow from that,
//     parallel_move.h the order in which to make them, and
//     blame.h         whether a call was their cause
//   reuse_reloads.h drops the accesses to slots that turn out needless
//   checker.h       proves the result right
//   decisions.h     keeps the reasons, for `tenon explain`
//
// A frequency is how often something runs for each run of the function, and a chance is how likely
// a run is to reach it at all. Costs are frequencies of accesses to memory.
#pragma once

#include <functional>
#include <vector>

#include "tenon/ir/machine/function.h"
#include "tenon/regalloc/decisions.h"

namespace tenon {

/// The registers that allocation may hand out.
struct RegisterBudget {
  /// Most preferred first.
  PerClass<std::vector<Register>> order;
  /// Those that the function must save and restore if it writes them.
  RegisterSet costly;
  /// Those that the function saves in any case.
  RegisterSet alreadySaved;
  /// Float registers of which a callee preserves only the low `preservedFloatBytes`.
  RegisterSet partlyPreserved;
  unsigned preservedFloatBytes = 8;
  /// Whether a register that must be preserved may bring an argument.
  bool keepsArguments = false;
  /// The first choice of whatever is live across a call, if calls hide what they clobber.
  RegisterSet bestAcrossCalls;
  /// If any, the arguments that arrive in these may arrive in any others of them instead.
  RegisterSet carriers;
  /// Unless it is 0, linear scan breaks its ties by it.
  uint32_t seed = 0;
  /// If set, the allocator notes there why a web did not simply get a register.
  Decisions* decisions = nullptr;
};

class AllocationProblem;
/// Decides in place of linear scan, unless it is empty.
using Allocator = std::function<void(AllocationProblem&)>;

void allocateRegisters(MachineFunction& function, const RegisterBudget& budget,
                       const Allocator& allocator = {});

}  // namespace tenon
