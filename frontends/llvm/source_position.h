// Traces a line of the LLVM IR that clang made back to the C that it came from.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tenon/ir/support/source_text.h"

namespace tenon {

struct SourcePosition {
  std::string file;  ///< As clang spells it, which may be from another directory.
  std::string path;
  uint32_t line = 0;    ///< 0 if it is not known.
  uint32_t column = 0;  ///< Likewise.
  std::string function;
};

struct SourceTrace {
  SourcePosition position;
  std::string holder;  ///< The function or variable whose IR has the line.
  bool isInFunction = false;
  std::string construct;  ///< What C calls the thing there, if LLVM has another word.
  /// For what debug information never describes: text that its line of C should hold.
  std::string clue;
};

/// Makes the same IR again, with line tables, or with its variables described as well.
using Retranslate = std::function<SourceText(bool describesVariables)>;

/// By the debug information that those lines have already.
std::vector<SourcePosition> positionsOfLines(const SourceText& ir,
                                             std::span<const uint32_t> numbers);

SourceTrace traceToSource(const SourceText& ir, uint32_t line, const Retranslate& retranslate);

}  // namespace tenon
