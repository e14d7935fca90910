// A cursor over LLVM IR text. It makes no tokens: a parser asks for what it expects next.
//
// The cursor always rests past spaces, but stops at the end of a line, because that is what ends a
// list of attributes or of metadata. The zero bytes after the text stand in for bounds checks.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "tenon/frontends/llvm/translate/cursor.h"
#include "tenon/frontends/llvm/translate/keyword_table.h"
#include "tenon/ir/limits.h"
#include "tenon/ir/support/source_text.h"

#include "tenon/ir/support/word_list.h"

namespace tenon::ll {

static_assert(std::endian::native == std::endian::little, "numbers are read a word at a time");

inline bool isLowerCase(char character) { return character >= 'a' && character <= 'z'; }
template <size_t kSize>
[[gnu::always_inline]] inline bool startsWith(const char* at, const char (&text)[kSize]) {
  return std::memcmp(at, text, kSize - 1) == 0;
}

class Scanner final : public Cursor {
 public:
  Scanner(const SourceText& source, const char* at)
      : Cursor(at), source_(source), end_(source.text().end()) {}

  void moveTo(const char* at) { at_ = at; }
  char peek(size_t ahead = 0) const { return at_[ahead]; }
  bool atEnd() const { return at_ >= end_; }
  bool atLineEnd() const { return *at_ == '\n' || *at_ == ';' || atEnd(); }
  std::string_view restOfLine() const { return {at_, lineEnd()}; }

  [[gnu::always_inline]] void advance(size_t count) { restAt(at_ + count); }
  [[gnu::always_inline]] bool accept(char punctuation) {
    if (*at_ != punctuation) return false;
    advance(1);
    return true;
  }
  [[gnu::always_inline]] void expect(char punctuation) {
    if (!accept(punctuation)) failExpectingText(punctuation);
  }
  /// Takes exactly this text: a shortcut for the spacing that LLVM itself writes.
  template <size_t kSize>
  bool acceptVerbatim(const char (&text)[kSize]) {
    if (!startsWith(at_, text)) return false;
    advance(kSize - 1);
    return true;
  }
  template <size_t kSize>
  bool accept(const char (&word)[kSize]) {
    if (!startsWith(at_, word) || isOfClass(at_[kSize - 1], kInName)) return false;
    advance(kSize - 1);
    return true;
  }
  template <size_t kSize>
  void expect(const char (&word)[kSize]) {
    if (!accept(word)) failExpectingText(word);
  }
  /// The meaning of the keyword here, or null.
  template <class Meaning, size_t kCount>
  const Meaning* accept(const KeywordTable<Meaning, kCount>& table) {
    const Keyword<Meaning>* keyword = table.match(at_);
    if (!keyword) return nullptr;
    advance(keyword->text.size());
    return &keyword->meaning;
  }
  template <class Meaning, size_t kCount>
  Meaning expect(const KeywordTable<Meaning, kCount>& table, const char* what) {
    const Meaning* meaning = accept(table);
    if (!meaning) failExpecting(what);
    return *meaning;
  }
  /// Takes a comma, unless it introduces the metadata that ends a line.
  [[gnu::always_inline]] bool acceptOperandComma() {
    const char* before = at_;
    if (!accept(',')) return false;
    if (*at_ != '!') return true;
    at_ = before;
    return false;
  }

  [[gnu::always_inline]] uint64_t readUnsigned() {
    // Four characters at once, since a branch on the number of digits is hard to predict.
    uint32_t digits = 0;
    std::memcpy(&digits, at_, sizeof digits);
    digits ^= 0x30303030;
    const unsigned count = std::countr_zero(((digits + 0x06060606) | digits) & 0xF0F0F0F0) / 8;
    if (count == 0 || isDigit(at_[count])) return readLongNumber();
    digits <<= 32 - 8 * count;
    const uint32_t pairs = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF;
    advance(count);
    return pairs * (100 << 16 | 1) >> 16;
  }
  /// One that is asked for: a power of two, up to kLargestAlignment.
  uint32_t readAlignment() {
    const char* start = at_;
    const uint64_t value = readPowerOfTwo();
    if (value > kLargestAlignment) failAt(start, "an alignment of over 2^30 is not supported");
    return value;
  }
  /// One that an address is said to have, which for a null pointer is 2^32.
  uint32_t readKnownAlignment() { return std::min<uint64_t>(readPowerOfTwo(), kLargestAlignment); }
  /// A word, or the name after a sigil, spelled so that equal names compare equal.
  std::string_view readName() {
    if (*at_ == '"') return readQuotedName();
    const char* start = at_;
    const char* at = start;
    while (isOfClass(*at, kInName)) ++at;
    if (at == start) failExpecting("a name");
    restAt(at);
    return {start, at};
  }
  std::string_view readName(char sigil) {
    expect(sigil);
    return readName();
  }
  /// What stands between the quotes, still escaped.
  std::string_view readString();

  /// Calls `readItem` for each item between the brackets. A list may span lines.
  template <class ReadItem>
  void readList(char open, char close, ReadItem readItem) {
    expect(open);
    skipLineBreaks();
    if (accept(close)) return;
    do {
      skipLineBreaks();
      readItem();
      skipLineBreaks();
    } while (accept(','));
    expect(close);
  }

  /// Moves past ends of lines and comments.
  [[gnu::always_inline]] void skipLineBreaks() {
    while (*at_ == '\n' || *at_ == ';') {
      if (*at_ == ';') {
        skipRestOfLine();
      } else {
        advance(1);
      }
    }
  }
  /// Takes the colon of a label, which LLVM pads far out to a comment.
  bool acceptLabelEnd() {
    constexpr std::string_view kSpaces = "        ";
    if (*at_ != ':') return false;
    const char* at = at_ + 1;
    while (std::memcmp(at, kSpaces.data(), kSpaces.size()) == 0) at += kSpaces.size();
    restAt(at);
    return true;
  }
  void skipRestOfLine() { at_ = lineEnd(); }
  /// Moves to the next comma, closing bracket or end of line that is not inside brackets.
  void skipItem();
  /// Moves past a run of items, up to a closing bracket or the end of a line.
  void skipItems();
  /// Moves past parentheses and all that they hold, if there are any here.
  void skipParentheses() {
    if (!accept('(')) return;
    do {
      skipLineBreaks();
      skipItems();
    } while (atLineEnd() && !atEnd());
    expect(')');
  }

  /// The word, number or name that starts at `at`, with its sigil.
  std::string_view nameAt(const char* at) const override;
  [[noreturn]] void failExpecting(const char* what) const;

 private:
  [[gnu::always_inline]] void restAt(const char* at) {
    while (isOfClass(*at, kBlank)) ++at;
    at_ = at;
  }
  const char* lineEnd() const {
    const void* found = std::memchr(at_, '\n', end_ - at_);
    return found ? static_cast<const char*>(found) : end_;
  }
  uint64_t readPowerOfTwo() {
    const char* start = at_;
    const uint64_t value = readUnsigned();
    // std::has_single_bit() calls libgcc unless the build may assume a popcount instruction.
    if (value == 0 || (value & (value - 1)) != 0)
      failAt(start, "an alignment must be a power of two");
    return value;
  }
  uint64_t readLongNumber();
  std::string_view readQuotedName();
  Error errorAt(const char* at, std::string_view cause) const override;
  [[noreturn]] void failExpectingText(std::string_view text) const;
  [[noreturn]] void failExpectingText(char text) const;

  const SourceText& source_;
  const char* end_;
};

/// The bytes that a string or a name stands for.
std::string unescaped(std::string_view text);

}  // namespace tenon::ll
