#include "tenon/regalloc/allocate.h"

#include "tenon/regalloc/allocators/problem.h"
#include "tenon/regalloc/arrivals.h"
#include "tenon/regalloc/linear_scan.h"
#include "tenon/regalloc/rewrite.h"

namespace tenon {

void allocateRegisters(MachineFunction& function, const RegisterBudget& budget,
                       const Allocator& allocator) {
  if (!budget.carriers.empty()) releaseArrivals(function, budget.carriers);
  const FlowGraph graph(function, FlowGraph::Order::AsNumbered);
  const Positions positions(function);
  Webs webs = buildWebs(function, graph, positions);
  const Allocation allocation =
      allocator ? AllocationProblem(function, positions, webs, budget).solve(allocator)
                : linearScan(function, positions, webs, budget);
  if (!function.arrivals.empty()) settleArrivals(function, webs, allocation, budget);
  rewrite(function, graph, positions, webs, allocation);
}

}  // namespace tenon
