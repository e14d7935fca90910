#include "tenon/driver/library/loader/link_map.h"

#include <cxxabi.h>
#include <sys/mman.h>

#include <algorithm>

namespace tenon {
namespace {

/// By rising priority. Those of the default priority lie in the section that has no suffix.
std::vector<Image::Procedure> proceduresIn(const Image& image, std::string_view prefix) {
  std::vector<Image::Procedure> procedures;
  for (const bool hasSuffix : {true, false}) {
    for (const auto& [name, bytes] : image.sections) {
      if (!name.starts_with(prefix) || (name != prefix) != hasSuffix) continue;
      const auto* first = reinterpret_cast<const Image::Procedure*>(bytes.data());
      const size_t count = bytes.size() / sizeof *first;
      procedures.insert(procedures.end(), first, first + count);
    }
  }
  return procedures;
}

}  // namespace

void Image::Unmap::operator()(std::byte* start) const { munmap(start, bytes); }

std::span<std::byte> Image::section(std::string_view name) const {
  const auto found = sections.find(name);
  return found != sections.end() ? found->second : std::span<std::byte>();
}

// An early module may call a late one's replacement, so all finish before any is unmapped.
LinkMap::~LinkMap() {
  std::for_each(images_.rbegin(), images_.rend(), [](const std::unique_ptr<Image>& image) {
    if (image->usesHandle) abi::__cxa_finalize(image.get());
    std::for_each(image->destructors.rbegin(), image->destructors.rend(),
                  [](Image::Procedure destructor) { destructor(); });
  });
}

void LinkMap::add(LinkedImage linked) {
  // It stays even if a constructor throws, as earlier ones may have given out its addresses.
  Image& image = *images_.emplace_back(std::move(linked.image));
  for (const Image::Procedure constructor : proceduresIn(image, ".init_array")) constructor();
  image.destructors = proceduresIn(image, ".fini_array");
  exports_.merge(linked.exports);
  for (const auto& [cell, body] : linked.replacements) std::atomic_ref(*cell).store(body);
}

const Export* LinkMap::find(std::string_view name) const {
  const auto found = exports_.find(name);
  return found != exports_.end() ? &found->second : nullptr;
}

int LinkMap::atThreadExit(void (*destroy)(void*), void* object, Image* image) {
  struct Pending {
    void (*destroy)(void*);
    void* object;
    std::shared_ptr<LinkMap> code;
  };
  std::shared_ptr<LinkMap> code = image->owner->weak_from_this().lock();
  if (!code) return -1;  // It is being unloaded.
  const auto run = [](void* argument) {
    const std::unique_ptr<Pending> pending(static_cast<Pending*>(argument));
    pending->destroy(pending->object);
  };
  // Any address in the file that holds `run` keeps that file loaded.
  return abi::__cxa_thread_atexit(run, new Pending{destroy, object, std::move(code)},
                                  reinterpret_cast<void*>(+run));
}

}  // namespace tenon
