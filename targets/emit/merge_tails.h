// Tail merging: finds the blocks that end in the same instructions before they jump to the same
// place. One keeps that tail, and the others jump into it.
#pragma once

#include <functional>

#include "tenon/ir/machine/code_list.h"

namespace tenon {

/// No keeper shares another's tail. `takesJump(block, next)` says whether a block that ends in a
/// jump will really make it, when `next` follows it.
Vector<MergedTail> mergeTails(const MachineFunction& function, std::span<const BlockId> order,
                              const std::function<bool(BlockId, BlockId)>& takesJump);

}  // namespace tenon
