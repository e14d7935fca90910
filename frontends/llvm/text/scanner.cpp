#include "tenon/frontends/llvm/text/scanner.h"

#include <fmt/core.h>

#include <charconv>

namespace tenon::ll {

std::string_view Scanner::readString() {
  if (*at_ != '"') failExpecting("a string");
  const char* start = at_ + 1;
  const auto* close = static_cast<const char*>(std::memchr(start, '"', end_ - start));
  if (!close) fail("this string has no closing quote");
  restAt(close + 1);
  return {start, close};
}

uint64_t Scanner::readLongNumber() {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(at_, end_, value);
  if (error != std::errc()) failExpecting("a number");
  restAt(end);
  return value;
}

std::string_view Scanner::readQuotedName() {
  const std::string_view name = readString();
  // "1" is a name, which must differ from the number 1.
  const bool keepsQuotes = name.empty() || isDigit(name[0]);
  return keepsQuotes ? std::string_view(name.data() - 1, name.size() + 2) : name;
}

void Scanner::skipItem() {
  for (size_t depth = 0;;) {
    const char* at = at_;
    while (!isOfClass(*at, kStructural)) ++at;
    at_ = at;
    switch (*at) {
      case '"': readString(); continue;
      case '(':
      case '[':
      case '{':
      case '<': ++depth; break;
      case ')':
      case ']':
      case '}':
      case '>':
        if (depth-- == 0) return;
        break;
      case '\0':
        if (depth != 0) failExpecting("a closing bracket");
        return;
      default:
        if (depth == 0) return;
        if (*at == ';') {
          skipRestOfLine();
          continue;
        }
    }
    ++at_;
  }
}

void Scanner::skipItems() {
  for (skipItem(); accept(','); skipItem()) skipLineBreaks();
}

Error Scanner::errorAt(const char* at, std::string_view cause) const {
  return source_.errorAt(at, std::string(cause));
}

void Scanner::failExpecting(const char* what) const {
  if (atEnd()) fail(fmt::format("expected {}, but the file ends", what));
  if (atLineEnd()) fail(fmt::format("expected {}, but the line ends", what));
  const auto byte = static_cast<unsigned char>(*at_);
  if (byte < ' ' || byte > '~') fail(fmt::format("expected {}, found byte {:#04x}", what, byte));
  fail(fmt::format("expected {}, found '{}'", what, nameAt(at_)));
}

void Scanner::failExpectingText(std::string_view text) const {
  failExpecting(fmt::format("'{}'", text).c_str());
}

void Scanner::failExpectingText(char text) const { failExpectingText({&text, 1}); }

std::string unescaped(std::string_view text) {
  std::string bytes(text.substr(0, text.find('\\')));
  bytes.reserve(text.size());
  for (const char* at = text.begin() + bytes.size(); at != text.end();) {
    uint8_t byte = *at++;
    if (byte == '\\' && at != text.end()) {
      uint8_t code = 0;
      if (*at == '\\') {
        ++at;
      } else if (text.end() - at >= 2 && std::from_chars(at, at + 2, code, 16).ptr == at + 2) {
        byte = code;
        at += 2;
      }
    }
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

std::string_view Scanner::nameAt(const char* at) const {
  const bool hasSigil = *at == '%' || *at == '@' || *at == '#' || *at == '!';
  const char* end = at + 1;
  if (hasSigil && *end == '"') return {at, end + 1 + std::strcspn(end + 1, "\"\n") + 1};
  if (hasSigil || isOfClass(*at, kInName)) {
    while (isOfClass(*end, kInName)) ++end;
  }
  return {at, end};
}

}  // namespace tenon::ll
