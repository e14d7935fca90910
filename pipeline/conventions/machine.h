// Machines of other sizes: which general registers one has, and what becomes of a convention on it.
//
// A smaller machine keeps the registers that no code can do without, the convention's share of
// preserved ones, and then argument registers before temporaries. So it depends on the registers'
// roles and not on their names. A larger machine has all the real registers, and imaginary ones.
#pragma once

#include "tenon/targets/target.h"

namespace tenon {

struct MachineSizes {
  unsigned fewest;
  unsigned real;
  unsigned most;
};
MachineSizes machineSizesOf(const Target& target);

/// A variant of `target` with at least `size` general registers, or null if it has just that many.
/// Throws a UsageError if there can be no such machine.
std::unique_ptr<Target> roomFor(const Target& target, unsigned size);

/// Marks as absent all but the `size` registers of `machine` that suit `convention`.
void keepRegistersFor(const Convention& convention, unsigned size, Target& machine);

/// Takes the absent registers out of `convention`.
void shrinkToFit(Convention& convention, const Target& machine);

}  // namespace tenon
