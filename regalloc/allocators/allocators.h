// The allocators that are there to be compared with. None splits a lifetime: a value has one
// register for all its life, or lives in a slot.
#pragma once

#include "tenon/regalloc/allocators/problem.h"

namespace tenon {

/// Every value lives in the frame, which is what becomes of those that get no register.
inline void allocateOnStack(AllocationProblem& /*problem*/) {}

/// Poletto and Sarkar's linear scan (1999).
void allocateByClassicScan(AllocationProblem& problem);

/// George and Appel's iterated register coalescing (1996).
void allocateByColoring(AllocationProblem& problem);

}  // namespace tenon
