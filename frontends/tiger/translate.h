// Turns a checked Tiger program into IR, with one Level for each of its functions.
#pragma once

#include "tenon/frontends/tiger/tree.h"

namespace tenon::tiger {

/// Defines `main`, and each function inside it. The module has the runtime already.
void translate(const Tree& tree, Module& module, SymbolId main);

}  // namespace tenon::tiger
