// Shows loaded code to debuggers, by gdb's JIT compilation interface.
#pragma once

#include <cstdint>
#include <string>

namespace tenon {

/// Debuggers know of `object` for as long as this lives. Its section headers say where it lies.
class DebuggerRegistration {
 public:
  /// The interface's `jit_code_entry`.
  struct Entry {
    Entry* next;
    Entry* previous;
    const char* object;
    uint64_t size;
  };

  explicit DebuggerRegistration(std::string object);
  DebuggerRegistration(const DebuggerRegistration&) = delete;
  DebuggerRegistration& operator=(const DebuggerRegistration&) = delete;
  ~DebuggerRegistration();

 private:
  std::string object_;
  Entry entry_;
};

}  // namespace tenon
