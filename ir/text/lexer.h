// Splits a `.tn` file into tokens.
//
// Equal spellings share one Name, so the parser looks words up in arrays. A line break is a token,
// except where a statement plainly goes on: after , = ( [ and before ) ].
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/ir/support/id.h"
#include "tenon/ir/support/source_text.h"

namespace tenon::text {

using Name = Id<struct Spelling>;

/// Each punctuation mark is a kind of its own, whose value is its character.
enum class TokenKind : char {
  End,
  LineBreak,
  Word,
  Variable,  ///< %name
  Global,    ///< @name
  Number,
  String,
  Character,
  Arrow,
  Ellipsis,
};

struct Token {
  TokenKind kind;
  Name name;  ///< Without its sigil or quotes, and with escapes decoded.
  uint32_t line;
  uint32_t column;

  bool is(TokenKind other) const { return kind == other; }
  bool is(char mark) const { return kind == static_cast<TokenKind>(mark); }
};

class NameTable {
 public:
  /// The opcodes come first, so a Name below kOpcodes.size() is that opcode.
  NameTable();

  /// `spelling` must outlive the table.
  Name intern(std::string_view spelling);
  /// The same but quicker, if 8 bytes can be read at the start of `spelling`.
  Name internPadded(std::string_view spelling);
  Name internCopy(std::string spelling);
  std::string_view operator[](Name name) const { return spellings_[name]; }
  size_t size() const { return spellings_.size(); }

 private:
  struct Slot {
    uint64_t key = 0;  ///< A short spelling itself, with its length; else a hash.
    Name name;
  };

  Slot& slotOf(uint64_t key, std::string_view spelling);
  Name add(uint64_t key, std::string_view spelling);

  IdVector<Name, std::string_view> spellings_;
  std::vector<Slot> slots_;  ///< Open addressing; at most half full.
  std::deque<std::string> copies_;
};

/// Starts with a line break, and ends with one and then End.
std::vector<Token> tokenize(const SourceText& source, NameTable& names);

}  // namespace tenon::text
