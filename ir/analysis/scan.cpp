#include "tenon/ir/analysis/scan.h"

namespace tenon {

Vector<Value> instructionsWith(const Function& function, const OpcodeSet& opcodes) {
  const bool readsNotes = opcodes.isAlwaysNoted();
  const auto noted =
      std::span(function.notes.notable).first(readsNotes ? function.notes.notable.size() : 0);
  const uint32_t first = readsNotes ? function.notes.covered : 0;
  const auto end = static_cast<uint32_t>(function.instructions.size());
  Vector<Value> found;
  found.resizeUnset(noted.size() + end - first);
  Value* next = found.begin();
  const auto look = [&](Value value, Opcode opcode) {
    *next = value;
    next += opcodes.contains(opcode);
  };
  const Instruction* const code = function.instructions.begin();
  for (const Value value : noted) look(value, code[value.index].opcode);
  for (size_t index = first; index < end; ++index) look(Value(index), code[index].opcode);
  found.resizeUnset(next - found.begin());
  eraseIf(found, [&](Value value) { return !function[value].block; });
  return found;
}

}  // namespace tenon
