#include "tenon/frontends/tiger/lexemes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "tenon/ir/support/bits.h"

#include "tenon/ir/support/word_list.h"

namespace tenon::tiger {
namespace {

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"array", "break", "do", "else", "end", "for", "function", "if", "in", "let", "nil", "of",
     "then", "to", "type", "var", "while"});
constexpr auto kPairs = std::to_array<std::string_view>({":=", "<>", "<=", ">="});
constexpr std::string_view kSingles = ",:;()[]{}.+-*/=<>&|";

bool isLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool isSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/// Reads on past the end without harm, since zeros follow the text.
class LexemeCutter {
 public:
  LexemeCutter(const SourceText& source, Module& module)
      : module_(module),
        file_(module.internFile(source.name())),
        at_(source.text().data()),
        end_(at_ + source.text().size()),
        lineStart_(at_) {}

  Lexeme next() {
    skipBlanks();
    const char* start = at_;
    Lexeme lexeme{.kind = Lexeme::Kind::End, .location = here()};
    if (isLetter(*at_)) {
      while (isLetter(*at_) || isDigit(*at_) || *at_ == '_') ++at_;
      const bool isKeyword = std::ranges::binary_search(kKeywords, std::string_view(start, at_));
      lexeme.kind = isKeyword ? Lexeme::Kind::Reserved : Lexeme::Kind::Name;
    } else if (isDigit(*at_)) {
      readNumber(lexeme);
    } else if (*at_ == '"') {
      readString(lexeme);
    } else if (at_ != end_) {
      readPunctuation(lexeme);
    }
    lexeme.spelling = {start, at_};
    return lexeme;
  }

 private:
  Location here() const { return {file_, line_, static_cast<uint32_t>(at_ - lineStart_ + 1)}; }
  bool isAt(std::string_view text) const { return std::string_view(at_, text.size()) == text; }

  void advance() {
    const char passed = *at_++;
    if (passed != '\n' && (passed != '\r' || *at_ == '\n')) return;
    ++line_;
    lineStart_ = at_;
  }

  void skipBlanks() {
    while (isSpace(*at_) || isAt("/*")) isSpace(*at_) ? advance() : skipComment();
  }

  void skipComment() {
    const Location start = here();
    size_t depth = 0;
    do {
      if (at_ == end_) throw module_.errorAt(start, "this comment never ends");
      if (isAt("/*") || isAt("*/")) {
        *at_ == '/' ? ++depth : --depth;
        at_ += 2;
      } else {
        advance();
      }
    } while (depth != 0);
  }

  void readNumber(Lexeme& lexeme) {
    lexeme.kind = Lexeme::Kind::Number;
    const auto [end, error] = std::from_chars(at_, end_, lexeme.number);
    const unsigned bits = module_.pointerType.bits();
    if (error != std::errc() || !fitsUnsigned(lexeme.number, bits)) {
      throw module_.errorAt(here(), fmt::format("the number does not fit in {} bits", bits));
    }
    at_ = end;
  }

  void readPunctuation(Lexeme& lexeme) {
    lexeme.kind = Lexeme::Kind::Reserved;
    if (std::ranges::count(kPairs, std::string_view(at_, 2)) != 0) {
      at_ += 2;
    } else if (kSingles.contains(*at_)) {
      ++at_;
    } else if (*at_ > ' ' && *at_ <= '~') {
      throw module_.errorAt(here(), fmt::format("'{}' has no meaning in Tiger", *at_));
    } else {
      throw module_.errorAt(here(), fmt::format("the byte {:#04x} has no meaning in Tiger",
                                                static_cast<uint8_t>(*at_)));
    }
  }

  void readString(Lexeme& lexeme) {
    lexeme.kind = Lexeme::Kind::String;
    for (++at_; *at_ != '"';) {
      if (at_ == end_ || *at_ == '\n' || *at_ == '\r') {
        throw module_.errorAt(lexeme.location, "this string does not end on its line");
      }
      *at_ == '\\' ? readEscape(lexeme.bytes) : lexeme.bytes.push_back(*at_++);
    }
    ++at_;
  }

  void readEscape(std::string& bytes) {
    constexpr std::string_view kLetters = "ntr\"\\";
    constexpr std::string_view kMeanings = "\n\t\r\"\\";
    const Location start = here();
    ++at_;
    if (const size_t letter = kLetters.find(*at_); letter != std::string_view::npos) {
      bytes += kMeanings[letter];
      ++at_;
    } else if (*at_ == '^' && ((at_[1] >= '?' && at_[1] <= '_') || isLetter(at_[1]))) {
      bytes += static_cast<char>(at_[1] == '?' ? 127 : at_[1] % 32);
      at_ += 2;
    } else if (isDigit(*at_)) {
      uint8_t code = 0;
      const auto [end, error] = std::from_chars(at_, at_ + 3, code);
      if (error != std::errc() || end != at_ + 3) {
        throw module_.errorAt(start, "a character's code is three digits, from 000 to 255");
      }
      bytes += static_cast<char>(code);
      at_ = end;
    } else if (isSpace(*at_)) {
      while (isSpace(*at_)) advance();
      if (*at_ != '\\') throw module_.errorAt(start, "a gap in a string must end in a '\\'");
      ++at_;
    } else {
      throw module_.errorAt(start, "unknown escape sequence");
    }
  }

  const Module& module_;
  const FileId file_;
  const char* at_;
  const char* end_;
  const char* lineStart_;
  uint32_t line_ = 1;
};

}  // namespace

std::vector<Lexeme> cutIntoLexemes(const SourceText& source, Module& module) {
  LexemeCutter cutter(source, module);
  std::vector<Lexeme> lexemes;
  do {
    lexemes.push_back(cutter.next());
  } while (lexemes.back().kind != Lexeme::Kind::End);
  return lexemes;
}

}  // namespace tenon::tiger
