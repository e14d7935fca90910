// Steps through the tokens of a file, and reports mistakes at them.
#pragma once

#include <fmt/core.h>

#include <optional>

#include "tenon/ir/module.h"
#include "tenon/ir/text/lexer.h"

namespace tenon::text {

class Cursor {
 public:
  Cursor(const SourceText& source, Module& module);

  const Token& peek() const { return *next_; }
  /// Never moves past the end.
  const Token& take() { return next_->is(TokenKind::End) ? *next_ : *next_++; }
  void seek(const Token& token) { next_ = &token; }
  /// `token` is not the end.
  static const Token& after(const Token& token) { return (&token)[1]; }

  size_t nameCount() const { return names_.size(); }
  std::string_view spelling(Name name) const { return names_[name]; }
  std::string_view spelling(const Token& token) const { return names_[token.name]; }
  bool isWord(const Token& token, std::string_view word) const {
    return token.is(TokenKind::Word) && spelling(token) == word;
  }
  Location locationOf(const Token& token) const { return {file_, token.line, token.column}; }

  /// Each of these takes the next token if it is the one given.
  bool accept(TokenKind kind) { return advanceIf(peek().is(kind)); }
  bool accept(char mark) { return advanceIf(peek().is(mark)); }
  bool accept(std::string_view word) { return advanceIf(isWord(peek(), word)); }
  /// Takes one of `names`, and stores its index.
  template <class Enum>
  bool acceptName(std::span<const std::string_view> names, Enum& out) {
    if (!peek().is(TokenKind::Word)) return false;
    const auto index = findName(names);
    if (index) out = static_cast<Enum>(*index);
    return advanceIf(index.has_value());
  }
  /// Takes one of a table of FlagWords, and sets its field.
  template <class Flags, class Owner>
  bool acceptFlag(const Flags& flags, Owner& owner) {
    for (const auto& flag : flags) {
      if (accept(flag.name)) return owner.*flag.field = true;
    }
    return false;
  }

  const Token& expect(TokenKind kind, std::string_view what) {
    if (!peek().is(kind)) failExpecting(what);
    return take();
  }
  void expect(char mark) {
    if (!accept(mark)) failExpectingMark(mark);
  }
  void expect(std::string_view word);
  template <class Enum>
  void expectName(std::span<const std::string_view> names, Enum& out) {
    if (!acceptName(names, out)) failExpectingOneOf(names);
  }

  /// A statement ends at a line break, or before the brace that closes its body.
  static bool endsStatement(const Token& token) {
    return token.is(TokenKind::LineBreak) || token.is('}') || token.is(TokenKind::End);
  }
  bool atStatementEnd() const { return endsStatement(peek()); }
  void endStatement() {
    if (!accept(TokenKind::LineBreak) && !atStatementEnd()) failExpecting("the end of the line");
  }
  /// Moves to the end of the statement.
  void skipStatement();
  /// The same, but it stops at an opening brace too.
  void skipToBreakOrBrace();

  /// How a message quotes `token`.
  [[gnu::noinline]] std::string describe(const Token& token) const;
  template <class... Arguments>
  [[noreturn, gnu::cold, gnu::noinline]] void fail(const Token& token,
                                                   fmt::format_string<Arguments...> cause,
                                                   Arguments&&... arguments) const {
    failWith(token, fmt::format(cause, std::forward<Arguments>(arguments)...));
  }
  [[noreturn, gnu::noinline]] void failExpecting(std::string_view what) const;

 private:
  bool advanceIf(bool matches) {
    next_ += matches;
    return matches;
  }
  [[noreturn, gnu::noinline]] void failExpectingMark(char mark) const;
  std::optional<size_t> findName(std::span<const std::string_view> names) const;
  [[noreturn, gnu::noinline]] void failExpectingOneOf(
      std::span<const std::string_view> names) const;
  [[noreturn]] void failWith(const Token& token, const std::string& cause) const;

  const SourceText& source_;
  FileId file_;
  NameTable names_;
  std::vector<Token> tokens_;
  const Token* next_;
};

}  // namespace tenon::text
