// Parses Tiger, by recursive descent.
#pragma once

#include "tenon/frontends/tiger/tree.h"

namespace tenon::tiger {

/// How deeply expressions may nest. Every later walk of the tree relies on it.
inline constexpr unsigned kMaxExpressionDepth = 1000;

/// The tree refers to the text of `source`.
Tree parse(const SourceText& source, Module& module);

}  // namespace tenon::tiger
