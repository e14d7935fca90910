// Drops the lines of a program's output that may differ from run to run, such as timings.
#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

class LineFilter {
 public:
  /// `pattern` is a POSIX extended regular expression, in which \d is a digit. Gives what is wrong
  /// with it, or else nothing.
  [[nodiscard]] std::string add(const std::string& pattern);

  /// The lines of `text` that no pattern matches any part of.
  std::string apply(std::string_view text) const;
  const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  std::vector<std::string> patterns_;
  std::vector<std::shared_ptr<regex_t>> compiled_;
};

}  // namespace tenon
