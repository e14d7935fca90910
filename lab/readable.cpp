#include "tenon/lab/readable.h"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include <cstdlib>
#include <memory>

namespace tenon {

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string percentage(uint64_t part, uint64_t whole) {
  if (whole == 0) return "";
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string signedChange(uint64_t before, uint64_t after) {
  if (after == before) return "0";
  return after > before ? '+' + grouped(after - before) : '-' + grouped(before - after);
}

double perThousand(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : 1000 * static_cast<double>(part) / static_cast<double>(whole);
}

std::string shellCommand(std::span<const std::string> words) {
  const auto isPlain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 ||
           std::string_view("%+,-./:=@_").contains(static_cast<char>(byte));
  };
  std::string text;
  for (const std::string& word : words) {
    if (!text.empty()) text += ' ';
    if (!word.empty() && std::ranges::all_of(word, isPlain)) {
      text += word;
      continue;
    }
    text += '\'';
    for (const char byte : word) text += byte == '\'' ? "'\\''" : std::string(1, byte);
    text += '\'';
  }
  return text;
}

std::string demangled(std::string_view symbol) {
  // The demangler would take "i" for the type int.
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(std::string(symbol).c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : std::string(symbol);
}

std::string printable(std::string_view name) {
  std::string text;
  for (const char byte : name) {
    const auto code = static_cast<unsigned char>(byte);
    text += code < ' ' || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return text;
}

}  // namespace tenon
