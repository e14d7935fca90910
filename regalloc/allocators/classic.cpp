// Linear scan as Poletto and Sarkar (1999) describe it. A lifetime is one interval, from its start
// to its end, with no holes. When no register is free, the interval that ends last is spilled,
// whatever it costs.
#include <array>

#include "tenon/regalloc/allocators/allocators.h"

namespace tenon {

void allocateByClassicScan(AllocationProblem& problem) {
  std::array<LifetimeId, kRegisterCount> latest;  // The last to be given each register.
  for (const LifetimeId id : problem.waiting()) {
    RegisterSet free;
    LifetimeId endsLast = id;
    for (const Register reg : problem[id].allowed) {
      const LifetimeId active = latest[reg.index];
      if (!active || problem[active].end <= problem[id].start) {
        free.add(reg);
      } else if (problem[active].end > problem[endsLast].end) {
        endsLast = active;
      }
    }
    if (free.empty()) {
      if (endsLast == id) continue;
      free.add(problem[endsLast].reg);
      problem.unassign(endsLast);
    }
    const Register reg = problem.bestOf(id, free);
    problem.assign(id, reg);
    latest[reg.index] = id;
  }
}

}  // namespace tenon
