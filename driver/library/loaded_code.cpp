#include "tenon/driver/library/loaded_code.h"

#include <fmt/core.h>

#include "tenon/driver/library/loader/link_map.h"
#include "tenon/ir/support/error.h"

namespace tenon {

LoadedCode::LoadedCode() : modules_(std::make_shared<LinkMap>()) {}

void* LoadedCode::find(std::string_view name) const {
  const Export* found = modules_->find(name);
  if (found == nullptr) return nullptr;
  if (!found->isThreadLocal) return found->address;
  return findThreadLocal(reinterpret_cast<const ThreadDescriptor*>(found->address));
}

void* LoadedCode::require(std::string_view name) const {
  if (void* address = find(name)) return address;
  throw Error(fmt::format("the loaded code has no external symbol '{}'", name));
}

std::span<const std::byte> LoadedCode::section(std::string_view name) const {
  const Image* image = modules_->newest();
  return image != nullptr ? image->section(name) : std::span<std::byte>();
}

}  // namespace tenon
