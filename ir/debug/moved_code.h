// Finds the instructions that another compiler's optimiser has moved, and left with their lines.
//
//   call f          line 10       x := %a + 1, from line 9
//   %x = add %a, 1  line 9        a stop here would show line 9 with what line 10 has done
//
// An instruction without effects is displaced if control comes to it from a later line, or goes on
// from it to an effect of an earlier one. A variable whose binding has moved down with it is
// unknown.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/function.h"

namespace tenon {

/// `sunk` are those already known to have moved down.
void displaceMovedCode(Function& function, const FlowGraph& graph, Vector<Value> sunk);

}  // namespace tenon
