#include "tenon/driver/library/loader/unwinding.h"

#include <dlfcn.h>

#include <cstdint>
#include <map>
#include <mutex>

#ifndef __ARM_EABI__

extern "C" void __register_frame(void* frames);
extern "C" void __deregister_frame(void* frames);

namespace tenon {

UnwindRegistration::UnwindRegistration(std::span<std::byte> table, std::span<const std::byte> code)
    : table_(table), code_(code) {
  __register_frame(table_.data());
}

UnwindRegistration::~UnwindRegistration() { __deregister_frame(table_.data()); }

bool UnwindRegistration::reachesUnwinder() const { return true; }

}  // namespace tenon

#else

// ARM's unwinder keeps no list. It asks the C library for the index that covers an address, so
// Tenon interposes on that function.
extern "C" const void* __gnu_Unwind_Find_exidx(uintptr_t address, int* count);
extern "C" const std::byte __exidx_start[], __exidx_end[];

namespace tenon {
namespace {

constexpr size_t kIndexEntryBytes = 8;

struct UnwindIndexes {
  struct Entry {
    uintptr_t codeStart;
    std::span<const std::byte> index;
  };

  /// Never destroyed, as exceptions may be thrown while the program exits.
  static UnwindIndexes& get() {
    static auto* const kIndexes = new UnwindIndexes;
    return *kIndexes;
  }

  std::span<const std::byte> covering(uintptr_t address) {
    const std::lock_guard lock(mutex);
    const auto found = byCodeEnd.upper_bound(address);
    if (found == byCodeEnd.end() || address < found->second.codeStart) return {};
    return found->second.index;
  }

  std::mutex mutex;
  std::map<uintptr_t, Entry> byCodeEnd;
};

/// Null in a static program.
auto* indexFinderIn(void* scope) {
  return reinterpret_cast<decltype(__gnu_Unwind_Find_exidx)*>(
      dlsym(scope, "__gnu_Unwind_Find_exidx"));
}

uintptr_t startOfCode(std::span<const std::byte> code) {
  return reinterpret_cast<uintptr_t>(code.data());
}

}  // namespace

UnwindRegistration::UnwindRegistration(std::span<std::byte> table, std::span<const std::byte> code)
    : table_(table), code_(code) {
  UnwindIndexes& indexes = UnwindIndexes::get();
  const std::lock_guard lock(indexes.mutex);
  indexes.byCodeEnd[startOfCode(code) + code.size()] = {startOfCode(code), table};
}

UnwindRegistration::~UnwindRegistration() {
  UnwindIndexes& indexes = UnwindIndexes::get();
  const std::lock_guard lock(indexes.mutex);
  indexes.byCodeEnd.erase(startOfCode(code_) + code_.size());
}

bool UnwindRegistration::reachesUnwinder() const {
  static auto* const kFirst = indexFinderIn(RTLD_DEFAULT);
  int count = 0;
  return kFirst == nullptr || kFirst(startOfCode(code_), &count) == table_.data();
}

extern "C" const void* __gnu_Unwind_Find_exidx(uintptr_t address, int* count) {
  static auto* const kNext = indexFinderIn(RTLD_NEXT);
  std::span<const std::byte> index = UnwindIndexes::get().covering(address);
  if (index.empty() && kNext != nullptr) return kNext(address, count);
  if (index.empty()) index = {__exidx_start, __exidx_end};
  *count = index.size() / kIndexEntryBytes;
  return index.data();
}

}  // namespace tenon

#endif
