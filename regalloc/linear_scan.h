// Linear scan (Poletto and Sarkar 1999) with holes and a second chance (Traub, Holloway and Smith
// 1998), and with the weights, eviction and stages of LLVM's greedy allocator.
//
// The first scan visits whole webs in order of their starts. Each takes a free register, by
// preference a hinted one; or evicts lighter intervals; or is set aside. Apart from slow paths
// (slow_path.h), nothing is split until the scan ends, because only then is it known where
// registers are free. The second pass takes what was set aside, heaviest first. It tries again for
// a free register, or for one that is worth less to all its holders, and otherwise splits in three
// steps:
//
//   1. The best region where some register is free (region_split.h) gets that one. The search is
//      dear, so it is made only for an interval whose uses are hot or many (tactics.h).
//   2. Each loop whose uses are left gets a piece, which may also evict a heavier web that only
//      passes through the loop. That in its turn gets a region around it.
//   3. What is left is cut into runs of uses, and those at their widest gaps.
//
// Every piece competes like any interval. Whatever no piece covers lives in the web's slot.
//
// It ends because each piece is smaller than its parent or at a later stage, and whatever a lighter
// interval evicts is split before it competes again.
#pragma once

#include "tenon/regalloc/allocate.h"
#include "tenon/regalloc/allocation.h"
#include "tenon/regalloc/tactics.h"

namespace tenon {

/// Adds the ranges and uses of pieces to the pools in `webs`.
Allocation linearScan(const MachineFunction& function, const Positions& positions, Webs& webs,
                      const RegisterBudget& budget, const Tactics& tactics);

}  // namespace tenon
