// Numbers the distinct names of a file or a function, in order of arrival.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/vector.h"

namespace tenon::ll {

/// Open addressing over views into the source text, which must outlive the table.
class NameTable {
 public:
  uint32_t size() const { return names_.size(); }

  std::optional<uint32_t> find(std::string_view name) const {
    if (slots_.empty()) return {};
    const uint32_t number = slots_[slotOf(name)];
    return number == kEmpty ? std::optional<uint32_t>() : number;
  }

  uint32_t intern(std::string_view name) {
    if (names_.size() * 2 >= slots_.size()) grow();
    uint32_t& number = slots_[slotOf(name)];
    if (number == kEmpty) {
      number = size();
      names_.push_back(name);
    }
    return number;
  }

 private:
  static constexpr uint32_t kEmpty = UINT32_MAX;
  static constexpr size_t kInitialSlots = 64;

  static size_t hashOf(std::string_view name) {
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

  size_t slotOf(std::string_view name) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = hashOf(name) & mask;
    while (slots_[slot] != kEmpty && names_[slots_[slot]] != name) slot = (slot + 1) & mask;
    return slot;
  }

  void grow() {
    slots_.assign(std::max(kInitialSlots, slots_.size() * 4), kEmpty);
    for (uint32_t number = 0; number < size(); ++number) slots_[slotOf(names_[number])] = number;
  }

  std::vector<std::string_view> names_;
  Vector<uint32_t> slots_;
};

}  // namespace tenon::ll
