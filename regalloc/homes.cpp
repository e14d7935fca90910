#include "tenon/regalloc/homes.h"

#include <algorithm>
#include <bit>
#include <queue>

#include "tenon/ir/support/sort.h"

namespace tenon {

Homes::Homes(MachineFunction& function, const Positions& positions, const Webs& webs,
             const Allocation& allocation)
    : allocation_(allocation), homes_(webs.all.size()) {
  for (uint32_t i = 0; i < allocation.segments.size(); ++i) {
    Slice& segments = homes_[allocation.segments[i].web].segments;
    if (segments.count++ == 0) segments.first = i;
  }
  for (const VirtualId web : webs.byStart) {
    if (!allocation.wholeRegisters[web] && webs.webOf[web] == web) splitWebs_.push_back(web);
  }
  for (const VirtualId web : splitWebs_) {
    const auto ranges = webs.rangesOf(web);
    homes_[web].crossesCall = std::any_of(ranges.begin(), ranges.end(), [&](Range range) {
      return positions.callsAcross(range) > 0;
    });
  }
  sortBy(splitWebs_, [&](VirtualId web) { return webs.rangesOf(web).front().start; });
  assignSlots(function, webs);
}

void Homes::assignSlots(MachineFunction& function, const Webs& webs) {
  using Lease = std::pair<Position, SlotId>;
  // By the logarithm of the size; the lease that ends first is on top.
  std::array<std::priority_queue<Lease, Vector<Lease>, std::greater<>>, 6> leases;
  for (const VirtualId web : splitWebs_) {
    const Virtual& value = function.virtuals[web];
    if (value.isConstant) continue;
    const auto ranges = webs.rangesOf(web);
    auto& sameSize = leases[std::countr_zero(value.bytes)];
    SlotId& slot = homes_[web].slot;
    if (!sameSize.empty() && sameSize.top().first <= ranges.front().start &&
        function.policy.sharesSlots) {
      slot = sameSize.top().second;
      sameSize.pop();
    } else {
      slot = function.slots.add({Slot::Kind::Spill, value.bytes, value.bytes});
    }
    sameSize.emplace(ranges.back().end, slot);
  }
}

const Segment* Homes::segmentAt(VirtualId web, Position position) const {
  const auto segments = segmentsOf(web);
  const size_t next =
      countLeading(segments, [&](const Segment& segment) { return segment.range.end <= position; });
  return next != segments.size() && segments[next].range.start <= position ? &segments[next]
                                                                           : nullptr;
}

}  // namespace tenon
