// Which lifetimes are live at once, in memory that is linear in the size of the function.
//
// There is no bit matrix: edges lie in adjacency lists and one hash table. And limitPressure()
// bounds how many edges each range can add.
#pragma once

#include <vector>

#include "tenon/regalloc/allocators/problem.h"

namespace tenon {

/// Spills the cheapest lifetimes wherever many more are live than any target has registers.
void limitPressure(AllocationProblem& problem);

class InterferenceGraph {
 public:
  /// Over the waiting lifetimes. Two that have no allowed register in common do not interfere.
  explicit InterferenceGraph(const AllocationProblem& problem);

  bool joins(LifetimeId a, LifetimeId b) const { return edges_[placeOf(keyOf(a, b))] != kVacant; }
  /// False if they were joined already.
  bool join(LifetimeId a, LifetimeId b);
  std::span<const LifetimeId> neighboursOf(LifetimeId id) const { return neighbours_[id]; }

 private:
  static constexpr uint64_t kVacant = 0;
  static constexpr size_t kFirstPlaces = 64;

  static uint64_t keyOf(LifetimeId a, LifetimeId b) {
    return uint64_t{std::max(a, b).index} << 32 | std::min(a, b).index;
  }
  size_t placeOf(uint64_t key) const;

  IdVector<LifetimeId, std::vector<LifetimeId>> neighbours_;
  std::vector<uint64_t> edges_;  ///< Open addressing; at most half full.
  size_t edgeCount_ = 0;
};

}  // namespace tenon
