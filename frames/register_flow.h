// Dataflow over sets of physical registers, for code that has been allocated.
#pragma once

#include <algorithm>
#include <ranges>

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/machine/function.h"

namespace tenon {

using SetsByBlock = IdVector<BlockId, RegisterSet>;

/// A flow graph with its edges in flat lists, as shrink-wrapping sweeps them a dozen times.
class SweptGraph : public FlowGraph {
 public:
  struct Arc {
    BlockId from;
    BlockId to;
  };

  explicit SweptGraph(const MachineFunction& function);

  /// The edges that lead to a higher rank, in the order of their targets; and all others.
  std::span<const Arc> advancing() const { return advancing_; }
  std::span<const Arc> retreating() const { return retreating_; }
  /// How many advancing edges lead to ranks up to that of `block`.
  uint32_t arcsThrough(BlockId block) const { return arcsThrough_[block]; }
  /// The blocks that end in a return or a tail call.
  std::span<const BlockId> exits() const { return exits_; }

 private:
  Vector<Arc> advancing_;
  Vector<Arc> retreating_;
  IdVector<BlockId, uint32_t> arcsThrough_;
  Vector<BlockId> exits_;
};

enum class Direction : uint8_t { Forward, Backward };

/// Lets each register of each block's set spread along edges, into every block for which
/// `barrierOf` does not list it.
template <Direction Way>
void spread(const SweptGraph& graph, SetsByBlock& sets, auto barrierOf) {
  constexpr bool kIsForward = Way == Direction::Forward;
  const auto arcs = graph.advancing();
  // One sweep settles the advancing edges. The next covers only what a retreating one has changed.
  for (auto stale = arcs;;) {
    if constexpr (kIsForward) {
      for (const auto& [from, to] : stale) sets[to] |= sets[from] - barrierOf(to);
    } else {
      for (const auto& [from, to] : std::views::reverse(stale))
        sets[from] |= sets[to] - barrierOf(from);
    }
    size_t count = 0;
    bool hasChanged = false;
    for (const SweptGraph::Arc arc : graph.retreating()) {
      const BlockId next = kIsForward ? arc.to : arc.from;
      const RegisterSet fresh = sets[kIsForward ? arc.from : arc.to] - sets[next] - barrierOf(next);
      if (fresh.empty()) continue;
      sets[next] |= fresh;
      hasChanged = true;
      const size_t before = graph.arcsThrough(next);
      count = std::max(count, kIsForward ? arcs.size() - before : before);
    }
    if (!hasChanged) return;
    stale = kIsForward ? arcs.last(count) : arcs.first(count);
  }
}

inline RegisterSet liveBefore(const MachineFunction& function,
                              const MachineInstruction& instruction, RegisterSet liveAfter) {
  return (liveAfter - function.registersWritten(instruction)) | function.registersRead(instruction);
}

/// At the start of each block.
SetsByBlock findLiveRegisters(const MachineFunction& function, const SweptGraph& graph);

/// A slot for each register that is to wait in the frame, whatever value it holds.
class RegisterSlots {
 public:
  explicit RegisterSlots(MachineFunction& function) : function_(function) {
    for (const Virtual& value : function.virtuals)
      bytes_[value.registerClass] = std::max<unsigned>(bytes_[value.registerClass], value.bytes);
  }

  MachineInstruction access(MachineOpcode opcode, Register reg, Cause cause) {
    const unsigned bytes = bytes_[reg.registerClass()];
    SlotId& slot = slots_[reg.index];
    if (!slot) slot = function_.slots.add({Slot::Kind::Spill, bytes, bytes});
    return slotAccess(opcode, reg, slot, bytes, cause);
  }

 private:
  MachineFunction& function_;
  /// Of the function's widest value in each class.
  PerClass<unsigned> bytes_{function_.registerFile->wordBytes, function_.registerFile->wordBytes};
  std::array<SlotId, kRegisterCount> slots_;
};

/// Copies the block to the end of the array, with `added` before instruction number `position`.
void insertAt(MachineFunction& function, BlockId block, uint32_t position,
              std::span<const MachineInstruction> added);

}  // namespace tenon
