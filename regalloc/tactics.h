// The choices of linear scan that no one setting gets right for every function.
//
// Effort goes where the program's time will, so a cold or loop-free function skips the dearer
// steps. Where a profile shows that a function's spills matter, it is allocated with each of
// several tactics, and the result that would execute the least is kept.
#pragma once

#include <span>

#include "tenon/ir/cost_model.h"
#include "tenon/regalloc/allocate.h"

namespace tenon {

struct Tactics {
  enum class Order : uint8_t {
    ByStart,
    CrossersLast,  ///< Webs that cross calls wait for the second pass, those that gain most first.
    ByCost,        ///< The busiest webs choose first, and are split first.
  };
  Order order = Order::ByStart;
  float firstUseAccesses = cost::kFirstUseAccesses;
  float lengthBias = cost::kLengthBias;
  /// What an interval must cost in a slot, to be worth outbidding others or seeking a region.
  float leastHotCost = 0;
  bool splitsSlowPaths = true;
};

/// Those to start with. They leave out the steps that `function` runs too little to repay.
Tactics tacticsFor(const MachineFunction& function);

/// Those to try when the default has left `overhead`.
std::span<const Tactics> otherTacticsFor(const MachineFunction& function, double overhead);

/// What allocation has added to each run of `function`, with the saves that it will need. The unit
/// is one access to memory.
double overheadOf(const MachineFunction& function, const RegisterBudget& budget);

}  // namespace tenon
