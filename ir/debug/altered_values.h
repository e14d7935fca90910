// Finds the values of which another compiler's optimiser may have changed some bits.
//
//   %y = sub i8 132, %x     y := %y       becomes    %y = sub i8 4, %x     y := %y
//   %z = shl i8 %y, 1
//
// LLVM rewrites a computation if only some of its bits are demanded, or to fold into it the shift
// that uses it. It folds arithmetic into a phi of constants too. Each time it leaves the bindings
// as they were. So a variable that is bound to such a value becomes unknown.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/debug/unoptimized_copy.h"

namespace tenon {

/// `copy` may be null.
void forgetAlteredValues(Function& function, const FlowGraph& graph, UnoptimizedCopy* copy);

}  // namespace tenon
