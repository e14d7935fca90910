// Files that appear whole or not at all, and files that vanish.
#pragma once

#include <string>
#include <string_view>

#include "tenon/ir/support/paths.h"
#include "tenon/ir/support/source_text.h"
#include "tenon/toolchain/system/interruption.h"

namespace tenon {

/// Absolute, and with no symbolic link; empty if there is no such file.
std::string realPathOf(const std::string& path);
/// The same file, spelled so that no tool takes it for an option or a response file.
std::string asOperand(const std::string& path);
/// Whether it can be opened by this name and read afresh.
bool isRegularFile(const std::string& path);
bool isSameRegularFile(const std::string& first, const std::string& second);

/// Replaces `path` in one step, so that a failure leaves it as it was. "-" is standard output.
void writeFile(const std::string& path, std::string_view bytes);

/// An output that is made under another name, and takes its own only when it is complete. A device
/// or a pipe cannot be replaced, so it is written in place.
class PendingFile {
 public:
  explicit PendingFile(const std::string& path);
  ~PendingFile();
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;

  /// Where to write. The file exists, and is empty unless it is written in place.
  const std::string& draftPath() const { return draft_; }
  void commit();

 private:
  DeferredInterruption deferred_;
  std::string name_;  ///< As the user spelled it.
  std::string destination_;
  std::string draft_;
};

/// Removed with all its contents, on Ctrl-C too.
class TemporaryDirectory {
 public:
  static constexpr std::string_view kNameTemplate = "/tenon-XXXXXX";

  TemporaryDirectory();
  ~TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;

  const std::string& path() const { return path_; }
  std::string pathOf(std::string_view name) const { return path_ + '/' + std::string(name); }
  /// Adds a file, and gives its path.
  std::string add(std::string_view name, std::string_view bytes) const;

 private:
  DeferredInterruption deferred_;
  std::string path_;
};

}  // namespace tenon
