// Checks a Tiger program, and notes in its tree the type of each expression and what each name
// means.
#pragma once

#include <span>

#include "tenon/frontends/tiger/tree.h"

namespace tenon::tiger {

/// As many as an object's header can describe.
inline constexpr size_t kMaxFields = 32767;

/// Throws an Error at the first mistake.
void checkTypes(Tree& tree, const Module& module);

/// The first of `declarations`, and those directly after it with which it may be mutually
/// recursive.
std::span<Declaration* const> firstBatchOf(std::span<Declaration* const> declarations);

}  // namespace tenon::tiger
