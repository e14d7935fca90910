#include "tenon/regalloc/allocators/interference.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "tenon/ir/support/bits.h"

namespace tenon {
namespace {

constexpr size_t kMostLive = 4 * kRegistersPerClass;

struct LiveRange {
  Range range;
  LifetimeId id;
};

/// Visits each range of a waiting lifetime, with those of its class that are live as it starts.
template <class Visit>
void sweep(const AllocationProblem& problem, Visit visit) {
  std::vector<LiveRange> all;
  for (const LifetimeId id : problem.waiting()) {
    for (const Range& range : problem.rangesOf(id)) all.push_back({range, id});
  }
  std::ranges::sort(all, {},
                    [](const LiveRange& each) { return std::pair(each.range.start, each.id); });
  std::array<std::vector<LiveRange>, 2> live;  // By class.
  for (const LiveRange& next : all) {
    if (problem[next.id].isReplaced) continue;
    std::vector<LiveRange>& others = live[static_cast<size_t>(problem[next.id].registerClass)];
    std::erase_if(others, [&](const LiveRange& other) {
      return other.range.end <= next.range.start || problem[other.id].isReplaced;
    });
    visit(next.id, others);
    others.push_back(next);
  }
}

}  // namespace

void limitPressure(AllocationProblem& problem) {
  const auto worthOf = [&](const LiveRange& each) {
    const Lifetime& lifetime = problem[each.id];
    return std::pair(lifetime.isTemporary,
                     lifetime.cost / static_cast<float>(lifetime.end - lifetime.start));
  };
  sweep(problem, [&](LifetimeId /*starting*/, std::span<const LiveRange> live) {
    if (live.size() >= kMostLive) problem.spill(std::ranges::min(live, {}, worthOf).id);
  });
}

InterferenceGraph::InterferenceGraph(const AllocationProblem& problem)
    : neighbours_(problem.size()), edges_(kFirstPlaces, kVacant) {
  sweep(problem, [&](LifetimeId starting, std::span<const LiveRange> live) {
    for (const LiveRange& other : live) {
      if (!(problem[starting].allowed & problem[other.id].allowed).empty())
        join(starting, other.id);
    }
  });
}

size_t InterferenceGraph::placeOf(uint64_t key) const {
  size_t place = key * kGoldenRatio >> (64 - std::countr_zero(edges_.size()));
  while (edges_[place] != kVacant && edges_[place] != key)
    place = (place + 1) & (edges_.size() - 1);
  return place;
}

bool InterferenceGraph::join(LifetimeId a, LifetimeId b) {
  const uint64_t key = keyOf(a, b);
  if (std::exchange(edges_[placeOf(key)], key) == key) return false;
  neighbours_[a].push_back(b);
  neighbours_[b].push_back(a);
  if (2 * ++edgeCount_ > edges_.size()) {
    for (const uint64_t each : std::exchange(edges_, std::vector(4 * edges_.size(), kVacant))) {
      if (each != kVacant) edges_[placeOf(each)] = each;
    }
  }
  return true;
}

}  // namespace tenon
