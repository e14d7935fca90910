// Typed 32-bit indices, and the flat arrays that they index.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tenon {

/// An index that cannot be mixed up with an index of another `Tag`. The default is "none".
template <class Tag>
struct Id {
  static constexpr uint32_t kNone = UINT32_MAX;
  uint32_t index = kNone;

  constexpr Id() = default;
  constexpr explicit Id(size_t position) : index(static_cast<uint32_t>(position)) {}
  constexpr explicit operator bool() const { return index != kNone; }
  constexpr auto operator<=>(const Id&) const = default;
};

/// The ids from 0 up to a count, for range-based loops.
template <class Key>
struct IdRange {
  struct Iterator {
    uint32_t index;
    Key operator*() const { return Key(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  uint32_t count;
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count}; }
};

/// A vector that only `Key` can index. Use `Flag` for its elements in place of `bool`.
template <class Key, class T>
class IdVector : public std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::Base;
  T& operator[](Key key) { return Base::operator[](key.index); }
  const T& operator[](Key key) const { return Base::operator[](key.index); }
  IdRange<Key> ids() const { return {static_cast<uint32_t>(Base::size())}; }
  Key add(T element = {}) {
    Base::push_back(std::move(element));
    return Key(Base::size() - 1);
  }
};
using Flag = uint8_t;

/// A run of elements in a pool. Unlike a span, it survives the pool's growth.
struct Slice {
  uint32_t first = 0;
  uint32_t count = 0;

  template <class Pool>
  auto in(Pool& pool) const {
    return std::span(pool.data() + first, count);
  }
};

/// Copies `elements`, which must lie outside `pool`, to its end.
template <class T, class Elements>
Slice appendTo(std::vector<T>& pool, const Elements& elements) {
  const Slice slice{static_cast<uint32_t>(pool.size()), static_cast<uint32_t>(elements.size())};
  pool.insert(pool.end(), elements.begin(), elements.end());
  return slice;
}

}  // namespace tenon
