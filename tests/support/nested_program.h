// Random `.tn` programs of nested functions, and what the interpreter says that they print.
#pragma once

#include <cstdint>
#include <string>

#include "tenon/ir/module.h"

namespace tenon::test {

/// A whole program that runs `count` random nests, and prints a checksum for each. Unless
/// `escapes`, function values only go down the stack, so every strategy can express it.
std::string randomNestedProgram(uint32_t seed, unsigned count, bool escapes);

/// What `main` prints under the interpreter, whose printf knows only "%d" and which has memalign.
std::string interpretedOutput(Module& module);
inline std::string interpretedOutput(Module&& module) { return interpretedOutput(module); }

}  // namespace tenon::test
