// The two strings of inline assembly, as LLVM's language reference defines them.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "tenon/frontends/llvm/translate/cursor.h"
#include "tenon/ir/inline_assembly.h"

namespace tenon::ll {

struct Constraint {
  /// Each code is a letter or several, an output's number, or a register's name in braces.
  using Codes = std::vector<std::string_view>;

  std::string_view text;
  std::vector<Codes> alternatives;
  bool isOutput = false;
  bool isLabel = false;
  bool isIndirect = false;  ///< Its argument is the address of the operand.
  bool isEarly = false;
  std::optional<size_t> argument;
  std::optional<size_t> result;

  /// The register that it names, or nothing.
  std::string_view name() const;
  /// The output whose place it shares.
  std::optional<size_t> tie() const;
};

struct Constraints {
  std::vector<Constraint> operands;        ///< As the text numbers them.
  std::vector<std::string_view> clobbers;  ///< But for those that every target has, and ignores.
  size_t argumentCount = 0, resultCount = 0, labelCount = 0;
};
Constraints parseConstraints(std::string_view text);

/// What is between the braces of `code`; empty if it has none.
std::string_view nameIn(std::string_view code);
std::optional<size_t> tieIn(std::string_view code);

/// The pieces' operands are numbered as in the text. An error points at `at`.
std::vector<InlineAssembly::Piece> parseTemplate(std::string_view text, std::string_view comment,
                                                 const Cursor& in, const char* at);

/// Whether `text` has only comments and separators.
bool isBlankAssembly(std::string_view text);

/// The words that may be symbols: all but those of registers and mnemonics.
std::vector<std::string_view> namesInAssembly(std::string_view text);

}  // namespace tenon::ll
