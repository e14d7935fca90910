// Proves where an indirect call can go: its pointer is chosen, by selects and phis, among
// functions' addresses and the entries of constant tables.
#pragma once

#include <vector>

#include "tenon/ir/function.h"
#include "tenon/pipeline/ipra/call_graph.h"

namespace tenon {

/// Empty if that is not certain.
std::vector<SymbolId> targetsOf(const Function& caller, Value call, const CallGraph& graph);

}  // namespace tenon
