// The little that the driver must know about LLVM bitcode, before clang turns it into text.
#pragma once

#include <string>
#include <string_view>

namespace tenon {

inline bool isBitcode(std::string_view bytes) { return bytes.starts_with("BC\xC0\xDE"); }

/// Empty if the file names none, or is damaged. Clang cannot be asked: it silently replaces the
/// triple with its own.
std::string bitcodeTripleOf(std::string_view bytes);

}  // namespace tenon
