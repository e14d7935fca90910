// Puts the operands of inline assembly in terms that every allocator knows.
//
// An allocator chooses among all the registers of a class, for the few operands that an instruction
// lists, of which one may be tied. Any other operand is pinned here to a register that suits it:
//
//   asm("..." : "=r"(a), "+r"(b), "+Q"(c) : "S"(d) : "rax")
//                 Def     Tied     rcx      rsi      FixedDef
//
// Where the budget has too few registers left for that, all are pinned, beyond it if need be.
#pragma once

#include "tenon/regalloc/allocate.h"

namespace tenon {

/// Runs between selection and allocation. Throws an Error at a statement that cannot be satisfied.
void pinAssemblyOperands(MachineFunction& function, const RegisterBudget& budget);

}  // namespace tenon
