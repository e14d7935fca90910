#include "tenon/ir/text/cursor.h"

#include <algorithm>

namespace tenon::text {

Cursor::Cursor(const SourceText& source, Module& module)
    : source_(source),
      file_(module.internFile(source.name())),
      tokens_(tokenize(source, names_)),
      next_(tokens_.data() + 1) {}

std::optional<size_t> Cursor::findName(std::span<const std::string_view> names) const {
  const auto found = std::find(names.begin(), names.end(), spelling(peek()));
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

void Cursor::expect(std::string_view word) {
  if (!accept(word)) failExpecting(fmt::format("'{}'", word));
}

void Cursor::skipStatement() {
  for (skipToBreakOrBrace(); accept('{');) skipToBreakOrBrace();
}

void Cursor::skipToBreakOrBrace() {
  const Token* token = next_;
  while (token->kind > TokenKind::LineBreak && token->kind < TokenKind{'{'}) ++token;
  next_ = token;
}

std::string Cursor::describe(const Token& token) const {
  constexpr size_t kLongestQuote = 80;
  const auto quoted = [&](std::string_view sigil) {
    const std::string_view text = spelling(token);
    return fmt::format("'{}{}{}'", sigil, text.substr(0, kLongestQuote),
                       text.size() > kLongestQuote ? "..." : "");
  };
  switch (token.kind) {
    case TokenKind::End: return "the end of the file";
    case TokenKind::LineBreak: return "the end of the line";
    case TokenKind::Word:
    case TokenKind::Number: return quoted("");
    case TokenKind::Variable: return quoted("%");
    case TokenKind::Global: return quoted("@");
    case TokenKind::String: return "a string";
    case TokenKind::Character: return "a character";
    case TokenKind::Arrow: return "'->'";
    case TokenKind::Ellipsis: return "'...'";
  }
  return fmt::format("'{}'", static_cast<char>(token.kind));
}

void Cursor::failExpecting(std::string_view what) const {
  const std::string_view word = peek().is(TokenKind::Word) ? spelling(peek()) : "";
  if (word.starts_with('i') && word.size() > 5 &&
      word.find_first_not_of("0123456789", 1) == word.npos) {
    fail(peek(), "expected {}, found {}; the widest integer is i{}", what, describe(peek()),
         Type::kMaxIntegerBits);
  }
  fail(peek(), "expected {}, found {}", what, describe(peek()));
}

void Cursor::failExpectingMark(char mark) const { failExpecting(fmt::format("'{}'", mark)); }

void Cursor::failExpectingOneOf(std::span<const std::string_view> names) const {
  std::string choices = "one of";
  for (const std::string_view name : names) choices += fmt::format(" '{}'", name);
  failExpecting(choices);
}

void Cursor::failWith(const Token& token, const std::string& cause) const {
  throw Error(source_.name(), token.line, token.column, cause);
}

}  // namespace tenon::text
