// The growable array of every pass: std::vector's interface, on memory that is used again.
//
// Compiling a function of fifty instructions makes and drops some two hundred arrays. So each
// thread keeps the small blocks that it frees, and hands them to the next function without asking
// malloc.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace tenon {

/// Gives at least `bytes` bytes, and sets that to how many it gave.
void* takeMemory(size_t& bytes);
/// `bytes` lies between what was asked for and what was given. Any thread may give memory back.
void giveMemoryBack(void* memory, size_t bytes) noexcept;
[[noreturn]] void failToGrowVector();

template <class T>
class Vector {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
  using value_type = T;
  using size_type = size_t;
  using reference = T&;
  using const_reference = const T&;
  using iterator = T*;
  using const_iterator = const T*;

  Vector() = default;
  explicit Vector(size_t count) { resize(count); }
  Vector(size_t count, const T& element) { resize(count, element); }
  template <std::forward_iterator Source>
  Vector(Source first, Source last) {
    append(first, last);
  }
  Vector(std::initializer_list<T> elements) : Vector(elements.begin(), elements.end()) {}
  Vector(const Vector& other) : Vector(other.begin(), other.end()) {}
  Vector(Vector&& other) noexcept { swap(other); }
  Vector& operator=(const Vector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  Vector& operator=(Vector&& other) noexcept {
    Vector(std::move(other)).swap(*this);
    return *this;
  }
  ~Vector() {
    clear();
    if (data_) release();
  }

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  auto rbegin() { return std::reverse_iterator(end()); }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() { return std::reverse_iterator(begin()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  T& operator[](size_t index) { return *at(index); }
  const T& operator[](size_t index) const { return *at(index); }
  T& front() { return *at(0); }
  const T& front() const { return *at(0); }
  T& back() { return *at(size_t{size_} - 1); }
  const T& back() const { return *at(size_t{size_} - 1); }
  bool operator==(const Vector& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

  void reserve(size_t count) {
    if (count > capacity_) grow(count);
  }
  [[gnu::always_inline]] void push_back(T element) { emplace_back(std::move(element)); }
  /// The arguments must not lie in this vector.
  template <class... Arguments>
  [[gnu::always_inline]] T& emplace_back(Arguments&&... arguments) {
    if (size_ == capacity_) [[unlikely]] {
      grow(size_t{size_} + 1);
    }
    T* const added = data_ + size_++;
    return *new (static_cast<void*>(added)) T(std::forward<Arguments>(arguments)...);
  }
  /// A push_back() that needs no branch, for a condition that is hard to predict.
  [[gnu::always_inline]] void pushIf(bool condition, T element) {
    push_back(element);
    size_ -= !condition;
  }
  void pop_back() { std::destroy_at(data_ + --size_); }
  /// The elements must not lie in this vector.
  template <std::forward_iterator Source>
  void append(Source first, Source last) {
    const size_t count = size_ + std::distance(first, last);
    reserve(count);
    std::uninitialized_copy(first, last, end());
    size_ = count;
  }
  template <std::forward_iterator Source>
  T* insert(const T* before, Source first, Source last) {
    const size_t place = before - data_;
    const size_t old = size_;
    append(first, last);
    std::rotate(data_ + place, data_ + old, end());
    return data_ + place;
  }
  T* insert(const T* before, const T& element) { return insert(before, {element}); }
  T* insert(const T* before, std::initializer_list<T> elements) {
    return insert(before, elements.begin(), elements.end());
  }
  T* erase(T* first, T* last) {
    if (first != last) truncate(std::move(last, end(), first) - data_);
    return first;
  }
  T* erase(T* element) { return erase(element, element + 1); }
  void clear() { truncate(0); }
  void resize(size_t count) {
    if (count <= size_) return truncate(count);
    reserve(count);
    std::uninitialized_value_construct_n(end(), static_cast<uint32_t>(count - size_));
    size_ = count;
  }
  // NOLINTNEXTLINE(performance-unnecessary-value-param): the original may lie in this vector.
  void resize(size_t count, T element) {
    if (count <= size_) return truncate(count);
    reserve(count);
    std::uninitialized_fill_n(end(), static_cast<uint32_t>(count - size_), element);
    size_ = count;
  }
  /// Leaves the new elements for the caller to write.
  void resizeUnset(size_t count) {
    static_assert(std::is_trivially_copyable_v<T>);
    reserve(count);
    size_ = count;
  }
  void assign(size_t count, T element) {
    clear();
    resize(count, std::move(element));
  }
  template <std::forward_iterator Source>
  void assign(Source first, Source last) {
    clear();
    append(first, last);
  }
  void swap(Vector& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an element may be a pointer.
  static constexpr size_t kElementBytes = sizeof(T);

  [[gnu::always_inline]] T* at(size_t index) const {
    assert(index < size_);
    return data_ + index;
  }
  void release() { giveMemoryBack(static_cast<void*>(data_), capacity_ * kElementBytes); }
  void truncate(size_t count) {
    std::destroy(data_ + count, end());
    size_ = count;
  }

  [[gnu::noinline]] void grow(size_t count) {
    if (count > UINT32_MAX / 2) failToGrowVector();
    size_t bytes = std::max(count, size_t{capacity_} * 2) * kElementBytes;
    T* const larger = static_cast<T*>(takeMemory(bytes));
    if (data_) {
      std::uninitialized_move(begin(), end(), larger);
      std::destroy(begin(), end());
      release();
    }
    data_ = larger;
    capacity_ = bytes / kElementBytes;
  }

  T* data_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

template <class T, class Predicate>
void eraseIf(Vector<T>& elements, Predicate isUnwanted) {
  elements.erase(std::remove_if(elements.begin(), elements.end(), isUnwanted), elements.end());
}

}  // namespace tenon
