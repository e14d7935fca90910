#include "tenon/regalloc/allocate.h"

#include "tenon/regalloc/allocators/problem.h"
#include "tenon/regalloc/arrivals.h"
#include "tenon/regalloc/linear_scan.h"
#include "tenon/regalloc/reuse_reloads.h"
#include "tenon/regalloc/rewrite.h"
#include "tenon/regalloc/tactics.h"

namespace tenon {

void allocateRegisters(MachineFunction& function, const RegisterBudget& budget,
                       const Allocator& allocator) {
  if (!budget.carriers.empty()) releaseArrivals(function, budget.carriers);
  const Predecessors predecessors(function);
  const Positions positions(function);
  Webs webs = buildWebs(function, predecessors, positions);
  if (budget.decisions != nullptr) budget.decisions->webOf = webs.webOf;
  const auto allocate = [&](MachineFunction& subject, Webs own, const Tactics& tactics) {
    const Allocation allocation =
        allocator ? AllocationProblem(subject, positions, own, budget).solve(allocator)
                  : linearScan(subject, positions, own, budget, tactics);
    if (!subject.arrivals.empty()) settleArrivals(subject, own, allocation, budget);
    rewrite(subject, predecessors, positions, own, allocation);
    if (!allocator) reuseReloads(subject);
  };
  if (allocator || function.source->entryCount.value_or(0) == 0) {
    return allocate(function, std::move(webs), tacticsFor(function));
  }

  const MachineFunction original = function;
  allocate(function, webs, tacticsFor(function));
  double least = overheadOf(function, budget);
  for (const Tactics& tactics : otherTacticsFor(function, least)) {
    MachineFunction trial = original;
    std::vector<Decision> standing;
    if (budget.decisions != nullptr) standing.swap(budget.decisions->all);
    allocate(trial, webs, tactics);
    if (const double overhead = overheadOf(trial, budget); overhead < least) {
      least = overhead;
      function = std::move(trial);
    } else if (budget.decisions != nullptr) {
      standing.swap(budget.decisions->all);
    }
  }
}

}  // namespace tenon
