// Dataflow over sets of physical registers, for code that has been allocated.
#pragma once

#include "tenon/ir/analysis/flow_graph.h"
#include "tenon/ir/machine/function.h"

namespace tenon {

using SetsByBlock = IdVector<BlockId, RegisterSet>;

enum class Direction : uint8_t { Forward, Backward };

/// Lets each register of each block's set spread along edges, into every block for which
/// `barrierOf` does not list it.
template <Direction Way>
void spread(const FlowGraph& graph, SetsByBlock& sets, auto barrierOf) {
  constexpr bool kIsForward = Way == Direction::Forward;
  const auto order = graph.order();
  for (bool isStale = true; isStale;) {
    isStale = false;
    for (size_t i = 0; i < order.size(); ++i) {
      const size_t rank = kIsForward ? i : order.size() - 1 - i;
      const RegisterSet set = sets[order[rank]];
      if (set.empty()) continue;
      for (const BlockId next :
           kIsForward ? graph.successors(order[rank]) : graph.predecessors(order[rank])) {
        const RegisterSet fresh = set - sets[next] - barrierOf(next);
        if (fresh.empty()) continue;
        sets[next] |= fresh;
        isStale |= (graph.rank(next) < rank) == kIsForward;
      }
    }
  }
}

inline RegisterSet liveBefore(const MachineFunction& function,
                              const MachineInstruction& instruction, RegisterSet liveAfter) {
  return (liveAfter - function.registersWritten(instruction)) | function.registersRead(instruction);
}

/// At the start of each block.
inline SetsByBlock findLiveRegisters(const MachineFunction& function, const FlowGraph& graph) {
  SetsByBlock liveIn(function.blocks.size());
  SetsByBlock written(function.blocks.size());
  for (const BlockId block : graph.order()) {
    for (const MachineInstruction& instruction : function.code(block)) {
      liveIn[block] |= function.registersRead(instruction) - written[block];
      written[block] |= function.registersWritten(instruction);
    }
  }
  spread<Direction::Backward>(graph, liveIn, [&](BlockId block) { return written[block]; });
  return liveIn;
}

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
inline void insertAt(MachineFunction& function, BlockId block, uint32_t position,
                     std::span<const MachineInstruction> added) {
  if (added.empty()) return;
  const Slice old = function.blocks[block].code;
  auto& all = function.instructions;
  function.blocks[block].code = {static_cast<uint32_t>(all.size()),
                                 static_cast<uint32_t>(old.count + added.size())};
  for (uint32_t i = 0; i < old.count; ++i) {
    const MachineInstruction instruction = all[old.first + i];
    for (size_t n = 0; i == position && n < added.size(); ++n) {
      joinGroup(all.emplace_back(added[n]), instruction);
    }
    all.push_back(instruction);
  }
}

}  // namespace tenon
