#include <tenon/tenon.h>

#include <algorithm>

using namespace tenon;

void allocateBusiestFirst(AllocationProblem& problem) {
  std::vector<LifetimeId> order = problem.waiting();
  std::ranges::stable_sort(order, std::greater(), [&](LifetimeId id) { return problem[id].cost; });
  for (const LifetimeId id : order) {
    const RegisterSet free = problem.freeFor(id);
    if (!free.empty()) problem.assign(id, problem.bestOf(id, free));
  }
}

int main(int argc, char** argv) {
  Extensions extensions;
  extensions.addAllocator("busiest", allocateBusiestFirst);
  return runCommandLine(argc, argv, extensions);
}
