// Which positions of each register are taken: one bitmap for each register.
//
// Asking about a short range costs one word, and the bitmaps of all registers lie side by side so
// that one pass answers for them all. A summary of each word says which registers need a look.
#pragma once

#include <algorithm>
#include <bit>

#include "tenon/regalloc/positions.h"

namespace tenon {

class Occupancy {
 public:
  static constexpr Position kWordBits = 64;

  explicit Occupancy(Position end) : words_(end / kWordBits + 1), present_(words_.size()) {}

  bool isFree(Register reg, Range range) const {
    return everyWord(
        range, [&](uint32_t word, uint64_t mask) { return (words_[word][reg.index] & mask) == 0; });
  }
  bool isFreeAt(Register reg, Position position) const {
    return (words_[position / kWordBits][reg.index] >> position % kWordBits & 1) == 0;
  }
  /// Those of `candidates` that are taken somewhere in `range`.
  RegisterSet takenAmong(RegisterSet candidates, Range range) const {
    RegisterSet taken;
    const auto probe = [&](uint32_t word, uint64_t mask) {
      const RegisterSet present = candidates & present_[word];
      if (mask == ~0ULL) taken |= present;
      for (const Register reg : present - taken) {
        taken.mask |= uint64_t{(words_[word][reg.index] & mask) != 0} << reg.index;
      }
      return taken != candidates;
    };
    // A long range mostly meets its rivals at one end or the other.
    const Position last = range.end - 1;
    if (last - range.start >= kLongRange) probe(last / kWordBits, 1ULL << last % kWordBits);
    everyWord(range, probe);
    return taken;
  }
  /// The first taken position of `range`, or its end.
  Position firstTaken(Register reg, Range range) const {
    Position first = range.end;
    everyWord(range, [&](uint32_t word, uint64_t mask) {
      const uint64_t taken = words_[word][reg.index] & mask;
      if (taken != 0) first = word * kWordBits + std::countr_zero(taken);
      return taken == 0;
    });
    return first;
  }
  /// One past the last taken position of `range`, or its start.
  Position endOfTaken(Register reg, Range range) const {
    Position end = range.start;
    everyWord(range, [&](uint32_t word, uint64_t mask) {
      const uint64_t taken = words_[word][reg.index] & mask;
      if (taken != 0) end = word * kWordBits + std::bit_width(taken);
      return true;
    });
    return end;
  }
  /// Takes a free range, or frees a taken one.
  void toggle(Register reg, Range range) {
    everyWord(range, [&](uint32_t word, uint64_t mask) {
      const bool isEmpty = (words_[word][reg.index] ^= mask) == 0;
      present_[word].mask = (present_[word].mask | 1ULL << reg.index) ^ uint64_t { isEmpty }
                                                                            << reg.index;
      return true;
    });
  }

 private:
  static constexpr Position kLongRange = 16 * kWordBits;

  /// Visits the words of a range that is not empty, until `visit` says false.
  template <class Visit>
  static bool everyWord(Range range, Visit visit) {
    const uint32_t last = (range.end - 1) / kWordBits;
    uint64_t mask = ~0ULL << range.start % kWordBits;
    for (uint32_t word = range.start / kWordBits; word < last; ++word, mask = ~0ULL) {
      if (!visit(word, mask)) return false;
    }
    return visit(last, mask & ~0ULL >> (kWordBits - 1 - (range.end - 1) % kWordBits));
  }

  Vector<std::array<uint64_t, kRegisterCount>> words_;
  Vector<RegisterSet> present_;  ///< The registers whose word is not zero.
};

}  // namespace tenon
