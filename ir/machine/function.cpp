#include "tenon/ir/machine/function.h"

#include <algorithm>

namespace tenon {

BlockId MachineFunction::splitEdge(BlockId from, uint32_t edge,
                                   std::span<const MachineInstruction> body) {
  const MachineEdge old = edges(from)[edge];
  const MachineBlock& source = blocks[from];
  MachineBlock block{.code = appendTo(instructions, body),
                     .edges = appendTo(edgePool, std::array{MachineEdge{old.target, 1}}),
                     .frequency = source.frequency * old.probability,
                     .chance = std::min(source.chance, source.frequency * old.probability),
                     .edgeSource = source.edgeSource ? source.edgeSource : from,
                     .neverReturns = blocks[old.target].neverReturns};
  instructions.push_back({{.opcode = generic::kJump}});
  ++block.code.count;
  const BlockId id = blocks.add(block);
  edges(from)[edge].target = id;
  if (blocks[from].endsInIndirectJump) {
    for (Label& label : labels) {
      if (label.block == old.target) label.block = id;
    }
  }
  return id;
}

MachineInstruction MachineFunction::materialize(VirtualId constant, Register to) const {
  const Virtual& value = virtuals[constant];
  MachineInstruction instruction{{.opcode = generic::kMaterialize,
                                  .width = value.bytes,
                                  .registers = {to},
                                  .symbolic = value.symbolic}};
  if (value.isLoaded) {
    instruction.opcode = generic::kLoadSlot;
    instruction.cause = Cause::StackArgument;
  }
  if (value.symbolic) {
    instruction.offset = static_cast<int32_t>(value.bits);
  } else {
    instruction.immediate = value.bits;
  }
  return instruction;
}

LiteralId MachineFunction::literal(const Literal& contents) {
  // Looking back only so far keeps a function with thousands of constants linear.
  constexpr size_t kWindow = 64;
  const auto start = literals.end() - std::min(literals.size(), kWindow);
  const auto found = std::find(start, literals.end(), contents);
  return found == literals.end() ? literals.add(contents) : LiteralId(found - literals.begin());
}

}  // namespace tenon
