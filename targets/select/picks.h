// The lanes that a shuffle picks, at whatever size a target's instructions move them.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "tenon/ir/function.h"

namespace tenon {

/// For each place of a register: a place of the first source; or, from `size()` on, of the second.
class Picks : public std::vector<Pick> {
 public:
  using vector::vector;
  static Picks made(int count, auto pickFor) {
    Picks picks(count);
    for (int place = 0; place < count; ++place) picks[place] = static_cast<Pick>(pickFor(place));
    return picks;
  }
  /// The bytes of a Shuffle, all in registers of `width` bytes.
  static Picks bytesOf(const Function& function, const Instruction& shuffle, int width) {
    const auto lanes = function.picksOf(shuffle);
    const auto bytes = static_cast<int>(shuffle.type.lane().bytes());
    const auto each = static_cast<int>(function.typeOf(shuffle.operands[0]).lanes());
    return made(width, [&](int place) {
      const int lane = place / bytes < std::ssize(lanes) ? lanes[place / bytes] : kAnyLane;
      return lane == kAnyLane ? kAnyLane
                              : lane / each * width + lane % each * bytes + place % bytes;
    });
  }

  int count() const { return static_cast<int>(size()); }
  /// Whether `holds(place, pick)` for each place that matters.
  bool all(auto holds) const {
    for (int place = 0; place < count(); ++place) {
      if ((*this)[place] != kAnyLane && !holds(place, (*this)[place])) return false;
    }
    return true;
  }
  bool are(auto pickFor) const {
    return all([&](int place, int pick) { return pick == pickFor(place); });
  }
  bool uses(int source) const {
    return !all([&](int, int pick) { return pick / count() != source; });
  }
  /// The first place that matters, or else 0.
  int firstPlace() const {
    return static_cast<int>(
               std::ranges::find_if(*this, [](Pick pick) { return pick != kAnyLane; }) - begin()) %
           count();
  }

  /// With `changed(place, pick)` in each place that matters.
  Picks map(auto changed) const {
    return made(count(), [&](int place) {
      return (*this)[place] == kAnyLane ? int{kAnyLane}
                                        : static_cast<int>(changed(place, (*this)[place]));
    });
  }
  /// For the sources in the other order.
  Picks swapped() const {
    return map([&](int, int pick) { return (pick + count()) % (2 * count()); });
  }
  /// What comes from one source, as if that were the only one.
  Picks from(int source) const {
    return map([&](int, int pick) { return pick / count() == source ? pick % count() : kAnyLane; });
  }
  /// The same in units of `size` places, if it moves only whole ones.
  std::optional<Picks> inUnits(int size) const {
    Picks units(count() / size, kAnyLane);
    const bool isWhole = all([&](int place, int pick) {
      Pick& unit = units[place / size];
      if (unit == kAnyLane) unit = static_cast<Pick>(pick / size);
      return pick == unit * size + place % size;
    });
    return isWhole ? std::optional(units) : std::nullopt;
  }
};

}  // namespace tenon
