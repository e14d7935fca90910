#include "tenon/regalloc/arrivals.h"

#include <algorithm>

namespace tenon {
namespace {

uint32_t entryOf(const MachineFunction& function) {
  return std::ranges::find(function.instructions, generic::kEntry, &Operation::opcode) -
         function.instructions.begin();
}

Register registerAt(const Allocation& allocation, VirtualId web, Position position) {
  if (const Register whole = allocation.wholeRegisters[web]) return whole;
  const auto first = std::ranges::lower_bound(allocation.segments, web, {}, &Segment::web);
  const bool isThere =
      first != allocation.segments.end() && first->web == web && first->range.contains(position);
  return isThere ? first->reg : Register();
}

}  // namespace

void releaseArrivals(MachineFunction& function, RegisterSet carriers) {
  for (Operand& operand : function.operands(function.instructions[entryOf(function)])) {
    if (!carriers.contains(operand.reg)) continue;
    function.arrivals.push_back({.offered = operand.reg});
    operand.reg = {};
  }
}

void settleArrivals(MachineFunction& function, const Webs& webs, const Allocation& allocation,
                    const RegisterBudget& budget) {
  RegisterSet carriers = budget.carriers;
  const uint32_t entry = entryOf(function);
  const Position start = writePosition(entry);
  Vector<Operand*> released;
  for (Operand& operand : function.operands(function.instructions[entry])) {
    if (operand.reg) continue;
    released.push_back(&operand);
    const Register reg = registerAt(allocation, webs.webOf[operand.value], start);
    if (!reg || !carriers.contains(reg)) continue;
    operand.reg = reg;
    carriers.remove(reg);
  }
  for (size_t i = 0; i < released.size(); ++i) {
    Arrival& arrival = function.arrivals[i];
    if (!released[i]->reg) {
      // Callers lose least by a register that the function overwrites anyway.
      const RegisterSet used = allocation.occupancy.takenAmong(
          carriers - budget.costly, {start, readPosition(function.instructions.size())});
      released[i]->reg = !used.empty()                        ? used.lowest()
                         : carriers.contains(arrival.offered) ? arrival.offered
                                                              : carriers.lowest();
      carriers.remove(released[i]->reg);
    }
    arrival.taken = released[i]->reg;
  }
}

}  // namespace tenon
