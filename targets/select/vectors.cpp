// What the selection of vectors shares between targets.
#include "tenon/ir/vectors.h"

#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/system.h"
#include "tenon/targets/select/picks.h"
#include "tenon/targets/select/selector.h"

namespace tenon {

void Selector::selectOnVectors(Value value) {
  const size_t virtuals = machine_.virtuals.size();
  const VirtualId result = selectVector(value);
  if (!result || !isDemanded(value)) return;
  // A temporary that the last instruction writes can be the value's own register.
  const VirtualId own = def(value);
  const MachineInstruction* last =
      machine_.instructions.empty() ? nullptr : &machine_.instructions.back();
  if (result.index >= virtuals && last != nullptr && last->source == value &&
      last->operandCount != 0) {
    Operand& written = machine_.operandPool[last->firstOperand];
    if (written.value == result && isDefinition(written.role)) {
      written.value = own;
      return;
    }
  }
  emit(generic::kTie, 0, {own, result});
}

bool Selector::keepsRegister(const Instruction& instruction) const {
  const Type from = at(instruction.operands[0]).type, to = instruction.type;
  if (!(from.isVector() | to.isVector()) || !from.isFloatOrVector() || !to.isFloatOrVector() ||
      floatRegisterBytes(from) != floatRegisterBytes(to))
    return false;
  if (instruction.is(Opcode::Bitcast)) return true;
  Pick next = 0;
  return std::ranges::all_of(function_.picksOf(instruction), [&](Pick pick) {
    return (pick == next++ && pick < static_cast<Pick>(from.lanes())) || pick == kAnyLane;
  });
}

bool Selector::isAbsorbableNot(Value vector) const {
  return at(vector).is(Opcode::Xor) && isAbsorbable(vector) &&
         isAllOnes(function_, at(vector).operands[1]);
}

bool Selector::isUpperHalf(Value vector) const {
  const Instruction& shuffle = at(vector);
  return shuffle.is(Opcode::Shuffle) && at(shuffle.operands[0]).type.bytes() == 16 &&
         Picks::bytesOf(function_, shuffle, 16).are([](int place) { return place + 8; });
}

Literal Selector::contentsOf(Value constant) const {
  const Type type = at(constant).type;
  Literal contents{.bytes = static_cast<uint8_t>(floatRegisterBytes(type))};
  std::ranges::copy(function_.words(constant), contents.words.begin());
  if (type.bits() <= 64)
    contents.words[0] = contents.words[1] = repeated(contents.words[0], type.bits());
  return contents;
}

VirtualId Selector::constant(const Literal& contents) {
  const VirtualId id = constant(Type::vector(kI8, contents.bytes), 0);
  const auto words = std::span(contents.words).first(contents.bytes / 8);
  const auto isAll = [&](uint64_t word) {
    return std::ranges::count(words, word) == std::ssize(words);
  };
  if (isAll(UINT64_MAX)) {
    machine_.virtuals[id].bits = -1;
  } else if (!isAll(0)) {
    machine_.virtuals[id].symbolic = machine_.literal(contents);
  }
  return id;
}

Error Selector::refuseIntrinsic(std::string_view why) const {
  const System& system = *input_.target.dialect.system;
  std::string_view names = system.intrinsics[at(current_).immediate].names.text;
  return function_.error(
      fmt::format("'llvm.{}{}' {}", system.intrinsicPrefix, takeUntil(names, ' '), why));
}

}  // namespace tenon
