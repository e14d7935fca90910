#include "tenon/frames/live_references.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "tenon/ir/analysis/flow_graph.h"

namespace tenon {
namespace {

/// Walks blocks backwards, until what is live at their starts stops growing.
class ReferenceTracker {
 public:
  ReferenceTracker(const MachineFunction& function, const Frame& frame)
      : function_(function), frame_(frame), graph_(function), atStart_(function.blocks.size()) {}

  void settle() {
    IdVector<BlockId, Flag> isStale(function_.blocks.size(), true);
    for (bool isAnyStale = true; std::exchange(isAnyStale, false);) {
      for (size_t rank = graph_.order().size(); rank-- > 0;) {
        const BlockId block = graph_.order()[rank];
        if (!std::exchange(isStale[block], false)) continue;
        walk(block, [] {});
        if (live_ == atStart_[block]) continue;
        atStart_[block] = live_;
        for (const BlockId from : graph_.predecessors(block)) {
          isStale[from] = true;
          isAnyStale |= graph_.rank(from) >= rank;
        }
      }
    }
  }

  void appendSafepoints(BlockId block, std::vector<LiveReferences>& all) {
    const size_t first = all.size();
    walk(block, [&] { all.push_back(live_); });
    std::reverse(all.begin() + first, all.end());
  }

 private:
  void walk(BlockId block, auto atSafepoint) {
    live_ = {};
    for (const BlockId next : graph_.successors(block)) {
      live_.registers |= atStart_[next].registers;
      std::vector<int32_t> both;
      std::ranges::set_union(live_.slots, atStart_[next].slots, std::back_inserter(both));
      live_.slots = std::move(both);
    }
    const auto code = function_.code(block);
    for (size_t i = code.size(); i-- > 0;) {
      if (followCopy(code[i])) continue;
      forgetResults(code[i]);
      if (isSafepoint(function_, code[i])) atSafepoint();
      noteUses(code[i]);
    }
  }

  /// False if `instruction` is not one of the allocator's copies, nor the load of an argument.
  bool followCopy(const MachineInstruction& instruction) {
    const Register first = instruction.registers[0];
    const bool isAdded = instruction.operands.count == 0;
    if (instruction.opcode == generic::kMove && isAdded) {
      if (takeRegister(first)) live_.registers.add(instruction.registers[1]);
    } else if (instruction.opcode == generic::kLoadSlot &&
               (isAdded || instruction.reference == kIncomingSlot)) {
      if (takeRegister(first)) addSlot(instruction);
    } else if (instruction.opcode == generic::kStoreSlot && isAdded) {
      if (takeSlot(instruction)) live_.registers.add(first);
    } else {
      return false;
    }
    return true;
  }

  void forgetResults(const MachineInstruction& instruction) {
    live_.registers = live_.registers - function_.registersWritten(instruction);
    for (const Operand& operand : function_.operands(instruction)) {
      if (isDefinition(operand.role) && operand.value && !operand.reg) takeSlot(instruction);
    }
  }

  void noteUses(const MachineInstruction& instruction) {
    for (const Operand& operand : function_.operands(instruction)) {
      if (isDefinition(operand.role) || !operand.value) continue;
      if (!function_.virtuals[operand.value].isReference) continue;
      operand.reg ? live_.registers.add(operand.reg) : addSlot(instruction);
    }
  }

  /// These two say whether the place was live.
  bool takeRegister(Register reg) {
    const bool wasLive = live_.registers.contains(reg);
    live_.registers.remove(reg);
    return wasLive;
  }
  bool takeSlot(const Operation& access) { return std::erase(live_.slots, offsetOf(access)) != 0; }

  void addSlot(const Operation& access) {
    const int32_t offset = offsetOf(access);
    const auto place = std::ranges::lower_bound(live_.slots, offset);
    if (place == live_.slots.end() || *place != offset) live_.slots.insert(place, offset);
  }

  int32_t offsetOf(const Operation& access) const {
    return static_cast<int32_t>(frame_.offsetOf(access.reference.slot()) + access.offset);
  }

  const MachineFunction& function_;
  const Frame& frame_;
  const FlowGraph graph_;
  IdVector<BlockId, LiveReferences> atStart_;
  LiveReferences live_;
};

}  // namespace

std::vector<LiveReferences> findLiveReferences(const MachineFunction& function, const Frame& frame,
                                               std::span<const BlockId> order) {
  ReferenceTracker tracker(function, frame);
  tracker.settle();
  std::vector<LiveReferences> all;
  for (const BlockId block : order) tracker.appendSafepoints(block, all);
  return all;
}

}  // namespace tenon
