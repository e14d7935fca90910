// Files of arguments, which a command line names as "@file", in gcc's syntax.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

/// Either kind of quote holds a word together, and a backslash escapes any character anywhere.
std::vector<std::string> splitWords(std::string_view text);

/// Replaces each "@file" with the words in that file, which may name further files.
std::vector<std::string> expandResponseFiles(std::span<const std::string> arguments);

/// The contents of a file that expands to `arguments`.
std::string formatResponseFile(std::span<const std::string> arguments);

}  // namespace tenon
