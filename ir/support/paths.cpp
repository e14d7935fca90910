#include "tenon/ir/support/paths.h"

#include <cctype>

namespace tenon {

std::string_view baseNameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view extensionOf(std::string_view path) {
  const std::string_view base = baseNameOf(path);
  const size_t dot = base.rfind('.');
  return dot == std::string_view::npos ? std::string_view() : base.substr(dot);
}

std::string foldedExtensionOf(std::string_view path) {
  std::string extension(extensionOf(path));
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

std::string withExtension(std::string_view path, std::string_view extension) {
  path.remove_suffix(extensionOf(path).size());
  return std::string(path).append(extension);
}

}  // namespace tenon
