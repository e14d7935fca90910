// Turns a few lines of `.tn` text into a module for a test. docs/ir.md has the syntax.
//
//   Snippet snippet("function @f(%x: i32) -> i32 {\n %y = add %x, 1\n return %y\n}");
//   Function function = snippet.function();
#pragma once

#include <string>
#include <string_view>

#include "tenon/ir/function.h"
#include "tenon/ir/text/text.h"

namespace tenon::test {

class Snippet {
 public:
  /// Throws an Error, located in "test.tn", if the text is wrong. Nothing is folded.
  explicit Snippet(std::string_view text, unsigned pointerBits = 64, bool keepsLocations = false);

  /// A fresh copy of the function of this name, or of the last one. It points to `module`.
  Function function(std::string_view name = {});

  Module module;
};

/// The message that reading `text` fails with; empty if it succeeds.
std::string readingError(std::string_view text, unsigned pointerBits = 64);

/// The last function in `text` as the printer writes it, to compare with a printed result.
std::string canonicalFunction(std::string_view text, unsigned pointerBits = 64);

/// How many instructions with this opcode are in the function's blocks.
unsigned countOpcode(const Function& function, Opcode opcode);

}  // namespace tenon::test
