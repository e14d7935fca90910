#include "tenon/frames/check_frame.h"

#include <fmt/core.h>

namespace tenon {
namespace {

/// The rule that `instruction` breaks, or null. Updates `isInside`.
const char* faultOf(const MachineFunction& function, const Frame& frame,
                    const MachineInstruction& instruction, bool& isInside) {
  if (instruction.opcode == generic::kEnterFrame || instruction.opcode == generic::kLeaveFrame) {
    const bool wasInside = isInside;
    isInside = instruction.opcode == generic::kEnterFrame;
    return wasInside == isInside ? "the frame is built or left twice" : nullptr;
  }
  const RegisterSet saved = isInside ? frame.savedRegisters() : RegisterSet();
  if (!((function.registersWritten(instruction) & frame.mustRestore()) - saved).empty()) {
    return "a preserved register is written but not saved";
  }
  if (isInside) return instruction.has(machine_trait::kExit) ? "an exit keeps the frame" : nullptr;
  if (!(function.registersTouched(instruction) & frame.savedRegisters()).empty()) {
    return "a saved register carries a value outside the frame";
  }
  if (instruction.has(machine_trait::kCall)) return "a call is made without a frame";
  const Reference reference = instruction.reference;
  const bool usesSlot = reference.is(Reference::Kind::Slot) && reference.slot() != kIncomingSlot;
  return usesSlot ? "a slot is used without a frame" : nullptr;
}

}  // namespace

void checkFrame(const MachineFunction& function, const Frame& frame) {
  for (const BlockId block : function.blocks.ids()) {
    const auto fail = [&](const char* fault) {
      throw function.source->error(
          fmt::format("frame check failed in block {}: {}", block.index, fault));
    };
    bool isInside = function.blocks[block].isInsideFrame;
    if (block == kEntryBlock && isInside) fail("the entry assumes a frame");
    for (const MachineInstruction& instruction : function.code(block)) {
      if (const char* fault = faultOf(function, frame, instruction, isInside)) fail(fault);
    }
    for (const MachineEdge& edge : function.edges(block)) {
      if (function.blocks[edge.target].isInsideFrame != isInside)
        fail("an edge loses track of the frame");
    }
  }
}

}  // namespace tenon
