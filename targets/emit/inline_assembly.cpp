#include "tenon/targets/emit/inline_assembly.h"

#include <algorithm>
#include <utility>

#include "tenon/ir/assembly_dialect.h"
#include "tenon/ir/system.h"
#include "tenon/targets/emit/assembly_text.h"

namespace tenon {
namespace {

constexpr std::string_view kStartMark = " inline assembly from ";
constexpr std::string_view kEndMark = " end of inline assembly";

class AssemblyExpander {
 public:
  AssemblyExpander(AssemblyId id, const Frame& frame, bool isInsideFrame, const Target& target,
                   CodeList& out)
      : id_(id),
        function_(*out.function),
        assembly_(function_.assemblies[id]),
        statement_(*assembly_.source),
        frame_(frame),
        isInsideFrame_(isInsideFrame),
        target_(target),
        out_(out) {}

  void run() {
    const size_t start = out_.operations.size();
    forEachCarrier(&Binding::inputs,
                   [&](Register named, Register carrier) { move(named, carrier); });
    const size_t middle = out_.operations.size();
    if (statement_.exit) addStubs(registerAt(assembly_.bindings[*statement_.exit].results[0]));
    forEachCarrier(&Binding::results,
                   [&](Register named, Register carrier) { move(carrier, named); });
    for (size_t i = 0; i < assembly_.bindings.size(); ++i)
      settle(statement_.operands[i], assembly_.bindings[i]);
    if (statement_.pieces.empty()) return;

    const auto begin = out_.operations.begin();
    assembly_.before.assign(begin + start, begin + middle);
    assembly_.after.assign(begin + middle, out_.operations.end());
    out_.operations.resize(start);
    out_.add({.opcode = target_.assemblyRow, .traits = machine_trait::kFar, .symbolic = id_});
  }

 private:
  using Binding = MachineAssembly::Binding;

  Register registerAt(std::optional<uint32_t> index) const {
    return index ? function_.operandPool[*index].reg : Register();
  }

  void forEachCarrier(auto side, auto visit) const {
    for (const Binding& binding : assembly_.bindings) {
      for (size_t part = 0; part < binding.registers.size(); ++part) {
        if (binding.registers[part] && (binding.*side)[part])
          visit(binding.registers[part], registerAt((binding.*side)[part]));
      }
    }
  }

  uint8_t widthOf(Register reg) const {
    return reg.isFloat() ? target_.dialect.system->assembly->floatRegisterBytes
                         : target_.registers.wordBytes;
  }

  void move(Register to, Register from) {
    target_.expand({generic::kMove, widthOf(to), {to, from}}, out_);
  }

  void addStubs(Register exit) {
    const LabelId done = out_.newLabel();
    firstStub_ = LabelId(out_.labelCount);
    out_.labelCount += statement_.labelCount;
    for (uint32_t way = 0; way <= statement_.labelCount; ++way) {
      if (way != 0) out_.bind(LabelId(firstStub_.index + way - 1));
      target_.expand({.opcode = generic::kMaterialize,
                      .width = widthOf(exit),
                      .registers = {exit},
                      .immediate = way},
                     out_);
      if (way != statement_.labelCount)
        target_.expand({.opcode = generic::kJump, .symbolic = done}, out_);
    }
    out_.bind(done);
  }

  void settle(const AssemblyOperand& operand, Binding& binding) {
    using enum AssemblyOperand::Kind;
    for (size_t part = 0; part < operand.parts; ++part) {
      if (!binding.registers[part])
        binding.registers[part] =
            registerAt(operand.result ? binding.results[part] : binding.inputs[part]);
    }
    if (operand.kind == Label) binding.symbolic = LabelId(firstStub_.index + operand.number - 1);
    if (operand.kind == FloatStack) binding.number = operand.number;
    if (operand.kind == Condition) {
      target_.expand({.opcode = target_.conditionRow,
                      .width = 4,
                      .registers = {binding.registers[0]},
                      .modifier = static_cast<uint8_t>(operand.number)},
                     out_);
    }
    if (!binding.symbolic.isSlot()) return;
    // The text may move the stack pointer before it reaches for its operands.
    const SlotId slot = std::exchange(binding.symbolic, {}).slot();
    const FrameAddress address = isInsideFrame_ && function_.usesFramePointer
                                     ? frame_.addressByFramePointer(slot)
                                     : frame_.addressOf(slot, isInsideFrame_);
    binding.registers[0] = address.base;
    binding.number += address.offset;
  }

  const AssemblyId id_;
  MachineFunction& function_;
  MachineAssembly& assembly_;
  const InlineAssembly& statement_;
  const Frame& frame_;
  const bool isInsideFrame_;
  const Target& target_;
  CodeList& out_;
  LabelId firstStub_;
};

}  // namespace

void expandAssembly(AssemblyId id, const Frame& frame, bool isInsideFrame, const Target& target,
                    CodeList& out) {
  AssemblyExpander(id, frame, isInsideFrame, target, out).run();
}

uint32_t sizeBoundOf(const MachineAssembly& assembly) {
  // No instruction and no datum takes more for each character, nor any operand.
  constexpr uint32_t kBytesForACharacter = 4, kBytesForAnOperand = 32;
  constexpr uint32_t kLongestPadding = 4096;
  constexpr uint32_t kBeyondShortBranches = 1 << 20;
  constexpr std::array kRepeaters{".rep", ".irp",  ".fill", ".space", ".skip",   ".zero",
                                  ".org", ".nops", ".ds",   ".dcb",   ".incbin", ".include"};
  uint32_t bytes = kBytesForAnOperand * (assembly.before.size() + assembly.after.size());
  for (const InlineAssembly::Piece& piece : assembly.source->pieces) {
    const auto has = [&](const char* word) { return piece.text.contains(word); };
    if (std::ranges::any_of(kRepeaters, has)) return kBeyondShortBranches;
    bytes += kBytesForACharacter * piece.text.size() + kBytesForAnOperand;
    if (has("align")) bytes += kLongestPadding;
  }
  return std::min<uint32_t>(alignUp(bytes, 4), kBeyondShortBranches);
}

void printAssemblyText(AssemblyId id, const MachineFunction& function, AssemblyText& out) {
  const MachineAssembly& assembly = function.assemblies[id];
  const AssemblyDialect& dialect = *function.source->module->dialect.system->assembly;
  out.write("\t");
  for (const InlineAssembly::Piece& piece : assembly.source->pieces) {
    out.write(piece.text);
    if (piece.endsInUniqueNumber) out.uniqueNumber(id.index);
    if (!piece.operand) continue;
    const AssemblyOperand& operand = assembly.source->operands[*piece.operand];
    const MachineAssembly::Binding& binding = assembly.bindings[*piece.operand];
    const AssemblyPlace place{operand.kind, operand.bytes, binding.registers,
                              binding.symbolic ? out.nameOf(binding.symbolic) : "", binding.number};
    const std::optional<std::string> spelling = dialect.spell(place, piece.modifier);
    if (!spelling) throw function.source->internalError("an operand of assembly has no spelling");
    out.write(*spelling);
  }
  out.write("\n");
}

void printAssemblyStart(Location origin, const Target& target, AssemblyText& out) {
  out.format("{}{}{}:{}\n", target.format.commentPrefix, kStartMark, origin.file.index,
             origin.line);
}

void printAssemblyEnd(const Target& target, AssemblyText& out) {
  out.format("{}{}\n", target.format.commentPrefix, kEndMark);
}

Location findAssemblyOrigin(std::string_view text, uint32_t line) {
  Location origin;
  for (uint32_t number = 1; number < line && !text.empty(); ++number) {
    const std::string_view one = takeUntil(text, '\n');
    const std::string_view comment = one.substr(std::min(one.find(' '), one.size()));
    if (comment == kEndMark) origin = {};
    if (!comment.starts_with(kStartMark)) continue;
    std::string_view place = comment.substr(kStartMark.size());
    const auto file = numberAfter("", takeUntil(place, ':'), UINT32_MAX);
    if (file) origin = {FileId(*file), numberAfter("", place, UINT32_MAX).value_or(0), 1};
  }
  return origin;
}

}  // namespace tenon
