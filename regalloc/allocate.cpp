#include "tenon/regalloc/allocate.h"

#include "tenon/regalloc/allocators/problem.h"
#include "tenon/regalloc/linear_scan.h"
#include "tenon/regalloc/rewrite.h"

namespace tenon {

void allocateRegisters(MachineFunction& function, const RegisterBudget& budget,
                       const Allocator& allocator) {
  const FlowGraph graph(function);
  const Positions positions(function);
  Webs webs = buildWebs(function, graph, positions);
  const Allocation allocation =
      allocator ? AllocationProblem(function, positions, webs, budget).solve(allocator)
                : linearScan(function, positions, webs, budget);
  rewrite(function, graph, positions, webs, allocation);
}

}  // namespace tenon
