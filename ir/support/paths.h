// The parts of a file's name.
#pragma once

#include <string>
#include <string_view>

namespace tenon {

/// What follows the last slash.
std::string_view baseNameOf(std::string_view path);
/// From the last dot of the base name; empty if there is none.
std::string_view extensionOf(std::string_view path);
/// In small letters, since some systems save names in capitals.
std::string foldedExtensionOf(std::string_view path);
std::string withExtension(std::string_view path, std::string_view extension);

}  // namespace tenon
