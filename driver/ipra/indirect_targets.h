// Proves where an indirect call can go: its pointer is chosen, by selects and phis, among
// functions' addresses and the entries of constant tables.
#pragma once

#include <vector>

#include "tenon/driver/ipra/call_graph.h"
#include "tenon/ir/function.h"

namespace tenon {

/// Empty if that is not certain.
std::vector<SymbolId> targetsOf(const Function& caller, Value call, const CallGraph& graph);

}  // namespace tenon
