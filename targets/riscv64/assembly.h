// The constraints, register names and operand modifiers of inline assembly, as GCC's manual has
// them.
#pragma once

#include "tenon/ir/assembly_dialect.h"

namespace tenon::riscv64 {

extern const AssemblyDialect kAssemblyDialect;

}  // namespace tenon::riscv64
