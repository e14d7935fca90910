// What a function calls, and how.
#pragma once

#include <string_view>
#include <vector>

#include "tenon/ir/function.h"
#include "tenon/ir/mention.h"

namespace tenon {

/// The symbol that `call` names, or none if it is indirect.
SymbolId directCalleeOf(const Function& caller, Value call);

/// Whether the C library's function of this name returns twice. C compilers know these by their
/// names, since no header marks them.
bool isNamedLikeSetjmp(std::string_view name);

/// Whether it calls a function like `setjmp`.
bool callsReturnsTwice(const Function& function);

/// The call that ends `block` and may turn out to be a tail call, or none.
Value lastCallOf(const Function& function, BlockId block);

/// Adds a Mention for each operand that is a symbol's address.
void findMentions(const Function& function, std::vector<Mention>& mentions);

}  // namespace tenon
