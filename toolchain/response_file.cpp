#include "tenon/toolchain/response_file.h"

#include <unistd.h>

#include <cctype>

#include "tenon/ir/support/error.h"
#include "tenon/toolchain/system/files.h"

namespace tenon {
namespace {

constexpr unsigned kDeepestNesting = 32;

bool isSpace(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }
bool isQuote(char c) { return c == '"' || c == '\''; }

void expandInto(std::span<const std::string> arguments, unsigned depth,
                std::vector<std::string>& expanded) {
  for (const std::string& argument : arguments) {
    // As in gcc, a word that names no file stands for itself.
    if (!argument.starts_with('@') || access(argument.c_str() + 1, F_OK) != 0) {
      expanded.push_back(argument);
      continue;
    }
    if (depth == kDeepestNesting) throw Error("response file '" + argument + "' includes itself");
    expandInto(splitWords(readFile(argument.substr(1))), depth + 1, expanded);
  }
}

}  // namespace

std::vector<std::string> splitWords(std::string_view text) {
  std::vector<std::string> words;
  bool isInWord = false;
  char openQuote = '\0';
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (openQuote == '\0' && isSpace(c)) {
      isInWord = false;
      continue;
    }
    if (!isInWord) words.emplace_back();
    isInWord = true;
    if (c == '\\' && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (isQuote(c) && (openQuote == '\0' || openQuote == c)) {
      openQuote = openQuote == c ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::vector<std::string> expandResponseFiles(std::span<const std::string> arguments) {
  std::vector<std::string> expanded;
  expandInto(arguments, 0, expanded);
  return expanded;
}

std::string formatResponseFile(std::span<const std::string> arguments) {
  std::string text;
  for (const std::string& argument : arguments) {
    text += '"';
    for (const char c : argument) {
      if (c == '"' || c == '\\') text += '\\';
      text += c;
    }
    text += "\"\n";
  }
  return text;
}

}  // namespace tenon
