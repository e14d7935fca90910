// Checks that a function is well formed: its types, its blocks, its phis and its dominance.
#pragma once

#include "tenon/ir/function.h"

namespace tenon {

/// Throws an Error that names the first fault.
void verify(const Function& function);

}  // namespace tenon
