// A few keys are sorted by counting how many lie below each, and more by one digit after another.
#include "tenon/ir/support/sort.h"

#include <algorithm>
#include <array>

namespace tenon {
namespace {

constexpr size_t kFewKeys = 32;
constexpr unsigned kDigitBits = 6;
constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;

void sortFew(std::span<const uint64_t> entries, uint64_t* out) {
  for (const uint64_t entry : entries) {
    size_t below = 0;
    for (const uint64_t other : entries) below += other < entry;
    out[below] = entry;
  }
}

void sortByDigit(std::span<const uint64_t> entries, unsigned shift, uint64_t* out) {
  std::array<uint32_t, kDigitMask + 1> next{};
  for (const uint64_t entry : entries) ++next[entry >> shift & kDigitMask];
  uint32_t total = 0;
  for (uint32_t& count : next) total += std::exchange(count, total);
  for (const uint64_t entry : entries) out[next[entry >> shift & kDigitMask]++] = entry;
}

}  // namespace

void sortByUpperHalf(Vector<uint64_t>& entries) {
  if (std::ranges::is_sorted(entries)) return;
  Vector<uint64_t> sorted;
  sorted.resizeUnset(entries.size());
  if (entries.size() <= kFewKeys) {
    sortFew(entries, sorted.data());
    return entries.swap(sorted);
  }
  uint64_t differing = 0;
  for (const uint64_t entry : entries) differing |= entry ^ entries[0];
  for (differing &= ~uint64_t{UINT32_MAX}; differing != 0; entries.swap(sorted)) {
    const unsigned shift = std::countr_zero(differing);
    sortByDigit(entries, shift, sorted.data());
    differing &= ~(kDigitMask << shift);
  }
}

}  // namespace tenon
