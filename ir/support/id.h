// Typed 32-bit indices, and the flat arrays that they index.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tenon/ir/support/vector.h"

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

/// `condition ? ifTrue : ifFalse` with no branch, for a condition that is hard to predict.
template <class Tag>
constexpr Id<Tag> choose(bool condition, Id<Tag> ifTrue, Id<Tag> ifFalse) {
  return Id<Tag>(ifFalse.index ^ ((ifTrue.index ^ ifFalse.index) & -uint32_t{condition}));
}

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
class IdVector : public Vector<T> {
  using Base = Vector<T>;

 public:
  using Base::Base;
  T& operator[](Key key) { return Base::operator[](key.index); }
  const T& operator[](Key key) const { return Base::operator[](key.index); }
  IdRange<Key> ids() const { return {static_cast<uint32_t>(Base::size())}; }
  [[gnu::always_inline]] Key add(T element = {}) {
    Base::push_back(std::move(element));
    return Key(Base::size() - 1);
  }
};
using Flag = uint8_t;

/// An IdVector that "none" can index too. What it finds is a spare element, so that a walk over
/// operands which may be absent needs no branch.
template <class Key, class T>
class SparedVector {
 public:
  SparedVector() : SparedVector(0) {}
  explicit SparedVector(size_t count) : all_(count + 1) {}
  T& operator[](Key key) { return begin()[static_cast<int32_t>(key.index)]; }
  const T& operator[](Key key) const { return begin()[static_cast<int32_t>(key.index)]; }
  IdRange<Key> ids() const { return {static_cast<uint32_t>(size())}; }
  [[gnu::always_inline]] Key add(T element = {}) {
    all_.push_back(element);
    return Key(size() - 1);
  }
  void removeLast() { all_.pop_back(); }

  size_t size() const { return all_.size() - 1; }
  T* begin() { return all_.begin() + 1; }
  const T* begin() const { return all_.begin() + 1; }
  T* end() { return all_.end(); }
  const T* end() const { return all_.end(); }
  void reserve(size_t count) { all_.reserve(count + 1); }
  void resize(size_t count) { all_.resize(count + 1); }

 private:
  Vector<T> all_;
};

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
template <class Pool, class Elements>
Slice appendTo(Pool& pool, const Elements& elements) {
  const Slice slice{static_cast<uint32_t>(pool.size()), static_cast<uint32_t>(elements.size())};
  for (const auto& element : elements) pool.push_back(element);
  return slice;
}

}  // namespace tenon
