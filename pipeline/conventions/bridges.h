// Writes the small functions that carry calls between the platform's convention and a chosen one.
//
// They are ordinary IR, so the ordinary passes move their arguments, save what the two conventions
// disagree about, and describe their frames to the unwinder.
#pragma once

#include "tenon/pipeline/conventions/survey.h"
#include "tenon/pipeline/ipra/call_graph.h"

namespace tenon {

/// Has the platform's convention, and calls `body`.
Function makeEntryBridge(Module& module, SymbolId name, const Prototype& prototype, SymbolId body);

/// Gives a bridge to each function that only its name keeps from being free. The function keeps its
/// symbol, which becomes a local one, so no call need change.
void bridgeVisibleFunctions(Module& module, CallGraph& graph);

/// `prototype` with one more parameter, for the address to call.
Prototype withCallee(Prototype prototype, const Module& module);

/// Takes withCallee(prototype), and calls that address by the platform's convention.
Function makeExitBridge(Module& module, SymbolId name, const Prototype& prototype);

/// Takes an address and jumps, leaving all other arguments where they are. For one of the entry
/// bridges from `first` to `last` it goes to that bridge's companion, and otherwise to `exit`.
Function makeDispatcher(Module& module, SymbolId name, SymbolId first, SymbolId last,
                        SymbolId exit);

}  // namespace tenon
