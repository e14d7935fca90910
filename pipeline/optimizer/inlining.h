// Decides which calls are inlined.
//
// A copy may be larger than the call by what the call costs each time: the jumps, the arguments,
// and the frame that the callee builds if it calls others. That counts for more in a loop, and for
// nothing on a cold path. What constant arguments fold away is not counted.
//
// Growth is bounded. Each call grows to a fixed size at most, and a larger function moves only into
// its one caller, and only so many times.
#pragma once

#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/inliner.h"

namespace tenon {

/// What a finished function tells its callers.
struct Summary {
  CallEffects effects;
  const InlineBody* body = nullptr;  ///< Null if it cannot be inlined.
  /// It is named once in all the module, and goes if that call is inlined.
  bool hasOneCaller = false;
};
using CalleeLookup = std::function<const Summary*(SymbolId)>;

/// Says whether any call was inlined. If it `keepsCalls`, only `always_inline` is obeyed.
bool inlineWhatPays(Function& function, const CalleeLookup& lookUp, bool keepsCalls);

}  // namespace tenon
