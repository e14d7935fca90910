// The conventions that have names, and the rules that derive them from a target's own.
//
// Registers become preserved in one fixed order: the platform's preserved ones, led by the frame
// pointer; then a larger machine's own, from the last; then temporaries; then argument registers,
// from the last.
#pragma once

#include <string_view>

#include "tenon/targets/target.h"

namespace tenon {

/// The registers that a convention of `target` may preserve.
RegisterSet preservableRegisters(const Target& target);

// Each of these throws a UsageError if the target cannot do what it asks.

/// platform, caller-save, callee-save, split:N, or one that the target's compilers have by name.
Convention builtInConvention(const Target& target, std::string_view name);

/// Makes `convention` preserve the first `count` registers of a class, and no others of it.
void preserveFirst(Convention& convention, RegisterClass kind, int64_t count, const Target& target);

/// Cuts a list of argument or result registers down to `count`.
void keepFirst(std::vector<Register>& registers, int64_t count);

}  // namespace tenon
