// Copies the bodies of callees into a function. The copy is folded as it is made, and leaves out
// the blocks that constant arguments cut off.
//
// At an invoked call, each call of the copy that may unwind is invoked too, each of its landing
// pads also takes what the caller's does, and a Resume goes on in the caller's pad.
#pragma once

#include <functional>

#include "tenon/ir/function.h"

namespace tenon {

/// A function that callers may copy.
struct InlineBody {
  explicit InlineBody(Function body);

  Function function;
  Vector<BlockId> order;  ///< The reachable blocks, in reverse postorder.
  bool isReducible = true;
  uint32_t size = 0;        ///< By inlineSizeOf().
  uint64_t frameBytes = 0;  ///< Of its locals.
  bool makesCalls = false;
  /// It allocates on the stack, or asks about its frame. So it is copied only if the source
  /// insists.
  bool needsOwnFrame = false;
  bool allocates = false;
  Vector<Value> unscopedLocals;  ///< The addresses of those without lifetime markers.
};

/// About how many machine instructions it becomes.
uint32_t inlineSizeOf(const Function& function, Value value);

bool canBeInlined(const Function& callee);
bool canInlineAt(const Function& caller, Value call, const InlineBody& body);

/// `choose` sees each call once, in reverse postorder, and gives a body that can be inlined
/// there, or null. Says whether any was.
bool inlineCalls(Function& function, const std::function<const InlineBody*(Value call)>& choose);

}  // namespace tenon
