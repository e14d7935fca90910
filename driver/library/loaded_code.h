// Machine code that has been loaded into this process.
//
// No page of it is ever writable and executable at once: the code and the constants are written
// and linked first, and only then made executable and read-only.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace tenon {

struct LoadOptions {
  /// Gives the address of a symbol that the code uses but does not define, or null to pass.
  std::function<void*(std::string_view name)> resolve;
  /// Whether what is left is looked up in the process, as dlsym() does.
  bool searchesProcess = true;
  /// Whether exceptions and backtraces can pass through the code.
  bool registersFrames = true;
};

/// Loading runs the module's constructors. Destroying this runs its destructors and frees its
/// memory, so by then nothing may still be running it.
class LoadedCode {
 public:
  LoadedCode(LoadedCode&& other) noexcept;
  LoadedCode& operator=(LoadedCode&& other) noexcept;
  ~LoadedCode();

  /// The function or data of this name, or null. Internal symbols have no name here.
  void* find(std::string_view name) const;
  /// Likewise, as a `T`, such as `int(int)` or `double`. Throws an Error if there is none.
  template <class T>
  T* get(std::string_view name) const {
    return reinterpret_cast<T*>(require(name));
  }
  /// The bytes of the section of this name, such as ".text". Empty if there is none.
  std::span<const std::byte> section(std::string_view name) const;

 private:
  friend class Compilation;
  struct Image;
  class Loader;

  /// `object` is trusted: Tenon has just written it, for this machine.
  LoadedCode(std::string_view object, const LoadOptions& options);
  void* require(std::string_view name) const;

  std::unique_ptr<Image> image_;
};

}  // namespace tenon
