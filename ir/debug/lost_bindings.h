// Finds the assignments whose bindings another compiler's optimiser has lost.
//
//   x = a;                   x := %a
//   if (c) x = b;            the branch is gone, and its binding with it
//   f();                     so x would still show %a
//
// The optimised code has no sign of this. But the same function before optimising says which
// variables change on the way from one instruction to the next. One that does so without a binding
// becomes unknown, and so does one whose binding comes before its change.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/debug/unoptimized_copy.h"

namespace tenon {

void forgetLostAssignments(Function& function, const FlowGraph& graph, UnoptimizedCopy& copy);

}  // namespace tenon
