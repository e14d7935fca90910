// Finds the values of which another compiler's optimiser may have changed some bits.
//
//   %y = sub i8 132, %x     y := %y       becomes    %y = sub i8 4, %x     y := %y
//   %z = shl i8 %y, 1
//
// LLVM rewrites a computation if only some of its bits are demanded, and leaves its bindings as
// they were. So a variable that is bound to such a value becomes unknown.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/function.h"

namespace tenon {

void forgetAlteredValues(Function& function, const FlowGraph& graph);

}  // namespace tenon
