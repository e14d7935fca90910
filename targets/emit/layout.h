// Orders a function's blocks so that the most frequent edges fall through.
//
// Pettis and Hansen's method: visit edges from the hottest down, and join the chain that ends at an
// edge's source to the chain that starts at its target. Chains then keep their original order,
// except that cold ones go last. With a profile, those that are merely warm go before them.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon {

/// Also routes edges and labels around blocks that only jump; such blocks are left out.
Vector<BlockId> layOutBlocks(MachineFunction& function);

}  // namespace tenon
