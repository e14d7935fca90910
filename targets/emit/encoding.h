// Where a target's encoder writes one instruction.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "tenon/ir/machine/operation.h"

namespace tenon {

/// The linker patches the code at `offset` with the address of a symbol, literal or jump table.
struct CodeRelocation {
  uint32_t offset;
  uint32_t type;    ///< The target's ELF relocation type.
  Symbolic target;  ///< If none, the code that lies `addend` bytes from `offset`.
  int32_t addend;
};

class Encoding {
 public:
  /// No operation, and no padding, takes more than this.
  static constexpr size_t kMaxBytes = 64;

  /// `start` is the beginning of the code, and `cursor` has kMaxBytes of room.
  Encoding(const uint8_t* start, uint8_t* cursor, std::vector<CodeRelocation>& relocations)
      : start_(start), cursor_(cursor), relocations_(relocations) {}

  /// Little-endian, in the size of `T`.
  template <class T>
  void put(T value) {
    std::memcpy(cursor_, &value, sizeof value);
    cursor_ += sizeof value;
  }
  /// The low `bytes` bytes of `value`, which may be none, without a branch.
  void putLow(uint64_t value, unsigned bytes) {
    std::memcpy(cursor_, &value, sizeof value);
    cursor_ += bytes;
  }
  /// Steps over bytes that a copy of this has put.
  void catchUpWith(const Encoding& copy) { cursor_ = copy.cursor_; }
  /// Applies to whatever is put next.
  void relocate(uint32_t type, Symbolic target, int32_t addend) {
    record(relocations_, {size(), type, target, addend});
  }
  /// Likewise, with the code `distance` bytes from there as its target.
  void relocateToCode(uint32_t type, int32_t distance) { relocate(type, {}, distance); }
  uint32_t size() const { return static_cast<uint32_t>(cursor_ - start_); }

  /// From the start of the operation to its label, if it has one. Such an operation has no
  /// relocation, and its size depends on nothing but its form.
  int64_t labelDistance = 0;

 private:
  /// Out of line, so that it takes no registers from the encoders.
  [[gnu::noinline]] static void record(std::vector<CodeRelocation>& all, CodeRelocation added) {
    all.push_back(added);
  }

  const uint8_t* start_;
  uint8_t* cursor_;
  std::vector<CodeRelocation>& relocations_;
};

}  // namespace tenon
