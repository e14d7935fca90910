// The libraries that a link needs although its command does not name them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tenon/toolchain/linker.h"
#include "tenon/toolchain/tools.h"

namespace tenon {

/// The flags that link libm or libatomic, if Tenon's own code in one of `items` calls them. Other
/// links go without, so that a build system's probe learns the truth about those libraries.
std::vector<std::string> supportLibrariesFor(std::span<const LinkItem> items);

/// A runtime, such as a sanitizer's, that clang would link for `arguments` but is not installed.
std::optional<Tool> findMissingRuntime(const Target& target,
                                       const std::vector<std::string>& arguments);

}  // namespace tenon
