// The module as it was before another compiler's optimiser ran, to check that one's bindings by.
#pragma once

#include <mutex>

#include "tenon/ir/debug/assignment_tree.h"

namespace tenon {

class UnoptimizedCopy {
 public:
  /// `module` has kept its locations.
  explicit UnoptimizedCopy(std::unique_ptr<Module> module);

  /// That of the function whose code `frame` of `optimized` is. Null if it is not here, or cannot
  /// be read. Thread-safe.
  const AssignmentTree* treeOf(const Function& optimized, SourceScopeId frame);

 private:
  struct Body {
    const Definition* definition = nullptr;  ///< Null once it has been read.
    std::optional<AssignmentTree> tree;
  };
  std::unique_ptr<Module> module_;
  IdVector<SymbolId, Body> bodies_;
  std::mutex mutex_;
};

}  // namespace tenon
