// The one exception that Tenon throws.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tenon {

class Error : public std::runtime_error {
 public:
  /// Reads "error: cause". For a failure that belongs to no place in a file.
  explicit Error(const std::string& cause);
  /// Reads "file:line:column: error: cause".
  Error(std::string_view file, uint32_t line, uint32_t column, const std::string& cause);
};

}  // namespace tenon
