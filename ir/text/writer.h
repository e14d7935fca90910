// Appends the pieces of text that declarations and function bodies have in common.
#pragma once

#include <fmt/core.h>

#include <iterator>
#include <string>

#include "tenon/ir/module.h"

namespace tenon::text {

class Writer {
 public:
  std::string take() { return std::move(text_); }

  void put(std::string_view text) { text_ += text; }
  template <class... Arguments>
  void format(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), pattern, std::forward<Arguments>(arguments)...);
  }
  /// A space and then the word, unless that is empty.
  void putWord(std::string_view word);
  /// Likewise the name of an enumerator, or "?" for a number that has none.
  template <class Enum>
  void putName(std::span<const std::string_view> names, Enum enumerator) {
    const auto index = static_cast<size_t>(enumerator);
    putWord(index < names.size() ? names[index] : "?");
  }
  void putString(std::string_view bytes);
  void putSymbol(const Symbol& symbol);
  /// " + 8" or " - 8".
  void putOffset(int64_t offset);
  /// Linkage and the like, each followed by a space.
  void putQualifiers(const Symbol& symbol);
  /// Alignment, section and comdat, each after a space.
  void putPlacement(const Symbol& symbol, bool alwaysAligns = false);

 private:
  std::string text_;
};

}  // namespace tenon::text
