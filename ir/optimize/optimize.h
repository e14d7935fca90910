// The optimiser's passes over one function. pipeline/optimizer/steps.cpp runs them.
//
// Each expects what simplifyControlFlow() leaves. One that returns a bool says whether it changed
// anything, and then leaves the cleaning up to simplify().
#pragma once

#include "tenon/ir/optimize/module_facts.h"

namespace tenon {

/// Scalar replacement of aggregates: cuts the copies of each local that does not escape, and its
/// accesses that overlap, into pieces that promoteLocals() can take.
void splitAggregates(Function& function);

/// Value numbering with an Insight, between two rounds of simplifyControlFlow().
void simplify(Function& function, const ModuleFacts& facts);

/// Leads each edge that decides a later branch straight to where that goes.
bool threadJumps(Function& function);

/// Replaces branches over a few cheap instructions by selections, and pairs of tests of one value
/// by a test of its range.
bool convertIfs(Function& function);

/// Moves the test at the top of each loop to its bottom, behind a copy that guards the loop.
bool rotateLoops(Function& function);

/// Unrolls short loops whose trips are known, all the way.
bool unrollLoops(Function& function);

/// Takes loads out of the loops that do not change what they read.
bool hoistLoads(Function& function, const ModuleFacts& facts);

/// Makes the counters of loops as wide as the addresses that they index, and tests them for
/// equality where that is the same.
bool widenCounters(Function& function);

/// Turns loops that fill or copy an array into a MemSet or a MemCopy, and drops those that only
/// count.
bool collapseLoops(Function& function, const ModuleFacts& facts);

/// Also removes calls whose only effect is a result that nothing uses.
void removeDeadStores(Function& function, const ModuleFacts& facts);

/// Marks the calls that may become jumps, and turns those of the function itself into a loop if
/// `isOwnCallee`. Says whether there is such a loop.
bool findTailCalls(Function& function, const ModuleFacts& facts, bool isOwnCallee);

/// What holds for every call of a function.
struct CallEffects {
  uint8_t flags = 0;     ///< call::Flags
  uint8_t promises = 0;  ///< call::Promises
};
CallEffects inferEffects(Function& function, const ModuleFacts& facts);
/// Gives each call what `effectsOf` knows of its callee, and invokes none that cannot unwind.
void applyEffects(Function& function, const std::function<CallEffects(SymbolId)>& effectsOf);

/// Gives each open Query its last answer, and says whether there was one.
bool closeQueries(Function& function);

/// The same function with nothing left over from earlier passes, and with its blocks in reverse
/// postorder.
Function compacted(const Function& function);
void dropPromises(Function& function);

}  // namespace tenon
