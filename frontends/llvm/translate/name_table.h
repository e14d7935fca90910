// Numbers the distinct names of a file or a function, in order of arrival.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include <utility>
#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/vector.h"

namespace tenon::ll {

/// Open addressing over views into the source text, which must outlive the table.
class NameTable {
 public:
  uint32_t size() const { return names_.size(); }

  std::optional<uint32_t> find(std::string_view name) const {
    if (slots_.empty()) return {};
    const uint32_t number = slots_[slotOf(name, hashOf(name))].number;
    return number == kEmpty ? std::optional<uint32_t>() : number;
  }

  uint32_t intern(std::string_view name) {
    if (names_.size() * 4 >= slots_.size() * 3) grow();
    const uint32_t hash = hashOf(name);
    Slot& slot = slots_[slotOf(name, hash)];
    if (slot.number == kEmpty) {
      slot = {size(), hash};
      names_.push_back(name);
    }
    return slot.number;
  }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;
  static constexpr size_t kInitialSlots = 64;

  /// With the hash at hand, neither a collision nor growth has to fetch a name.
  struct Slot {
    uint32_t number = kEmpty;
    uint32_t hash = 0;
  };

  static uint32_t hashOf(std::string_view name) {
    uint64_t hash = name.size();
    const auto mix = [&](const char* at) {
      uint64_t word = 0;
      std::memcpy(&word, at, sizeof word);
      hash = (hash ^ word) * kGoldenRatio;
      hash ^= hash >> 32;
    };
    if (name.size() < sizeof hash) {
      for (const unsigned char character : name) hash = hash << 8 | character;
    } else {
      const char* last = name.end() - sizeof hash;
      for (const char* at = name.begin(); at < last; at += sizeof hash) mix(at);
      mix(last);
    }
    return hash * kGoldenRatio >> 32;
  }

  size_t slotOf(std::string_view name, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
      const Slot slot = slots_[index];
      if (slot.number == kEmpty || (slot.hash == hash && names_[slot.number] == name)) return index;
    }
  }

  void grow() {
    const Vector<Slot> old =
        std::exchange(slots_, Vector<Slot>(std::max(kInitialSlots, slots_.size() * 4)));
    for (const Slot slot : old) {
      if (slot.number != kEmpty) slots_[slotOf(names_[slot.number], slot.hash)] = slot;
    }
  }

  std::vector<std::string_view> names_;
  Vector<Slot> slots_;
};

}  // namespace tenon::ll
