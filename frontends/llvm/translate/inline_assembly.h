// Inline assembly that holds no instruction. Programs use it to hide values from an optimiser, to
// order accesses, and to read or to spill registers.
#pragma once

#include <string_view>

namespace tenon::ll {

/// Whether `text` has only comments and separators.
bool isBlankAssembly(std::string_view text);

}  // namespace tenon::ll
