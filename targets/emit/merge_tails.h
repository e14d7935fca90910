// Tail merging: finds the blocks that end in the same instructions before they jump to the same
// place. One keeps that tail, and the others jump into it.
#pragma once

#include <functional>

#include "tenon/ir/machine/function.h"

namespace tenon {

/// `block` runs its first `ownCount` instructions, then goes on at number `entry` of `keeper`.
struct MergedTail {
  BlockId block;
  uint32_t ownCount;
  BlockId keeper;
  uint32_t entry;
};

/// No keeper shares another's tail. `takesJump(block, next)` says whether a block that ends in a
/// jump will really make it, when `next` follows it.
Vector<MergedTail> mergeTails(const MachineFunction& function, std::span<const BlockId> order,
                              const std::function<bool(BlockId, BlockId)>& takesJump);

}  // namespace tenon
