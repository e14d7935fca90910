// Where a target's printer writes one instruction.
#pragma once

#include <fmt/core.h>

#include <iterator>
#include <string>

#include "tenon/ir/machine/operation.h"

namespace tenon {

/// Whether GNU as reads `name` as one word without quotes.
bool isPlainName(std::string_view name);

/// Whether GNU as would misread the name in an operand, even in quotes. The file then starts by
/// giving it a plain one, which AssemblyText::name() writes.
bool needsStandIn(const Symbol& symbol);

class AssemblyText {
 public:
  /// `functionNumber` keeps this function's labels apart from those of others in the file.
  AssemblyText(const Module& module, uint32_t functionNumber, std::string& text)
      : module_(module), functionNumber_(functionNumber), text_(text) {}

  void write(std::string_view words) { text_ += words; }
  template <class... Arguments>
  void format(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Arguments>(arguments)...);
  }
  /// The name of a symbol (quoted if need be), literal, table or label, then any "+offset".
  void name(Symbolic symbolic, int64_t offset = 0);
  std::string nameOf(Symbolic symbolic) const;
  /// A number that no other `index` gives, in this function or another: Cantor's pairing.
  void uniqueNumber(uint64_t index) {
    format("{}", (functionNumber_ + index) * (functionNumber_ + index + 1) / 2 + index);
  }
  /// For the directives that define or describe a symbol.
  void ownName(SymbolId symbol);

 private:
  const Module& module_;
  uint32_t functionNumber_;
  std::string& text_;
};

}  // namespace tenon
