#include "tenon/driver/library/loader/debugger_interface.h"

#include <mutex>

namespace tenon {

/// The interface's `jit_descriptor`.
struct DebuggerList {
  enum Action : uint32_t { kNothing, kRegister, kUnregister };
  uint32_t version;
  Action action;
  DebuggerRegistration::Entry* changed;
  DebuggerRegistration::Entry* first;
};

// A debugger finds these by name, once in each file. They are weak so that another JIT in the
// program may define them too, and then both use one list.
extern "C" {
[[gnu::weak]] DebuggerList __jit_debug_descriptor{1};
/// The debugger's breakpoint is here.
[[gnu::weak, gnu::noinline]] void __jit_debug_register_code() { asm volatile("" ::: "memory"); }
}

namespace {

constinit std::mutex debuggerListMutex;

void tellDebugger(DebuggerList::Action action, DebuggerRegistration::Entry& entry) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.changed = &entry;
  __jit_debug_register_code();
}

}  // namespace

DebuggerRegistration::DebuggerRegistration(std::string object)
    : object_(std::move(object)), entry_{nullptr, nullptr, object_.data(), object_.size()} {
  const std::lock_guard lock(debuggerListMutex);
  entry_.next = __jit_debug_descriptor.first;
  if (entry_.next != nullptr) entry_.next->previous = &entry_;
  __jit_debug_descriptor.first = &entry_;
  tellDebugger(DebuggerList::kRegister, entry_);
}

DebuggerRegistration::~DebuggerRegistration() {
  const std::lock_guard lock(debuggerListMutex);
  if (entry_.next != nullptr) entry_.next->previous = entry_.previous;
  (entry_.previous != nullptr ? entry_.previous->next : __jit_debug_descriptor.first) = entry_.next;
  tellDebugger(DebuggerList::kUnregister, entry_);
}

}  // namespace tenon
