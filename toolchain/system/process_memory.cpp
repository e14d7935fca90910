#include "tenon/toolchain/system/process_memory.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>

namespace tenon {
namespace {

/// Each function's arrays are freed just before the next one needs as many. By default malloc would
/// give their pages back to the kernel every time, and fault them in again.
void keepFreedMemory() {
  constexpr int kMebibyte = 1 << 20;
  mallopt(M_TRIM_THRESHOLD, 1024 * kMebibyte);
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TOP_PAD, 4 * kMebibyte);
}

/// One fault on a huge page replaces hundreds on small ones, which cost a small compile a tenth of
/// its time and a huge one a third. The range is only addresses until it is used, and this is only
/// advice, which the kernel may ignore.
void preferHugePages() {
  constexpr size_t kHugePage = 2 << 20;
  constexpr size_t kAdvised = 256 * kHugePage;
  void* heap = std::aligned_alloc(kHugePage, kAdvised);
  madvise(heap, kAdvised, MADV_HUGEPAGE);
  // Aligning left a gap of small pages, which malloc would use first.
  const struct mallinfo2 state = mallinfo2();
  [[maybe_unused]] static void* volatile gap =
      std::malloc((state.fordblks - state.keepcost) / 64 * 63);
  std::free(heap);
}

}  // namespace

void tuneProcessMemory() {
  keepFreedMemory();
  preferHugePages();
}

}  // namespace tenon
