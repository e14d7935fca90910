// Links with the target's gcc, which knows the start-up files and the libraries; or with clang, if
// a flag asks for one of its runtimes.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "tenon/toolchain/input.h"

namespace tenon {

/// A word of the linker's command line, or an object that is only in memory.
struct LinkItem {
  std::string word;  ///< For an object, the source that it came from.
  std::optional<std::string> object;
};

/// A failure leaves `output` as it was.
void link(const Target& target, std::span<const LinkItem> items, const std::string& output,
          Language language = Language::C);

}  // namespace tenon
