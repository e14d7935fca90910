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
  /// Whether gdb shows its frames, and with debug information its lines and variables.
  bool tellsDebuggers = true;
  /// Whether its functions are added to /tmp/perf-PID.map, for `perf report`.
  bool writesPerfMap = false;
};

class LinkMap;

/// Any number of modules. Loading one runs its constructors. Destroying this runs their destructors
/// and frees their memory, so by then nothing may still be running them.
class LoadedCode {
 public:
  /// With no module yet, for Compilation::loadInto().
  LoadedCode();
  LoadedCode(LoadedCode&& other) noexcept = default;
  LoadedCode& operator=(LoadedCode&& other) noexcept = default;

  /// The function or data of this name, or null. Internal symbols have no name here. Of a
  /// thread-local variable, it is the calling thread's copy.
  void* find(std::string_view name) const;
  /// Likewise, as a `T`, such as `int(int)` or `double`. Throws an Error if there is none.
  template <class T>
  T* get(std::string_view name) const {
    return reinterpret_cast<T*>(require(name));
  }
  /// The newest module's section of this name, such as ".text". Empty if there is none.
  std::span<const std::byte> section(std::string_view name) const;

 private:
  friend class Compilation;

  void* require(std::string_view name) const;

  std::shared_ptr<LinkMap> modules_;
};

}  // namespace tenon
