// Writes the small functions that carry calls between the platform's convention and a chosen one.
//
// They are ordinary IR, so the ordinary passes move their arguments, save what the two conventions
// disagree about, and describe their frames to the unwinder.
#pragma once

#include "tenon/pipeline/conventions/survey.h"
#include "tenon/pipeline/ipra/call_graph.h"

namespace tenon {

/// Passes its arguments on to `body`, by a call that has these flags and call::kChosen.
Function makeEntryBridge(Module& module, SymbolId name, const Prototype& prototype, SymbolId body,
                         uint8_t flags = call::kMayBeTail);

/// Gives a bridge to each function that only its name keeps from being free. The function keeps its
/// symbol, which becomes a local one, so no call need change.
void bridgeVisibleFunctions(Module& module, CallGraph& graph);

/// `prototype` with one more parameter, for the address to call.
Prototype withCallee(Prototype prototype, const Module& module);

/// An exit bridge gets its callee in a scratch register, which only a large frame would disturb.
bool suitsExitBridge(const Signature& signature, const Module& module);

/// Takes withCallee(prototype), and passes the rest on to that address.
Function makeExitBridge(Module& module, SymbolId name, const Prototype& prototype,
                        uint8_t flags = call::kMayBeTail);

/// Takes an address and jumps, leaving all other arguments where they are. For one of the entry
/// bridges from `first` to `last` it goes to that bridge's companion, and otherwise to `exit`.
Function makeDispatcher(Module& module, SymbolId name, SymbolId first, SymbolId last,
                        SymbolId exit);

}  // namespace tenon
