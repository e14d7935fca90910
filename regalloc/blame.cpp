#include "tenon/regalloc/blame.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/support/sort.h"

namespace tenon {
namespace {

/// A search that needs more blocks than this settles for whether the web crosses such a call at
/// all.
constexpr size_t kMostBlocksSearched = 12;

/// The last of `all` that starts at or before `position`, or null.
template <class T, class StartOf>
const T* lastStartingBy(std::span<const T> all, Position position, StartOf startOf) {
  const size_t count = countLeading(all, [&](const T& each) { return startOf(each) <= position; });
  return count == 0 ? nullptr : &all[count - 1];
}
const Range* lastStartingBy(std::span<const Range> all, Position position) {
  return lastStartingBy(all, position, [](Range range) { return range.start; });
}
const Segment* lastStartingBy(std::span<const Segment> all, Position position) {
  return lastStartingBy(all, position, [](const Segment& each) { return each.range.start; });
}

}  // namespace

Blame::Blame(const MachineFunction& function, const Predecessors& predecessors,
             const Positions& positions, const Webs& webs, const Homes& homes)
    : predecessors_(predecessors),
      positions_(positions),
      webs_(webs),
      homes_(homes),
      hottest_(homes.splitWebs().empty() ? 0 : webs.all.size()),
      clobberedAtCalls_(hottest_.size()),
      searchedBy_(hottest_.empty() ? 0 : function.blocks.size()) {
  uint32_t entry = 0;
  while (function.instructions[entry].opcode != generic::kEntry) ++entry;
  arrival_ = writePosition(entry);
}

bool Blame::isLoadForCall(VirtualId web, Position previous, float frequency) {
  const bool isForCall = homes_.crossesCall(web) && leftAtCall(web, previous);
  if (frequency > hottest_[web].frequency) hottest_[web] = {frequency, isForCall};
  return isForCall;
}

/// None if the web has had none so far.
Register Blame::lastRegister(VirtualId web, Position previous) const {
  if (const Segment* segment = lastStartingBy(homes_.segmentsOf(web), previous))
    return segment->reg;
  const auto uses = webs_.usesOf(web);
  return !uses.empty() && uses.front().role == Role::FixedDef ? uses.front().fixed : Register();
}

/// What is clobbered across the ranges of `web` that cross a call.
RegisterSet Blame::clobberedAtCalls(VirtualId web) {
  RegisterSet& known = clobberedAtCalls_[web];
  if (!known.empty()) return known;
  for (const Range& range : webs_.rangesOf(web)) {
    if (positions_.callsAcross(range) > 0) known |= positions_.clobberedAcross(range);
  }
  return known;
}

/// Only of a web that crosses a call.
bool Blame::leftAtCall(VirtualId web, Position previous) {
  const Register reg = lastRegister(web, previous);
  if (reg && !clobberedAtCalls(web).contains(reg)) return false;
  const auto isClobbered = [&](Range range) {
    return positions_.callsAcross(range) > 0 &&
           (!reg || positions_.clobberedAcross(range).contains(reg));
  };
  const auto ranges = webs_.rangesOf(web);
  const auto segments = homes_.segmentsOf(web);
  const Range* live = nullptr;
  std::array<Position, kMostBlocksSearched> pending;
  size_t count = 0;
  pending[count++] = previous;
  ++search_;
  for (size_t next = 0; next < count; ++next) {
    const Position last = pending[next];
    if (live == nullptr || !live->contains(last)) live = lastStartingBy(ranges, last);
    if (live == nullptr || live->end <= last) continue;
    const BlockId block = positions_.blockAt(last);
    const Position blockStart = positions_.rangeOf(block).start;
    const Segment* held = lastStartingBy(segments, last);
    const bool wasHeldHere = held != nullptr && held->range.end > blockStart;
    const Position start =
        std::max({blockStart, live->start, wasHeldHere ? held->range.end - 1 : 0});
    if (start <= last && isClobbered({start, last + 1})) return true;
    if (wasHeldHere || start != blockStart) continue;
    for (const BlockId source : predecessors_.of(block)) {
      const Position end = positions_.rangeOf(source).end - 1;
      if (std::exchange(searchedBy_[source], search_) == search_ || end == previous) continue;
      if (count == pending.size()) return true;
      pending[count++] = end;
    }
  }
  return false;
}

bool Blame::holdsArgument(VirtualId web, Position position) const {
  const auto ranges = webs_.rangesOf(web);
  return !ranges.empty() && ranges.front().start == arrival_ &&
         (!webs_.all[web].hasSeveralValues || positions_.blockAt(position) == kEntryBlock);
}

void Blame::settleStores(std::span<MachineInstruction> instructions,
                         std::span<const VirtualId> webs) const {
  if (webs.empty()) return;
  size_t next = 0;
  for (MachineInstruction& store : instructions) {
    if (!store.is(generic::kStoreSlot) || !store.isAddedCopy()) continue;
    if (const VirtualId web = webs[next++]; !web || !hottest_[web].isForCall) continue;
    store.cause = store.cause == Cause::ArgumentSpill ? Cause::ArgumentSave : Cause::CallerSave;
  }
}

}  // namespace tenon
