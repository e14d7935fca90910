// Cuts Tiger source into lexemes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/ir/module.h"
#include "tenon/ir/support/source_text.h"

namespace tenon::tiger {

struct Lexeme {
  enum class Kind : uint8_t { End, Name, Number, String, Reserved };

  /// Whether it is this keyword or punctuation.
  bool is(std::string_view text) const { return kind == Kind::Reserved && spelling == text; }

  Kind kind;
  std::string_view spelling;
  Location location;
  uint64_t number = 0;
  std::string bytes;  ///< Of a string, with its escapes replaced.
};

/// The last is the End. Numbers must fit the module's pointers.
std::vector<Lexeme> cutIntoLexemes(const SourceText& source, Module& module);

}  // namespace tenon::tiger
