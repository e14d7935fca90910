#include "tenon/ir/text/lexer.h"

#include <fmt/core.h>

#include <charconv>

#include "tenon/ir/text/syntax.h"

namespace tenon::text {
namespace {

class Lexer {
 public:
  Lexer(const SourceText& source, NameTable& names)
      : source_(source),
        names_(names),
        next_(source.text().data()),
        end_(next_ + source.text().size()),
        lineStart_(next_),
        start_(next_) {}

  std::vector<Token> run() {
    tokens_.reserve(source_.text().size() / 3 + 3);
    add(TokenKind::LineBreak);
    while ((start_ = next_) < end_) scanToken();
    if (!tokens_.back().is(TokenKind::LineBreak)) add(TokenKind::LineBreak);
    add(TokenKind::End);
    return std::move(tokens_);
  }

 private:
  [[noreturn]] void fail(const char* position, const std::string& cause) const {
    throw source_.errorAt(position, cause);
  }
  void add(TokenKind kind, Name name = {}) {
    tokens_.push_back({kind, name, line_, static_cast<uint32_t>(start_ - lineStart_ + 1)});
  }
  void addMark() { add(static_cast<TokenKind>(*start_)); }

  void scanToken() {
    switch (const char first = *next_++) {
      case ' ':
      case '\t':
      case '\r': return;
      case '\n': return endLine();
      case '#': next_ = std::find(next_, end_, '\n'); return;
      case '%': return add(TokenKind::Variable, scanName());
      case '@': return add(TokenKind::Global, scanName());
      case '"': return add(TokenKind::String, scanQuoted(first));
      case '\'': return add(TokenKind::Character, scanQuoted(first));
      case ')':
      case ']':
        if (tokens_.size() > 1 && tokens_.back().is(TokenKind::LineBreak)) tokens_.pop_back();
        return addMark();
      case '-':
        if (*next_ != '>') return addMark();
        ++next_;
        return add(TokenKind::Arrow);
      case '(':
      case '[':
      case '{':
      case '}':
      case ',':
      case ':':
      case '=':
      case '+':
      case '*':
      case '&': return addMark();
      case ';':
      case '/': fail(start_, fmt::format("unexpected '{}'; a comment starts with '#'", first));
      default: return scanOther(first);
    }
  }

  void scanOther(char first) {
    if (first == '.' && next_[0] == '.' && next_[1] == '.') {
      next_ += 2;
      return add(TokenKind::Ellipsis);
    }
    if (isDigit(first)) return scanNumber();
    if (isNameCharacter(first)) return add(TokenKind::Word, scanPlain(start_));
    if (first > ' ' && first <= '~') fail(start_, fmt::format("unexpected '{}'", first));
    fail(start_, fmt::format("unexpected byte {:#04x}", static_cast<uint8_t>(first)));
  }

  void endLine() {
    const Token& last = tokens_.back();
    const bool continues = last.is(',') || last.is('=') || last.is('(') || last.is('[');
    if (!continues && !last.is(TokenKind::LineBreak)) {
      if (start_[-1] == '\r') --start_;
      add(TokenKind::LineBreak);
    }
    ++line_;
    lineStart_ = next_;
  }

  Name scanPlain(const char* from) {
    while (isNameCharacter(*next_)) ++next_;
    return names_.intern({from, next_});
  }

  void scanNumber() {
    while (isNameCharacter(*next_)) ++next_;
    const bool hasExponent = (next_[-1] == 'e' || next_[-1] == 'E') && start_[1] != 'x';
    if (hasExponent && (*next_ == '+' || *next_ == '-')) ++next_;
    add(TokenKind::Number, scanPlain(start_));
  }

  Name scanName() {
    if (*next_ == '"') return scanQuoted(*next_++);
    if (!isNameCharacter(*next_)) fail(start_, fmt::format("expected a name after '{}'", *start_));
    return scanPlain(next_);
  }

  Name scanQuoted(char quote) {
    std::string bytes;
    while (*next_ != quote) {
      if (next_ >= end_ || *next_ == '\n') fail(start_, "the closing quote is missing");
      const char c = *next_++;
      bytes += c == '\\' ? scanEscape() : c;
    }
    ++next_;
    return names_.internCopy(std::move(bytes));
  }

  char scanEscape() {
    const char* backslash = next_ - 1;
    switch (const char letter = *next_++) {
      case '0': return '\0';
      case 'n': return '\n';
      case 'r': return '\r';
      case 't': return '\t';
      case '\\':
      case '\'':
      case '"': return letter;
      case 'x':
        if (uint8_t byte = 0; std::from_chars(next_, next_ + 2, byte, 16).ptr == next_ + 2) {
          next_ += 2;
          return static_cast<char>(byte);
        }
        fail(backslash, "'\\x' needs two hexadecimal digits");
      default: fail(backslash, R"(unknown escape; the escapes are \0 \n \r \t \\ \' \" and \xHH)");
    }
  }

  const SourceText& source_;
  NameTable& names_;
  const char* next_;
  const char* end_;
  const char* lineStart_;
  const char* start_;  ///< Of the current token.
  uint32_t line_ = 1;
  std::vector<Token> tokens_;
};

}  // namespace

NameTable::NameTable() : slots_(512) {
  for (const OpcodeInfo& opcode : kOpcodes) intern(opcode.text);
}

Name& NameTable::slotOf(std::string_view spelling) {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>()(spelling) & mask;
  while (slots_[slot] && spellings_[slots_[slot]] != spelling) slot = (slot + 1) & mask;
  return slots_[slot];
}

Name NameTable::intern(std::string_view spelling) {
  if (size() * 2 >= slots_.size()) {
    slots_.assign(slots_.size() * 4, Name());
    for (const Name name : spellings_.ids()) slotOf(spellings_[name]) = name;
  }
  Name& slot = slotOf(spelling);
  if (!slot) slot = spellings_.add(spelling);
  return slot;
}

Name NameTable::internCopy(std::string spelling) {
  return intern(copies_.emplace_back(std::move(spelling)));
}

std::vector<Token> tokenize(const SourceText& source, NameTable& names) {
  return Lexer(source, names).run();
}

}  // namespace tenon::text
