#include "tenon/ir/text/lexer.h"

#include <fmt/core.h>

#include <charconv>
#include <cstring>
#include <utility>

#include "tenon/ir/text/syntax.h"

namespace tenon::text {
namespace {

constexpr size_t kLongestKey = 7;

/// `bytes` starts with the spelling. No key is 0.
constexpr uint64_t keyOfShort(uint64_t bytes, size_t size) {
  static_assert(std::endian::native == std::endian::little);
  return (bytes & ((uint64_t{1} << 8 * size) - 1)) | uint64_t{size + 1} << 8 * kLongestKey;
}

/// What a byte is when a token starts with it. A name goes on over the last two kinds.
enum class Start : uint8_t { Other, Mark, Letter, DigitOrDot };
constexpr auto kStarts = [] {
  std::array<Start, 256> starts{};
  for (char c = ' '; c <= '~'; ++c) {
    if (isNameCharacter(c)) starts[c] = isDigit(c) || c == '.' ? Start::DigitOrDot : Start::Letter;
  }
  for (const char mark : std::string_view("([{},:=+*&")) starts[mark] = Start::Mark;
  return starts;
}();

bool endsLine(char c) { return c == '\n' || c == '\r'; }
bool isNameByte(char c) { return kStarts[static_cast<uint8_t>(c)] >= Start::Letter; }
const char* endOfName(const char* at) {
  while (isNameByte(*at)) ++at;
  return at;
}

class Lexer {
 public:
  Lexer(const SourceText& source, NameTable& names)
      : source_(source),
        names_(names),
        next_(source.text().data()),
        end_(next_ + source.text().size()),
        lineStart_(next_),
        start_(next_) {}

  /// The loop itself takes the commonest tokens, with its position in registers.
  [[gnu::flatten]] std::vector<Token> run() {
    tokens_.reserve(source_.text().size() / 3 + 3);
    add(TokenKind::LineBreak);
    for (const char* at = next_;;) {
      while (*at == ' ') ++at;
      const Start start = kStarts[static_cast<uint8_t>(*at)];
      const bool hasSigil = *at == '%' && isNameByte(at[1]);
      if (start == Start::Mark) {
        addAt(at, static_cast<TokenKind>(*at), {});
        ++at;
      } else if (hasSigil || start == Start::Letter) {
        const char* first = at + (hasSigil ? 1 : 0);
        const char* last = endOfName(first + 1);
        addAt(at, hasSigil ? TokenKind::Variable : TokenKind::Word,
              names_.internPadded({first, last}));
        at = last;
      } else {
        start_ = next_ = at;
        if (at >= end_) break;
        scanToken();
        at = next_;
      }
    }
    if (!tokens_.back().is(TokenKind::LineBreak)) add(TokenKind::LineBreak);
    add(TokenKind::End);
    return std::move(tokens_);
  }

 private:
  [[noreturn, gnu::noinline]] void fail(const char* position, const std::string& cause) const {
    throw Error(source_.name(), line_, position - lineStart_ + 1, cause);
  }
  void addAt(const char* start, TokenKind kind, Name name) {
    tokens_.push_back({kind, name, line_, static_cast<uint32_t>(start - lineStart_ + 1)});
  }
  void add(TokenKind kind, Name name = {}) { addAt(start_, kind, name); }
  void addMark() { add(static_cast<TokenKind>(*start_)); }

  void scanToken() {
    switch (const char first = *next_++) {
      case '\t': return;
      case '\r':
        if (*next_ == '\n') ++next_;
        [[fallthrough]];
      case '\n': return endLine();
      case '#': next_ = std::find_if(next_, end_, endsLine); return;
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
    if (!continues && !last.is(TokenKind::LineBreak)) add(TokenKind::LineBreak);
    ++line_;
    lineStart_ = next_;
  }

  Name scanPlain(const char* from) {
    next_ = endOfName(next_);
    return names_.internPadded({from, next_});
  }

  void scanNumber() {
    next_ = endOfName(next_);
    const bool hasExponent = (next_[-1] == 'e' || next_[-1] == 'E') && start_[1] != 'x';
    if (hasExponent && (*next_ == '+' || *next_ == '-')) ++next_;
    add(TokenKind::Number, scanPlain(start_));
  }

  Name scanName() {
    if (*next_ == '"') return scanQuoted(*next_++);
    if (!isNameCharacter(*next_)) fail(start_, fmt::format("expected a name after '{}'", *start_));
    return scanPlain(next_);
  }

  [[gnu::noinline]] Name scanQuoted(char quote) {
    std::string bytes;
    while (*next_ != quote) {
      if (next_ >= end_ || endsLine(*next_)) fail(start_, "the closing quote is missing");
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

inline NameTable::Slot& NameTable::slotOf(uint64_t key, std::string_view spelling) {
  const size_t mask = slots_.size() - 1;
  for (size_t index = (key ^ key >> 29) * kGoldenRatio >> 32;; ++index) {
    Slot& slot = slots_[index & mask];
    const bool matches =
        slot.key == key && (spelling.size() <= kLongestKey || spellings_[slot.name] == spelling);
    if (matches || !slot.name) return slot;
  }
}

[[gnu::noinline]] Name NameTable::add(uint64_t key, std::string_view spelling) {
  if (size() * 2 >= slots_.size()) {
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(slots_.size() * 4))) {
      if (old.name) slotOf(old.key, spellings_[old.name]) = old;
    }
  }
  return (slotOf(key, spelling) = {key, spellings_.add(spelling)}).name;
}

[[gnu::noinline]] Name NameTable::intern(std::string_view spelling) {
  uint64_t key = std::hash<std::string_view>()(spelling) | uint64_t{1} << 63;
  if (spelling.size() <= kLongestKey) {
    uint64_t bytes = 0;
    std::ranges::copy(spelling, reinterpret_cast<char*>(&bytes));
    key = keyOfShort(bytes, spelling.size());
  }
  const Name name = slotOf(key, spelling).name;
  return name ? name : add(key, spelling);
}

inline Name NameTable::internPadded(std::string_view spelling) {
  if (spelling.size() > kLongestKey) return intern(spelling);
  uint64_t bytes = 0;
  std::memcpy(&bytes, spelling.data(), sizeof bytes);
  const uint64_t key = keyOfShort(bytes, spelling.size());
  const Name name = slotOf(key, spelling).name;
  return name ? name : add(key, spelling);
}

Name NameTable::internCopy(std::string spelling) {
  return intern(copies_.emplace_back(std::move(spelling)));
}

std::vector<Token> tokenize(const SourceText& source, NameTable& names) {
  return Lexer(source, names).run();
}

}  // namespace tenon::text
