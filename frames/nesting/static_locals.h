// Gives fixed addresses to the locals that would live in a frame, as early Fortran compilers did.
//
// That is right only for a function that never has two activations at once. So every path of calls
// to it must start at the same function, which runs once, and it must lie on no cycle of calls.
// Whatever outside code may call, by name or by address, could be a callback, a signal handler or
// the start of a thread. Runs after nesting is lowered, so records and closures are locals too.
#pragma once

#include "tenon/frames/nesting/lower_nesting.h"
#include "tenon/ir/function.h"

namespace tenon {

void makeLocalsStatic(Module& module, const Surroundings& surroundings);

/// Adds zeroed data that can stand in for `local` of `function`.
SymbolId addStaticLocal(const Function& function, LocalId local);

}  // namespace tenon
