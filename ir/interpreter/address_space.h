// The interpreter's memory: separate objects in one address space, with every access checked.
//
// A gap lies between any two objects, and no address is used twice, so running off the end of an
// object or keeping a pointer to a dead one is an Error.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "tenon/ir/support/wide_int.h"

namespace tenon {

class AddressSpace {
 public:
  /// The most bytes that may be alive at once.
  static constexpr uint64_t kCapacity = uint64_t{1} << 30;

  explicit AddressSpace(unsigned pointerBits);

  /// The new object is aligned as asked and no better, so that a wrong assumption shows.
  uint64_t allocate(uint64_t bytes, uint64_t alignment, uint8_t fill = 0);
  void release(uint64_t object);
  void makeReadOnly(uint64_t object) { objects_.at(object).isReadOnly = true; }

  /// Little-endian.
  WideInt load(uint64_t address, unsigned bits) const;
  void store(uint64_t address, const WideInt& value);
  /// The ranges may overlap.
  void copy(uint64_t to, uint64_t from, uint64_t count);
  /// The bytes up to the first zero.
  std::string stringAt(uint64_t address) const;
  std::span<const uint8_t> read(uint64_t address, uint64_t count) const;
  std::span<uint8_t> write(uint64_t address, uint64_t count);

 private:
  struct Object {
    std::vector<uint8_t> bytes;
    bool isReadOnly = false;
  };
  /// The address of the object that holds the whole range.
  uint64_t objectHolding(uint64_t address, uint64_t count) const;

  std::map<uint64_t, Object> objects_;
  uint64_t next_;
  uint64_t end_;
  uint64_t liveBytes_ = 0;
};

}  // namespace tenon
