// The choices of linear scan that no one setting gets right for every function.
//
// Where a profile shows that a function's spills matter, it is allocated with each of several
// tactics, and the result that would execute the least is kept.
#pragma once

#include <span>

#include "tenon/regalloc/allocate.h"

namespace tenon {

struct Tactics {
  enum class Order : uint8_t {
    ByStart,
    CrossersLast,  ///< Webs that cross calls wait for the second pass, those that gain most first.
    ByCost,        ///< The busiest webs choose first, and are split first.
  };
  Order order = Order::ByStart;
  /// What opening a preserved register is charged. Under two accesses by default, because later
  /// intervals get to use it for nothing.
  float openingAccesses = 1.4F;
  /// Added to every length, so that the weights of short intervals follow their uses.
  float lengthBias = 50;
};

/// Those to try besides the default, for a function that this has left with `overhead`.
std::span<const Tactics> otherTacticsFor(const MachineFunction& function, double overhead);

/// What allocation has added to each run of `function`, with the saves that it will need. The unit
/// is one access to memory.
double overheadOf(const MachineFunction& function, const RegisterBudget& budget);

}  // namespace tenon
