// Drops the sign extension of a word whose upper half nothing reads: addw becomes add, and slliw
// becomes slli, which are more often compressed; sext.w becomes nothing.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon::riscv64 {

/// Between selection and allocation.
void widenWords(MachineFunction& function);

}  // namespace tenon::riscv64
