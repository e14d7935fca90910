#include "tenon/regalloc/crowding.h"

#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

/// A web is sparse if it has more positions than this for each use.
constexpr uint64_t kPositionsForEachUse = 512;
/// How many sparse webs, at an average position, make a crowd; and how many of those compete.
constexpr uint64_t kCrowd = 64;
constexpr uint64_t kContenders = 32;

struct SparseWeb {
  VirtualId web;
  Position length;
  float weight;
};

}  // namespace

Vector<VirtualId> findCrowdedWebs(const Webs& webs, const Positions& positions) {
  if (positions.end() <= 2 * kPositionsForEachUse) return {};
  Vector<SparseWeb> sparse;
  uint64_t total = 0;
  for (const VirtualId web : webs.byStart) {
    Position length = 0;
    for (const Range& range : webs.rangesOf(web)) length += range.end - range.start;
    if (length <= kPositionsForEachUse * (webs.usesOf(web).size() + 1)) continue;
    float cost = 0;
    for (const Use& use : webs.usesOf(web)) cost += use.frequency;
    sparse.push_back({web, length, cost / static_cast<float>(length)});
    total += length;
  }
  if (total <= kCrowd * positions.end()) return {};

  sortBy(sparse, [](const SparseWeb& each) { return greatestFirst(each.weight); });
  Vector<VirtualId> crowded;
  total = 0;
  for (const SparseWeb& each : sparse) {
    total += each.length;
    crowded.pushIf(total > kContenders * positions.end(), each.web);
  }
  return crowded;
}

}  // namespace tenon
