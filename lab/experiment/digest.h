// A short name for a sequence of strings, by which changed inputs are told from unchanged ones.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

class Digest {
 public:
  Digest& add(std::string_view bytes) {
    const std::hash<std::string_view> hash;
    state_ = hash(fmt::format("{} {} {}", state_, bytes.size(), hash(bytes)));
    return *this;
  }
  Digest& add(const std::vector<std::string>& words) {
    for (const std::string& word : words) add(word);
    return add(std::to_string(words.size()));
  }
  /// Adds the bytes of the regular file at `path`, if there is one.
  Digest& addFile(const std::string& path);

  std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  size_t state_ = 0;
};

}  // namespace tenon
