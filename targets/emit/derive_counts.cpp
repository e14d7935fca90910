#include "tenon/targets/emit/derive_counts.h"

#include <algorithm>

namespace tenon {
namespace {

using Flow = Behaviour::Flow;

/// Union-find.
class Places {
 public:
  explicit Places(size_t count) {
    for (size_t i = 0; i < count; ++i) parents_.emplace_back(i);
  }
  RunId find(RunId place) {
    while (parents_[place] != place) place = parents_[place] = parents_[parents_[place]];
    return place;
  }
  /// Whether they were apart.
  bool join(RunId first, RunId second) {
    first = find(first);
    second = find(second);
    parents_[first] = second;
    return first != second;
  }

 private:
  IdVector<RunId, RunId> parents_;
};

}  // namespace

CountDeriver::CountDeriver(const Runs& runs, const IdVector<RunId, float>& costs)
    : edges_(runs.size()) {
  const RunId outside(runs.size());  // It is also where the last run falls.
  Places places(runs.size() + 1);
  places.join(kEntryRun, outside);
  std::vector<RunId> wanted;
  for (const RunId id : runs.ids()) {
    const Run& run = runs[id];
    if (run.isUnreachable) continue;
    const RunId next(id.index + 1);
    const RunId end = run.target ? run.target : run.flow == Flow::Next ? next : outside;
    edges_[id] = {id, end};
    if (run.fallsThrough) places.join(next, end);
    if (run.isIndirectTarget) places.join(id, outside);
    if (run.instructions == 0 && id != kEntryRun) {
      places.join(id, end);
    } else {
      wanted.push_back(id);
    }
  }
  for (const RunId id : wanted) {
    edges_[id] = {places.find(edges_[id].from), places.find(edges_[id].to)};
  }

  const RunId root = places.find(outside);
  std::sort(wanted.begin(), wanted.end(),
            [&](RunId a, RunId b) { return costs[a] != costs[b] ? costs[a] > costs[b] : a < b; });
  std::vector<RunId> tree;
  for (const RunId id : wanted) {
    (places.join(edges_[id].from, edges_[id].to) ? tree : counted_).push_back(id);
  }
  orderSteps(tree, root);
}

/// Plucks the tree's leaves, one by one.
void CountDeriver::orderSteps(std::span<const RunId> tree, RunId outside) {
  struct Unknowns {
    uint32_t count = 0;
    uint32_t mixed = 0;  ///< The exclusive or of their numbers, which for one is its number.
  };
  IdVector<RunId, Unknowns> unknowns(edges_.size() + 1);
  for (const RunId run : tree) {
    for (const RunId place : {edges_[run].from, edges_[run].to}) {
      ++unknowns[place].count;
      unknowns[place].mixed ^= run.index;
    }
  }
  for (RunId place : unknowns.ids()) {
    while (place != outside && unknowns[place].count == 1) {
      const RunId run(unknowns[place].mixed);
      steps_.push_back({run, place});
      unknowns[place].count = 0;
      place = edges_[run].from == place ? edges_[run].to : edges_[run].from;
      --unknowns[place].count;
      unknowns[place].mixed ^= run.index;
    }
  }
}

std::vector<uint64_t> CountDeriver::derive(std::span<const uint64_t> counts) const {
  std::vector<uint64_t> all(edges_.size());
  IdVector<RunId, int64_t> surplus(edges_.size() + 1);
  const auto settle = [&](RunId run, int64_t count) {
    surplus[edges_[run].from] -= count;
    surplus[edges_[run].to] += count;
    // A thread that is stopped between two calls has entered a place that it has not left.
    all[run.index] = std::max<int64_t>(count, 0);
  };
  for (size_t i = 0; i < counted_.size(); ++i) settle(counted_[i], static_cast<int64_t>(counts[i]));
  for (const auto& [run, place] : steps_) {
    settle(run, edges_[run].from == place ? surplus[place] : -surplus[place]);
  }
  return all;
}

}  // namespace tenon
