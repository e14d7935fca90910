// Drops the functions and data that nothing uses, and that no other module can.
#pragma once

#include <functional>

#include "tenon/ir/module.h"

namespace tenon {

/// Whether the module may leave `symbol` out, if it does not use that itself.
bool mayBeDropped(const Symbol& symbol);

/// Calls `finish` with the number of each function that stays, before it looks into that one.
void dropUnused(Module& module, const std::function<void(size_t)>& finish);

}  // namespace tenon
