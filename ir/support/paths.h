// The parts of a file's name.
#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace tenon {

/// What follows the last slash.
inline std::string_view baseNameOf(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// From the last dot of the base name; empty if there is none.
inline std::string_view extensionOf(std::string_view path) {
  const std::string_view base = baseNameOf(path);
  const size_t dot = base.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : base.substr(dot);
}

/// In small letters, since some systems save names in capitals.
inline std::string foldedExtensionOf(std::string_view path) {
  std::string extension(extensionOf(path));
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

inline std::string withExtension(std::string_view path, std::string_view extension) {
  path.remove_suffix(extensionOf(path).size());
  return std::string(path).append(extension);
}

}  // namespace tenon
