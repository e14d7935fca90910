// Chooses the small functions that call nothing, and that the back end copies into their callers
// whether or not the optimiser has run.
#pragma once

#include <memory>

#include "tenon/ir/passes/inliner.h"

namespace tenon {

/// Null unless `function` is a leaf without a frame, and small enough that some call might want it.
std::unique_ptr<InlineBody> asInlinableLeaf(const Function& function);

/// `leafOf` gives such a body, or null. A leaf that is no larger than a call is always copied; a
/// larger one only where a profile shows the call to be hot.
void inlineLeaves(Function& function, const std::function<const InlineBody*(SymbolId)>& leafOf);

}  // namespace tenon
