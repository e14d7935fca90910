// Register allocation: the steps, in order.
//
//   webs.h         finds where each value is live, and merges the values that phis join
//   linear_scan.h  gives each web a register, or registers for some segments of it
//   tactics.h      has that done in several ways, where a profile shows that it matters
//   allocators/    or another allocator does
//   rewrite.h      writes the registers into the code, with the moves, spills and reloads
//   blame.h        says of each spill and reload whether a call caused it
//   checker.h      proves the result right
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
  /// If set, the allocator notes there why a web did not simply get a register.
  Decisions* decisions = nullptr;
};

class AllocationProblem;
/// Decides in place of linear scan, unless it is empty.
using Allocator = std::function<void(AllocationProblem&)>;

void allocateRegisters(MachineFunction& function, const RegisterBudget& budget,
                       const Allocator& allocator = {});

}  // namespace tenon
