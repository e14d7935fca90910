#include "tenon/frames/live_references.h"

#include <algorithm>

#include "tenon/ir/machine/value_flow.h"

namespace tenon {

std::vector<LiveReferences> findLiveReferences(const MachineFunction& function, const Frame& frame,
                                               std::span<const BlockId> order) {
  const ValueFlow flow(function, ValueFlow::Subject::References);
  std::vector<LiveReferences> all;
  for (const BlockId block : order) {
    const size_t first = all.size();
    ValueFlow::Needs needs = flow.atEndOf(block);
    const auto code = function.code(block);
    for (size_t i = code.size(); i-- > 0;) {
      const ValueFlow::Step step = flow.stepBack(function, code[i], needs);
      if (!isSafepoint(function, code[i])) continue;
      LiveReferences& live = all.emplace_back();
      for (const ValueFlow::Need& need : needs) {
        // What the call is the last to read is the callee's business.
        if (std::ranges::count(step.raised, need.place, &ValueFlow::Need::place) != 0) continue;
        if (!isSlot(need.place)) {
          live.registers.add({static_cast<uint8_t>(need.place.index)});
        } else {
          live.slots.push_back(
              static_cast<int32_t>(frame.offsetOf(slotAt(need.place)) + need.offset));
        }
      }
      std::ranges::sort(live.slots);
    }
    std::reverse(all.begin() + first, all.end());
  }
  return all;
}

}  // namespace tenon
