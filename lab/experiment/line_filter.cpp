// Uses libc's matcher, since std::regex recurses as deep as a line is long.
#include "tenon/lab/experiment/line_filter.h"

#include <algorithm>
#include <array>

namespace tenon {
namespace {

/// POSIX has no \d, and takes a backslash between brackets for itself.
std::string spellOutClasses(std::string_view pattern) {
  std::string spelled;
  bool isInBrackets = false;
  while (!pattern.empty()) {
    size_t length = 1;
    if (pattern.starts_with("\\d")) {
      spelled += isInBrackets ? "0-9" : "[0-9]";
      pattern.remove_prefix(2);
      continue;
    }
    if (isInBrackets && pattern.starts_with("[:")) {
      length = std::min(pattern.find(']'), pattern.size() - 1) + 1;
    } else if (!isInBrackets && pattern.front() == '\\') {
      length = std::min<size_t>(2, pattern.size());
    } else if (pattern.front() == '[' || pattern.front() == ']') {
      isInBrackets = pattern.front() == '[';
    }
    spelled += pattern.substr(0, length);
    pattern.remove_prefix(length);
  }
  return spelled;
}

bool matches(const regex_t& expression, std::string_view line) {
  regmatch_t bounds{0, static_cast<regoff_t>(line.size())};
  return regexec(&expression, std::string(line).c_str(), 1, &bounds, REG_STARTEND) == 0;
}

}  // namespace

std::string LineFilter::add(const std::string& pattern) {
  auto expression = std::make_unique<regex_t>();
  const int fault =
      regcomp(expression.get(), spellOutClasses(pattern).c_str(), REG_EXTENDED | REG_NOSUB);
  if (fault != 0) {
    std::array<char, 256> reason{};
    regerror(fault, expression.get(), reason.data(), reason.size());
    return "'" + pattern + "' is not a regular expression: " + reason.data();
  }
  patterns_.push_back(pattern);
  compiled_.emplace_back(expression.release(), [](regex_t* unused) {
    regfree(unused);
    delete unused;
  });
  return {};
}

std::string LineFilter::apply(std::string_view text) const {
  if (compiled_.empty()) return std::string(text);
  std::string kept;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    const std::string_view whole = text.substr(0, line.size() + 1);
    const auto matchesLine = [&](const auto& expression) { return matches(*expression, line); };
    if (std::none_of(compiled_.begin(), compiled_.end(), matchesLine)) kept += whole;
    text.remove_prefix(whole.size());
  }
  return kept;
}

}  // namespace tenon
