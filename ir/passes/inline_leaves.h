// Copies small functions that call nothing into their callers.
#pragma once

#include <functional>

#include "tenon/ir/function.h"

namespace tenon {

/// Whether `function` may be copied, and is small enough that some call might want it.
bool isInlinableLeaf(const Function& function);

/// `leafOf` gives the body of a symbol for which isInlinableLeaf() holds, or null. A leaf that is
/// no larger than a call is always copied; a larger one only where a profile shows the call to be
/// hot.
void inlineLeaves(Function& function, const std::function<const Function*(SymbolId)>& leafOf);

}  // namespace tenon
