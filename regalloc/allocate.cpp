#include "tenon/regalloc/allocate.h"

#include "tenon/regalloc/linear_scan.h"
#include "tenon/regalloc/rewrite.h"

namespace tenon {

void allocateRegisters(MachineFunction& function, const RegisterBudget& budget) {
  const FlowGraph graph(function);
  const Positions positions(function);
  Webs webs = buildWebs(function, graph, positions);
  const Allocation allocation = linearScan(function, positions, webs, budget);
  rewrite(function, graph, positions, webs, allocation);
}

}  // namespace tenon
