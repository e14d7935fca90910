// Tail merging (cross-jumping): finds the blocks that end in the same instructions and then go on
// to the same places. One keeps that tail, and the others jump into it.
#pragma once

#include <functional>

#include "tenon/ir/machine/code_list.h"

namespace tenon {

/// A block that is a copy of another leaves `order`, and the edges to it lead to that other.
/// `takesJump(block, next)` says whether a block that ends in a jump will really make it, when
/// `next` follows it.
Vector<MergedTail> mergeTails(MachineFunction& function, Vector<BlockId>& order,
                              const std::function<bool(BlockId, BlockId)>& takesJump);

}  // namespace tenon
