// A set of names, written as one text, and the means to take text apart.
#pragma once

#include <string_view>

namespace tenon {

constexpr bool isDigit(char c) { return c >= '0' && c <= '9'; }

/// Takes what comes before the first `separator`, and that too, off the front of `text`.
constexpr std::string_view takeUntil(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(first.size() + (first.size() < text.size() ? 1 : 0));
  return first;
}

/// Takes `prefix` off the front of `text`, if it is there.
constexpr bool takePrefix(std::string_view& text, std::string_view prefix) {
  const bool isThere = text.starts_with(prefix);
  text.remove_prefix(isThere ? prefix.size() : 0);
  return isThere;
}

/// Words with spaces between them. One that ends in `*` stands for all that begin so.
struct WordList {
  constexpr WordList(const char* words = "") : text(words) {}

  constexpr bool contains(std::string_view word) const {
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view each = takeUntil(rest, ' ');
      if (each.ends_with('*') ? word.starts_with(each.substr(0, each.size() - 1)) : word == each) {
        return true;
      }
    }
    return false;
  }

  std::string_view text;
};

}  // namespace tenon
