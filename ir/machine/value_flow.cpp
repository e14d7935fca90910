#include "tenon/ir/machine/value_flow.h"

#include <algorithm>
#include <map>
#include <set>

#include "tenon/ir/analysis/flow_graph.h"

namespace tenon {
namespace {

using Need = ValueFlow::Need;
using Needs = ValueFlow::Needs;

/// Gives whether it is new. Values that are needed in one place are equal, so one name will do.
bool addNeed(Needs& needs, Need need) {
  const auto keyOf = [](const Need& each) { return std::pair(each.place, each.offset); };
  const auto at = std::ranges::lower_bound(needs, keyOf(need), {}, keyOf);
  if (!need.place || (at != needs.end() && keyOf(*at) == keyOf(need))) return false;
  needs.insert(at, need);
  return true;
}

}  // namespace

ValueFlow::ValueFlow(const MachineFunction& function, Subject subject)
    : subject_(subject), atEnds_(function.blocks.size()) {
  const FlowGraph graph(function);
  // By the block, the phi and the predecessor.
  std::map<std::tuple<BlockId, VirtualId, BlockId>, VirtualId> inputs;
  std::set<uint32_t> pending;
  for (const BlockId block : graph.order()) {
    pending.insert(graph.rank(block));
    for (const PhiInput& input : function.phiInputs(block)) {
      inputs[{block, input.to, input.predecessor}] = input.from;
    }
  }
  // Several edges may share one block of saves, which then stands for the block after it.
  const auto isShared = [&](BlockId block) {
    return !function.blocks[block].origin && graph.predecessors(block).size() > 1 &&
           function.edges(block).size() == 1;
  };
  while (!pending.empty()) {
    const BlockId block = graph.order()[pending.extract(std::prev(pending.end())).value()];
    Needs needs = atEnds_[block];
    const auto code = function.code(block);
    for (auto each = code.rbegin(); each != code.rend(); ++each) stepBack(function, *each, needs);
    const BlockId join = isShared(block) ? function.edges(block)[0].target : block;
    for (const BlockId from : graph.predecessors(block)) {
      const BlockId split = function.blocks[from].edgeSource;
      for (Need need : needs) {
        const auto input = inputs.find({join, need.supplier, split ? split : from});
        if (input != inputs.end() && !isShared(from)) need.supplier = input->second;
        if (!isSlot(need.place)) need.value = need.supplier;
        if (addNeed(atEnds_[from], need)) pending.insert(graph.rank(from));
      }
    }
  }
}

ValueFlow::Step ValueFlow::stepBack(const MachineFunction& function,
                                    const MachineInstruction& instruction, Needs& needs) const {
  const bool isForCollector = subject_ == Subject::References;
  Step step;
  const auto meet = [&](Whereabouts place) {
    const auto at = std::ranges::find(needs, place, &Need::place);
    if (at == needs.end()) return Need();
    step.met.push_back(*at);
    needs.erase(at);
    return step.met.back();
  };
  const auto raise = [&](Need need) {
    if (need.value && addNeed(needs, need)) step.raised.push_back(need);
  };
  const Whereabouts slot =
      instruction.symbolic.isSlot() ? whereaboutsOf(instruction.symbolic.slot()) : Whereabouts();
  const auto operands = function.operands(instruction);
  const auto placeOf = [&](const Operand& operand) {
    return operand.reg ? whereaboutsOf(operand.reg) : slot;
  };
  for (const Operand& operand : operands) {
    if (isDefinition(operand.role)) meet(placeOf(operand));
  }
  for (const Register reg : function.clobbersOf(instruction)) meet(whereaboutsOf(reg));
  for (const Operand& operand : operands) {
    if (!operand.value) continue;
    if (!operand.reg) step.carried = operand.value;
    if (isDefinition(operand.role)) continue;
    if (!isForCollector || function.virtuals[operand.value].isReference)
      raise({placeOf(operand), operand.value});
  }

  const Whereabouts first = whereaboutsOf(instruction.registers[0]);
  if (instruction.is(generic::kExchange)) {
    const Whereabouts second = whereaboutsOf(instruction.registers[1]);
    const Need inFirst = meet(first), inSecond = meet(second);
    step.carried = inFirst.value;
    raise({second, inFirst.supplier});
    raise({first, inSecond.supplier});
    return step;
  }
  if (instruction.isAddedCopy()) {
    step.carried = meet(instruction.is(generic::kStoreSlot) ? slot : first).value;
  } else if (!isForCollector || !instruction.is(generic::kLoadSlot) ||
             instruction.symbolic != kIncomingSlot) {
    return step;
  }
  if (step.met.empty() || instruction.is(generic::kMaterialize)) return step;
  const VirtualId value = step.met.back().supplier;
  if (instruction.is(generic::kLoadSlot)) {
    raise({slot, value, value, isForCollector ? instruction.offset : 0});
  } else {
    raise(
        {instruction.is(generic::kMove) ? whereaboutsOf(instruction.registers[1]) : first, value});
  }
  return step;
}

}  // namespace tenon
