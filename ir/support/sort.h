// A stable sort by a 32-bit key, and a search, for the short arrays that passes use all the time.
//
// Half of the standard algorithms' comparisons are mispredicted branches. These never branch on
// one.
#pragma once

#include <bit>
#include <span>

#include "tenon/ir/support/vector.h"

namespace tenon {

/// The lower halves must rise.
void sortByUpperHalf(Vector<uint64_t>& entries);

/// A key that puts the greatest of some non-negative floats first, since their bits are in order.
/// Those within a thousandth of each other may tie.
inline uint32_t greatestFirst(float number) { return ~std::bit_cast<uint32_t>(number) >> 13; }

/// How many of `elements` come before the first that fails `isBefore`, after which all must fail.
template <class T, class IsBefore>
size_t countLeading(std::span<const T> elements, IsBefore isBefore) {
  if (elements.empty()) return 0;
  size_t first = 0;
  for (size_t count = elements.size(); count > 1; count -= count / 2) {
    first += count / 2 * isBefore(elements[first + count / 2 - 1]);
  }
  return first + isBefore(elements[first]);
}

template <class Elements, class KeyOf>
void sortBy(Elements&& elements, KeyOf keyOf) {
  const size_t count = elements.size();
  if (count < 2) return;
  const auto first = elements.data();
  Vector<uint64_t> order;
  order.resizeUnset(count);
  for (size_t i = 0; i < count; ++i) order[i] = uint64_t{keyOf(first[i])} << 32 | i;
  sortByUpperHalf(order);
  const Vector<std::remove_reference_t<decltype(*first)>> old(first, first + count);
  for (size_t i = 0; i < count; ++i) first[i] = old[static_cast<uint32_t>(order[i])];
}

}  // namespace tenon
