// Each thread's lists of free blocks, one for each power of two.
#include "tenon/ir/support/vector.h"

#include <array>
#include <bit>
#include <stdexcept>

namespace tenon {
namespace {

/// Most arrays never outgrow the smallest block.
constexpr size_t kSmallestBlock = 128;
/// Larger ones are few, and malloc can join and divide them.
constexpr size_t kLargestBlock = 8192;
/// The sanitizers see a fault only in memory that goes back to them.
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
constexpr bool kKeepsBlocks = false;
#else
constexpr bool kKeepsBlocks = true;
#endif

struct FreeBlock {
  FreeBlock* next;
};
struct FreeLists {
  std::array<FreeBlock*, std::bit_width(kLargestBlock)> byLog2;
  /// Zero until the thread takes a block, and again once it ends.
  size_t largestKept;
};
constinit thread_local FreeLists freeLists{};

/// Lives from a thread's first block to the thread's end.
struct FreeListKeeper {
  FreeListKeeper() { freeLists.largestKept = kLargestBlock; }
  ~FreeListKeeper() {
    for (FreeBlock* block : std::exchange(freeLists, {}).byLog2) {
      while (block) ::operator delete(std::exchange(block, block->next));
    }
  }
};

unsigned log2OfBlockFor(size_t bytes) { return std::bit_width((bytes - 1) | (kSmallestBlock - 1)); }

}  // namespace

void* takeMemory(size_t& bytes) {
  if (!kKeepsBlocks || bytes > kLargestBlock) return ::operator new(bytes);
  const unsigned log2 = log2OfBlockFor(bytes);
  bytes = size_t{1} << log2;
  if (FreeBlock*& first = freeLists.byLog2[log2]) return std::exchange(first, first->next);
  thread_local const FreeListKeeper keeper;
  return ::operator new(bytes);
}

void giveMemoryBack(void* memory, size_t bytes) noexcept {
  if (bytes > freeLists.largestKept) return ::operator delete(memory);
  FreeBlock*& first = freeLists.byLog2[log2OfBlockFor(bytes)];
  first = new (memory) FreeBlock{first};
}

void failToGrowVector() {
  throw std::length_error("an array has over two thousand million elements");
}

}  // namespace tenon
