// Finds the webs that are not worth competing for a register over their whole length.
//
//   entry:  k1 = n * 3;  k2 = n * 4;  ...  k9000 = n * 9002
//   loop:   use k1;  ...  use k2;  ...  use k9000;  goto loop
//
// Assigning, evicting and splitting a web each take time in proportion to its length, which here
// adds up to the square of the function's size. Yet only a few dozen webs can hold a register at
// once. The webs that are left to compete have a total length that is linear in that size.
#pragma once

#include "tenon/regalloc/webs.h"

namespace tenon {

/// The lightest of the long and seldom used webs, where there are far more of those than registers.
/// So it is empty for all but huge functions.
Vector<VirtualId> findCrowdedWebs(const Webs& webs, const Positions& positions);

}  // namespace tenon
