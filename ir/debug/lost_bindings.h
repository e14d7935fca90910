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

#include <mutex>

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/debug/assignment_tree.h"

namespace tenon {

class UnoptimizedCopy {
 public:
  /// `module` has kept its locations.
  explicit UnoptimizedCopy(std::unique_ptr<Module> module);

  /// Thread-safe.
  void forgetLostAssignments(Function& optimized, const FlowGraph& graph);

 private:
  /// Null if that function is not here, or cannot be read.
  const AssignmentTree* treeOf(std::string_view name);

  struct Body {
    const Definition* definition = nullptr;  ///< Null once it has been read.
    std::optional<AssignmentTree> tree;
  };
  std::unique_ptr<Module> module_;
  IdVector<SymbolId, Body> bodies_;
  std::mutex mutex_;
};

}  // namespace tenon
