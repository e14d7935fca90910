#include "tenon/ir/machine/value_flow.h"

#include <algorithm>

#include "tenon/ir/analysis/flow_graph.h"

namespace tenon {
namespace {

using Need = ValueFlow::Need;
using Needs = ValueFlow::Needs;

uint64_t keyOf(const Need& need) {
  return uint64_t{need.place.index} << 32 | uint32_t(need.offset);
}

/// Gives whether it is new. Values that are needed in one place are equal, so one name will do.
bool addNeed(Needs& needs, Need need) {
  const auto at = std::ranges::lower_bound(needs, keyOf(need), {}, keyOf);
  if (!need.place || (at != needs.end() && keyOf(*at) == keyOf(need))) return false;
  needs.insert(at, need);
  return true;
}

/// Gives whether any of `more` is new.
bool addNeeds(Needs& needs, const Needs& more) {
  if (std::ranges::includes(needs, more, {}, keyOf, keyOf)) return false;
  Needs all(needs.size() + more.size());
  all.resize(std::ranges::set_union(needs, more, all.begin(), {}, keyOf, keyOf).out - all.begin());
  needs = std::move(all);
  return true;
}

}  // namespace

ValueFlow::ValueFlow(const MachineFunction& function, Subject subject)
    : subject_(subject), atStarts_(function.blocks.size()), atEnds_(function.blocks.size()) {
  const FlowGraph graph(function);
  IdVector<BlockId, Vector<PhiInput>> inputs(function.blocks.size());
  for (const BlockId block : graph.order()) {
    appendTo(inputs[block], function.phiInputs(block));
    std::ranges::sort(inputs[block], {},
                      [](const PhiInput& each) { return std::pair(each.predecessor, each.to); });
  }
  // Several edges may share one block of saves, which then stands for the block after it.
  const auto isShared = [&](BlockId block) {
    return !function.blocks[block].origin && graph.predecessors(block).size() > 1 &&
           function.edges(block).size() == 1;
  };
  IdVector<BlockId, Flag> isPending(function.blocks.size(), true);
  Needs passed;
  for (size_t next = graph.order().size(); next-- > 0;) {
    const BlockId block = graph.order()[next];
    if (!std::exchange(isPending[block], false)) continue;
    Needs& needs = atStarts_[block] = atEnds_[block];
    const auto code = function.code(block);
    for (auto each = code.rbegin(); each != code.rend(); ++each)
      stepBack(function, *each, needs, nullptr);
    const BlockId join = isShared(block) ? function.edges(block)[0].target : block;
    for (const BlockId from : graph.predecessors(block)) {
      const BlockId split = function.blocks[from].edgeSource;
      const auto onEdge =
          std::ranges::equal_range(inputs[join], split ? split : from, {}, &PhiInput::predecessor);
      passed = needs;
      for (Need& need : passed) {
        const auto input = std::ranges::lower_bound(onEdge, need.supplier, {}, &PhiInput::to);
        if (input != onEdge.end() && input->to == need.supplier && !isShared(from))
          need.supplier = input->from;
        if (!isSlot(need.place)) need.value = need.supplier;
      }
      if (!addNeeds(atEnds_[from], passed)) continue;
      isPending[from] = true;
      next = std::max<size_t>(next, graph.rank(from) + 1);
    }
  }
}

ValueFlow::Step ValueFlow::stepBack(const MachineFunction& function,
                                    const MachineInstruction& instruction, Needs& needs) const {
  Step step;
  stepBack(function, instruction, needs, &step);
  return step;
}

void ValueFlow::stepBack(const MachineFunction& function, const MachineInstruction& instruction,
                         Needs& needs, Step* step) const {
  const bool isForCollector = subject_ == Subject::References;
  Need met;
  const auto meet = [&](Whereabouts place) {
    const auto at = std::ranges::lower_bound(needs, place, {}, &Need::place);
    if (at == needs.end() || at->place != place) return Need();
    met = *at;
    if (step != nullptr) step->met.push_back(met);
    needs.erase(at);
    return met;
  };
  const auto raise = [&](Need need) {
    if (need.value && addNeed(needs, need) && step != nullptr) step->raised.push_back(need);
  };
  const auto carry = [&](VirtualId value) {
    if (step != nullptr) step->carried = value;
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
  if (const RegisterSet clobbers = function.clobbersOf(instruction); !clobbers.empty()) {
    for (size_t i = needs.size(); i-- > 0;) {
      const Whereabouts place = needs[i].place;
      if (!isSlot(place) && clobbers.contains(Register::general(place.index))) meet(place);
    }
  }
  for (const Operand& operand : operands) {
    if (!operand.value) continue;
    if (!operand.reg) carry(operand.value);
    if (isDefinition(operand.role)) continue;
    if (!isForCollector || function.virtuals[operand.value].isReference)
      raise({placeOf(operand), operand.value});
  }

  const Whereabouts first = whereaboutsOf(instruction.registers[0]);
  if (instruction.is(generic::kExchange)) {
    const Whereabouts second = whereaboutsOf(instruction.registers[1]);
    const Need inFirst = meet(first), inSecond = meet(second);
    carry(inFirst.value);
    raise({second, inFirst.supplier});
    return raise({first, inSecond.supplier});
  }
  if (instruction.isAddedCopy()) {
    carry(meet(instruction.is(generic::kStoreSlot) ? slot : first).value);
  } else if (!isForCollector || !instruction.is(generic::kLoadSlot) ||
             instruction.symbolic != kIncomingSlot) {
    return;
  }
  if (!met.value || instruction.is(generic::kMaterialize)) return;
  const VirtualId value = met.supplier;
  if (instruction.is(generic::kLoadSlot)) {
    raise({slot, value, value, isForCollector ? instruction.offset : 0});
  } else {
    raise(
        {instruction.is(generic::kMove) ? whereaboutsOf(instruction.registers[1]) : first, value});
  }
}

}  // namespace tenon
