// The modules of one LoadedCode as they lie in memory, and the names that they share.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tenon/driver/library/loader/debugger_interface.h"
#include "tenon/driver/library/loader/thread_storage.h"
#include "tenon/driver/library/loader/unwinding.h"

namespace tenon {

class LinkMap;

/// The name by which C and C++ tell their runtime whose destructor they register.
inline constexpr std::string_view kImageHandle = "__dso_handle";

struct Export {
  /// Of a replaceable function, its stub. Of a thread-local variable, its descriptor.
  std::byte* address = nullptr;
  size_t size = 0;
  bool isThreadLocal = false;
  /// Only a replaceable function has these: where its stub finds the body, and what that must take.
  std::byte** cell = nullptr;
  std::string signature;
};

/// One module. Its address is its kImageHandle.
struct Image {
  using Procedure = void (*)();
  struct Unmap {
    size_t bytes;
    void operator()(std::byte* start) const;
  };

  /// Its data() is null if there is none.
  std::span<std::byte> section(std::string_view name) const;

  LinkMap* owner;
  std::unique_ptr<std::byte, Unmap> mapping;
  std::map<std::string, std::span<std::byte>, std::less<>> sections;
  std::list<ThreadBlock> threadBlocks;
  std::list<UnwindRegistration> unwinding;
  std::optional<DebuggerRegistration> debugging;
  bool usesHandle = false;
  bool readsStackMaps = false;
  std::vector<Procedure> destructors;
};

/// A module that is ready to run, and that nothing outside refers to yet.
struct LinkedImage {
  std::unique_ptr<Image> image;
  std::map<std::string, Export, std::less<>> exports;
  std::vector<std::pair<std::byte**, std::byte*>> replacements;  ///< A cell, and its new body.
};

class LinkMap : public std::enable_shared_from_this<LinkMap> {
 public:
  LinkMap() = default;
  LinkMap(const LinkMap&) = delete;
  LinkMap& operator=(const LinkMap&) = delete;
  ~LinkMap();

  /// Runs its constructors. Only then does it give out its names, and replace functions.
  void add(LinkedImage linked);
  /// Null if there is none.
  const Export* find(std::string_view name) const;
  /// Null before the first.
  const Image* newest() const { return images_.empty() ? nullptr : images_.back().get(); }

  /// Stands in for __cxa_thread_atexit. The code stays loaded until the destructor has run.
  static int atThreadExit(void (*destroy)(void*), void* object, Image* image);

 private:
  std::vector<std::unique_ptr<Image>> images_;
  std::map<std::string, Export, std::less<>> exports_;
};

}  // namespace tenon
