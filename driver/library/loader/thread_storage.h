// The thread-local variables of loaded code. Only the dynamic linker can add to a thread's own
// storage, so the code asks findThreadLocal() for each address (ir/lower/thread_locals.h).
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace tenon {

/// Memory of which each thread gets a copy when it first asks. A copy is freed with its thread or
/// with the block, whichever ends first.
class ThreadBlock {
 public:
  /// Each copy starts as `initial`, which must outlive the block, and then zeros.
  ThreadBlock(std::span<const std::byte> initial, size_t size, size_t alignment);
  /// Stands for the variable that dlsym() finds by this name.
  explicit ThreadBlock(std::string nameInProcess);
  ThreadBlock(const ThreadBlock&) = delete;
  ThreadBlock& operator=(const ThreadBlock&) = delete;
  ~ThreadBlock();

  /// The calling thread's.
  std::byte* copy() const;

 private:
  std::byte* makeCopy() const;

  std::span<const std::byte> initial_;
  size_t size_ = 0;
  size_t alignment_ = 1;
  std::string nameInProcess_;
  size_t slot_;  ///< Its place in each thread's table.
};

struct ThreadDescriptor {
  const ThreadBlock* block;  ///< Null for a weak variable that is absent.
  size_t offset;
};

void* findThreadLocal(const ThreadDescriptor* variable) noexcept;

}  // namespace tenon
