// A growing run of little-endian bytes.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

class ByteBuffer {
 public:
  uint64_t size() const { return bytes_.size(); }
  std::string_view view() const { return bytes_; }
  std::string release() { return std::move(bytes_); }
  void reserve(size_t capacity) { bytes_.reserve(capacity); }
  /// Adds zeros until there are `size` bytes.
  void padTo(uint64_t size) { bytes_.resize(size); }

  void append(std::string_view bytes) { bytes_ += bytes; }
  void append(std::span<const uint8_t> bytes) {
    append({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  /// In the size of `T`.
  template <class T>
  void put(const T& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void putByte(unsigned value) { bytes_.push_back(static_cast<char>(value)); }
  /// The lowest `bytes` bytes of `value`.
  void putSized(uint64_t value, unsigned bytes) {
    bytes_.append(reinterpret_cast<const char*>(&value), bytes);
  }
  /// With a terminating zero.
  void putString(std::string_view text) {
    append(text);
    putByte(0);
  }
  void putUleb128(uint64_t value) {
    for (; value >= 0x80; value >>= 7) putByte(value | 0x80);
    putByte(value);
  }
  void putSleb128(int64_t value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7) putByte(value | 0x80);
    putByte(value & 0x7F);
  }

  /// Overwrites what was put earlier.
  void patch(uint64_t offset, uint64_t value, unsigned bytes) {
    std::memcpy(bytes_.data() + offset, &value, bytes);
  }
  /// Leaves room for a 32-bit count of the bytes from here until endLength().
  uint64_t beginLength() {
    put<uint32_t>(0);
    return size();
  }
  void endLength(uint64_t start) { patch(start - 4, size() - start, 4); }

 private:
  std::string bytes_;
};

}  // namespace tenon
