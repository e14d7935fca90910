// The exceptions that Tenon throws.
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
  /// Reads "file:line:column: error: cause", or "file: error: cause" if the line is 0.
  Error(std::string_view file, uint32_t line, uint32_t column, const std::string& cause);
};

/// The options are wrong, whatever the files hold. It ends a command with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A fault of Tenon's own, or of an extension's, for which no input is to blame.
class InternalError : public Error {
 public:
  /// Reads "error: internal error: cause".
  explicit InternalError(const std::string& cause) : Error(describe(cause)) {}
  /// The cause of `located` comes from describe().
  explicit InternalError(const Error& located) : Error(located) {}

  static std::string describe(const std::string& cause) { return "internal error: " + cause; }
};

}  // namespace tenon
