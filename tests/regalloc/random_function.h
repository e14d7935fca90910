// Random machine functions for an imaginary target that has only a few registers.
//
// A function is in SSA form and keeps the rules of ir/machine/function.h, but computes nothing: its
// instructions are only operand roles and clobber masks. Its flow graph is arbitrary, so it has
// nested loops, irreducible cycles and critical edges.
#pragma once

#include <cstdint>

#include "tenon/regalloc/allocate.h"
#include "tenon/tests/support/snippet.h"

namespace tenon::test {

/// `machine` points to the other members, so this stays where it is made.
struct RandomFunction {
  /// A seed gives the same function on every host.
  explicit RandomFunction(uint32_t seed);
  RandomFunction(const RandomFunction&) = delete;
  RandomFunction& operator=(const RandomFunction&) = delete;

  Snippet snippet{"function @random() {\n return\n}"};
  Function source = snippet.function();
  RegisterFile registerFile{};
  RegisterBudget budget;
  MachineFunction machine;
};

}  // namespace tenon::test
