// What holds for one function throughout its machine passes. It is worked out once, so that no pass
// need know the reasons: a setjmp, a collector, a bridge or an option.
#pragma once

#include "tenon/ir/machine/registers.h"

namespace tenon {

/// What the passes may do to it, and what they must.
struct FunctionPolicy {
  /// Values that are never live at once may share a slot, by coalescing or in turn.
  bool sharesSlots = true;
  /// If not, registers are allocated as if calls kept them all, and saved around each call.
  bool splitsAtCalls = true;
  bool spillsToVectors = true;
  /// If not, the prologue opens the function, and saves every register that needs it.
  bool shrinkWraps = true;
  /// Blocks that end alike may share that code, calls included.
  bool mergesTails = true;
  /// A path that never returns need not keep its caller's registers where they can be found.
  bool neglectsDeadEnds = true;
  bool keepsFullFrame = false;  ///< It builds the frame of a function that calls, on every path.
  bool storesReturnAddress = false;  ///< On every path, even if the link register could hold it.
};

/// What is left open of its convention, when all its callers are compiled after it. Empty
/// otherwise.
struct Negotiation {
  /// Callee-saved registers that it may leave to its callers after all.
  RegisterSet negotiable;
  /// Callee-saved registers that no unwinder restores, so that a dead end need not save them.
  RegisterSet disposable;
  /// The registers that its general arguments may move to.
  RegisterSet carriers;
};

}  // namespace tenon
