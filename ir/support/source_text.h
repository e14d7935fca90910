// The text of one input file, as every reader sees it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "tenon/ir/support/error.h"

namespace tenon {

/// Every byte, a byte-order mark too. "-" is standard input.
std::string readFile(const std::string& path);

class SourceText {
 public:
  /// This many zero bytes follow the text, so a scanner needs no bounds checks.
  static constexpr size_t kPadding = 64;

  /// Maps a regular file and reads anything else; "-" is standard input.
  static SourceText fromFile(const std::string& path);
  static SourceText fromString(std::string name, std::string_view text);

  const std::string& name() const { return name_; }
  /// Without a byte-order mark. Copies of a SourceText share these bytes.
  std::string_view text() const { return text_; }
  /// An error at `position`, which points into text().
  Error errorAt(const char* position, const std::string& cause) const;

 private:
  SourceText(std::string name, std::shared_ptr<const char> storage, size_t size);

  std::string name_;
  std::shared_ptr<const char> storage_;
  std::string_view text_;
};

}  // namespace tenon
