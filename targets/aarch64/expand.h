// The expansions that prologues and epilogues need as well.
#pragma once

#include "tenon/ir/machine/code_list.h"

namespace tenon::aarch64 {

/// Adds the fewest instructions that put `value` in the general register `to`.
void expandConstant(Register to, uint64_t value, CodeList& out);

/// `to` = `from` + `amount`. Either may be the stack pointer, but `from` is not the scratch.
void expandAddition(Register to, Register from, int64_t amount, CodeList& out);

/// Reads the word at the stack pointer, which faults if that is in a guard page.
void expandProbe(CodeList& out);

}  // namespace tenon::aarch64
