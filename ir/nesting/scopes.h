// Which function lies inside which. docs/nesting.md describes nested functions.
#pragma once

#include "tenon/ir/module.h"

namespace tenon {

/// A function may have this many functions around it.
inline constexpr unsigned kMaxNestingDepth = 255;

/// How many functions enclose `function`.
inline unsigned nestingDepthOf(const Module& module, SymbolId function) {
  unsigned depth = 0;
  while ((function = module.symbols[function].parent)) ++depth;
  return depth;
}

/// Whether `inner` is `outer`, or lies inside it at any depth.
inline bool isWithin(const Module& module, SymbolId inner, SymbolId outer) {
  while (inner && inner != outer) inner = module.symbols[inner].parent;
  return static_cast<bool>(inner);
}

}  // namespace tenon
