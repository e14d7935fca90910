// Restates an error in the IR that clang made, in terms of the C that the user wrote.
//
// All the work is done after the failure, by running clang again. So it needs no -g, and a compile
// that succeeds pays nothing.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "tenon/toolchain/input.h"

namespace tenon {

/// An error that points into one of `texts` that was C gets its place there. Any other stays as it
/// is.
class Restater {
 public:
  explicit Restater(std::span<const Input> texts) : texts_(texts) {}

  /// It also quotes the line, and names the flag that is to blame.
  Error asError(const Error& error) { return restate(error, true).value_or(error); }
  std::string asWarning(const Error& error);
  std::optional<Error> restate(const Error& error, bool isFatal);

 private:
  std::span<const Input> texts_;
  /// By the text, and whether its variables are described.
  std::map<std::pair<const Input*, bool>, SourceText> retranslated_;
};

template <class Step>
auto withErrorsInC(std::span<const Input> texts, const Step& step) {
  try {
    return step();
  } catch (const InternalError&) {
    throw;  // Whoever mends it needs the place in the IR.
  } catch (const Error& error) {
    if (std::optional<Error> restated = Restater(texts).restate(error, true)) throw *restated;
    throw;
  }
}

}  // namespace tenon
