#include "tenon/targets/emit/dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tenon/targets/emit/assembly_text.h"

namespace tenon {
namespace {

constexpr std::array<std::string_view, generic::kFirstTargetOpcode> kGenericNames{
    "move",        "materialize", "load",        "store", "jump",   "exchange",
    "entry",       "tie",         "clobber",     "asm",   "invoke", "landing-pad",
    "unreachable", "enter-frame", "leave-frame", "label", "unwind", "erased"};
constexpr std::array<std::string_view, 9> kRoleMarks{
    "", "", "tied ", "base ", "index ", "fixed ", "def ", "early ", "fixed-def "};

void dumpInstruction(const MachineFunction& function, const MachineInstruction& instruction,
                     const Target& target, AssemblyText& out) {
  const auto& names = target.registers.names;
  out.write(isGeneric(instruction.opcode) ? kGenericNames[instruction.opcode]
                                          : target.nameOf(instruction.opcode));
  if (instruction.width != 0) out.format(".{}", instruction.width);
  std::string_view separator = " ";
  const auto next = [&] { out.write(std::exchange(separator, ", ")); };
  for (const Operand& operand : function.operands(instruction)) {
    next();
    out.write(kRoleMarks[static_cast<size_t>(operand.role)]);
    if (operand.value) out.format("v{}{}", operand.value.index, operand.reg ? ":" : "");
    if (operand.reg) out.write(names[operand.reg.index]);
  }
  for (const Register reg : instruction.registers) {
    if (!reg || instruction.operandCount != 0) continue;
    next();
    out.write(names[reg.index]);
  }
  if (instruction.symbolic || instruction.offset != 0) next();
  if (instruction.symbolic.isSlot()) {
    out.write(nameOf(instruction.symbolic.slot()));
  } else if (instruction.symbolic) {
    out.name(instruction.symbolic);
  }
  if (instruction.offset != 0) out.format("{:+}", instruction.offset);
  if (instruction.immediate != 0) {
    next();
    out.format("#{}", instruction.immediate);
  }
  const auto condition = isGeneric(instruction.opcode) ? "" : target.conditionNameOf(instruction);
  if (!condition.empty()) return out.format(" if {}", condition);
  if (instruction.modifier != 0) out.format(" /{}", instruction.modifier);
}

void dumpPieces(std::string_view kind, std::span<const Piece> pieces, const RegisterFile& registers,
                AssemblyText& out) {
  for (const Piece& piece : pieces) {
    const bool isHidden = piece.parameter == Piece::kHidden;
    out.format("  {} {}", kind, isHidden ? "(hidden address)" : std::to_string(piece.parameter));
    if (piece.offset != 0) out.format(" from byte {}", piece.offset);
    if (piece.reg) {
      out.format(": {}{}\n", piece.place == Piece::Place::UpperHalf ? "upper half of " : "",
                 registers.names[piece.reg.index]);
    } else if (piece.place == Piece::Place::FloatStack) {
      out.write(": x87 stack\n");
    } else {
      out.format(": stack, CFA+{}\n", piece.stackOffset);
    }
  }
}

}  // namespace

std::string nameOf(SlotId slot) {
  constexpr std::array kAreas{"incoming", "outgoing", "alloca"};
  return slot <= kDynamicSlot ? kAreas[slot.index] : fmt::format("slot{}", slot.index);
}

std::string dumpMachineInstruction(const MachineFunction& function,
                                   const MachineInstruction& instruction, const Target& target) {
  std::string text;
  AssemblyText out(*function.source->module, 0, text);
  dumpInstruction(function, instruction, target, out);
  return text;
}

std::string dumpMachineFunction(const MachineFunction& function, const Target& target) {
  std::string text;
  AssemblyText out(*function.source->module, 0, text);
  out.name(function.source->symbol);
  out.write(":\n");
  for (const BlockId block : function.blocks.ids()) {
    out.format("b{}:  ; frequency {:.3g}\n", block.index, function.blocks[block].frequency);
    for (const PhiInput& input : function.phiInputs(block)) {
      out.format("  phi v{} = v{} from b{}\n", input.to.index, input.from.index,
                 input.predecessor.index);
    }
    for (const MachineInstruction& instruction : function.code(block)) {
      out.write("  ");
      dumpInstruction(function, instruction, target, out);
      if (instruction.cause != Cause::Program) out.format("  ; {}", nameOf(instruction.cause));
      out.write("\n");
    }
    for (const MachineEdge& edge : function.edges(block)) {
      out.format("    -> b{} ({:.0f}%)\n", edge.target.index, edge.probability * 100);
    }
  }
  return text + "\n";
}

std::string dumpFrame(const MachineFunction& function, const Frame& frame,
                      const Convention& convention) {
  const RegisterFile& registers = *function.registerFile;
  std::string text;
  AssemblyText out(*function.source->module, 0, text);
  out.name(function.source->symbol);
  out.format(": {}, {} bytes, {}\n", convention.name, frame.size(),
             function.makesCalls ? "makes calls" : "leaf");
  Placement placement;
  place(function.source->signature(), convention, *function.source->module, placement);
  dumpPieces("argument", placement.arguments, registers, out);
  dumpPieces("result", placement.results, registers, out);

  if (const Register link = registers.linkRegister) {
    out.format("  return address: {}{}\n", registers.names[link.index],
               frame.savedRegisters().contains(link) ? ", saved" : "");
  } else {
    out.format("  return address: stack, CFA-{}\n", frame.entrySize());
  }
  if (function.usesFramePointer)
    out.format("  frame pointer: {}\n", registers.names[registers.framePointer.index]);
  for (const Register reg : frame.savedRegisters())
    out.format("  saves {}\n", registers.names[reg.index]);

  std::vector<SlotId> slots;
  for (const SlotId slot : function.slots.ids()) {
    if (slot > kDynamicSlot && frame.offsetOf(slot) != 0) slots.push_back(slot);
  }
  std::stable_sort(slots.begin(), slots.end(),
                   [&](SlotId a, SlotId b) { return frame.offsetOf(a) > frame.offsetOf(b); });
  for (const SlotId id : slots) {
    constexpr std::array kKinds{"local", "stack guard", "spill slot", "separate save", "keepsake"};
    const Slot& slot = function.slots[id];
    out.format("  CFA{:+}: {}, {} bytes ({})\n", frame.offsetOf(id),
               kKinds[static_cast<size_t>(slot.kind)], slot.bytes, nameOf(id));
  }
  if (const uint64_t bytes = function.slots[kOutgoingSlot].bytes)
    out.format("  outgoing arguments: {} bytes\n", bytes);
  return text + "\n";
}

}  // namespace tenon
