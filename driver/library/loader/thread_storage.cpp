// A thread reads its own table without a lock. Other threads change only the entries of blocks that
// are being destroyed, which no code still uses.
#include "tenon/driver/library/loader/thread_storage.h"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <exception>
#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "tenon/ir/support/error.h"

namespace tenon {
namespace {

struct ThreadTable {
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  struct Copy {
    std::byte* address = nullptr;
    std::unique_ptr<void, Free> memory;  ///< None if the copy is the process's own.
  };
  std::vector<Copy> copies;  ///< By slot.
  /// The destructors of other keys may still use the variables, so the table outlasts some rounds.
  unsigned reprieves = 2;
};

constinit thread_local ThreadTable* ownTable = nullptr;

struct ThreadTables {
  ThreadTables() {
    if (pthread_key_create(&key, endThread) != 0)
      throw Error("cannot load thread-local variables: the process has no key left for them");
  }

  /// Never destroyed, as threads may outlive the program's static objects.
  static ThreadTables& get() {
    static auto* const kTables = new ThreadTables;
    return *kTables;
  }

  static void endThread(void* table) {
    ThreadTables& tables = get();
    if (ownTable->reprieves-- != 0 && pthread_setspecific(tables.key, table) == 0) return;
    const std::lock_guard lock(tables.mutex);
    tables.all.erase(ownTable);
    delete std::exchange(ownTable, nullptr);
  }

  size_t takeSlot() {
    const std::lock_guard lock(mutex);
    if (freeSlots.empty()) return slotCount++;
    const size_t slot = freeSlots.back();
    freeSlots.pop_back();
    return slot;
  }

  pthread_key_t key{};
  std::mutex mutex;  ///< Guards the members below, and each change to a table.
  std::unordered_set<ThreadTable*> all;
  std::vector<size_t> freeSlots;
  size_t slotCount = 0;
};

}  // namespace

ThreadBlock::ThreadBlock(std::span<const std::byte> initial, size_t size, size_t alignment)
    : initial_(initial),
      size_(size),
      alignment_(std::max<size_t>(alignment, 1)),
      slot_(ThreadTables::get().takeSlot()) {}

ThreadBlock::ThreadBlock(std::string nameInProcess)
    : nameInProcess_(std::move(nameInProcess)), slot_(ThreadTables::get().takeSlot()) {}

ThreadBlock::~ThreadBlock() {
  ThreadTables& tables = ThreadTables::get();
  const std::lock_guard lock(tables.mutex);
  for (ThreadTable* table : tables.all) {
    if (slot_ < table->copies.size()) table->copies[slot_] = {};
  }
  tables.freeSlots.push_back(slot_);
}

std::byte* ThreadBlock::copy() const {
  const ThreadTable* table = ownTable;
  std::byte* address =
      table != nullptr && slot_ < table->copies.size() ? table->copies[slot_].address : nullptr;
  return address != nullptr ? address : makeCopy();
}

std::byte* ThreadBlock::makeCopy() const {
  const int oldErrno = errno;  // To the program, this is only the use of a variable.
  ThreadTable::Copy made;
  if (nameInProcess_.empty()) {
    size_t room = size_ + alignment_;
    void* start = std::calloc(room, 1);
    if (start == nullptr) std::terminate();  // As with the C library's own, there is none to tell.
    made.memory.reset(start);
    made.address = static_cast<std::byte*>(std::align(alignment_, size_, start, room));
    std::ranges::copy(initial_, made.address);
  } else {
    made.address = static_cast<std::byte*>(dlsym(RTLD_DEFAULT, nameInProcess_.c_str()));
  }

  ThreadTables& tables = ThreadTables::get();
  const std::lock_guard lock(tables.mutex);
  if (ownTable == nullptr) {
    tables.all.insert(ownTable = new ThreadTable);
    pthread_setspecific(tables.key, ownTable);
  }
  ownTable->copies.resize(tables.slotCount);
  errno = oldErrno;
  return (ownTable->copies[slot_] = std::move(made)).address;
}

void* findThreadLocal(const ThreadDescriptor* variable) noexcept {
  return variable->block != nullptr ? variable->block->copy() + variable->offset : nullptr;
}

}  // namespace tenon
