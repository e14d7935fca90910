// The upper halves of the ymm registers. No convention preserves them, and SSE code is slow until
// `vzeroupper` has cleared them.
#pragma once

#include "tenon/ir/machine/function.h"

namespace tenon::x86_64 {

bool usesYmmRegisters(const MachineFunction& function);

/// Makes each call clobber all vector registers. Marks each call and exit that may find an upper
/// half in use, unless it passes one. Runs before allocation.
void clearUpperHalves(MachineFunction& function);

}  // namespace tenon::x86_64
