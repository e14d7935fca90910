#include "tenon/targets/debug/points.h"

#include "tenon/ir/debug/bindings.h"

namespace tenon {

Points::Points(MachineFunction& machine, Function& function)
    : machine_(machine), firstSource_(function.instructions.size()) {
  for (const BlockId block : machine.blocks.ids()) {
    firsts_.add(PointId(size()));
    blocks_.resize(size() + machine.code(block).size(), block);
  }
  turns_.resize(size());
  function.instructions.resize(firstSource_ + size());
  for (const BlockId block : machine.blocks.ids()) addSources(machine.code(block), block, function);
  continued_.resize(machine.blocks.size());
  for (const BlockId block : machine.blocks.ids()) continueLine(block, function);
}

// Otherwise what precedes a block's first statement would be on the line that is laid out before
// it.
void Points::continueLine(BlockId block, Function& function) {
  if (machine_.code(block).empty()) return;
  Location line = function.locationOf(machine_.code(block).back().source);
  line.isDisplaced = true;
  const Value turn = turnOf(PointId(firstOf(block).index + machine_.code(block).size() - 1));
  const bool endsInTurn = turn && function[turn].has(trait::kTerminator);
  for (const MachineEdge& edge : machine_.edges(block)) {
    Continued& next = continued_[edge.target];
    bool isExact = endsInTurn && next == Continued::No;
    if (const BlockId origin = machine_.blocks[edge.target].origin; origin && isExact)
      forEachBindingIn(function, origin, [&](BindingId) { isExact = false; });
    next = isExact ? Continued::Exactly : Continued::Roughly;
    for (const MachineInstruction& each : machine_.code(edge.target)) {
      if (!line.file || turnOf(PointId(each.source.index - firstSource_))) break;
      Location shared = line;
      if (const Location other = function.locationOf(each.source); other.file)
        shared.scope = other.scope == line.scope ? line.scope : kRootScope;
      function.setLocation(each.source, shared);
    }
  }
}

bool Points::startsStatement(const MachineInstruction& instruction, BlockId block,
                             const Function& function) const {
  const Value original = instruction.source;
  const auto operands = machine_.operands(instruction);
  const bool makesConstant = !operands.empty() && isDefinition(operands[0].role) &&
                             operands[0].value && machine_.virtuals[operands[0].value].isConstant;
  if (!original || makesConstant || function[original].block != machine_.blocks[block].origin)
    return false;
  // A jump may have taken the place of others, and gone past their bindings.
  return function.module->keepsVariablesInMemory ||
         (!function.locationOf(original).isDisplaced && !instruction.is(generic::kJump));
}

void Points::addSources(std::span<MachineInstruction> code, BlockId block, Function& function) {
  Value* const turns = &turns_[firsts_[block]];
  Value turn;
  for (size_t i = code.size(); i-- > 0;) {
    // The next statement may read what a displaced store writes.
    const Value source = code[i].source;
    if (source && function[source].is(Opcode::Store) && function.locationOf(source).isDisplaced)
      turn = {};
    if (startsStatement(code[i], block, function)) turn = source;
    turns[i] = turn;
  }
  for (size_t i = 0; i < code.size(); ++i) {
    // A debugger that leaves a callee stops just after the call.
    if (i != 0 &&
        (!turns[i] || (code[i - 1].has(machine_trait::kCall) && turns[i] != code[i].source)))
      turns[i] = turns[i - 1];
    const Value original =
        std::exchange(code[i].source, Value(firstSource_ + firsts_[block].index + i));
    function[code[i].source] = {Opcode::Alias, 0, function.typeOf(original), {original}};
    const bool isPrologue = code[i].is(generic::kEnterFrame) && block == kEntryBlock;
    function.setLocation(code[i].source, isPrologue ? function.sourceLocation
                                         : turns[i] ? function.locationOf(turns[i])
                                                    : Location());
  }
}

}  // namespace tenon
