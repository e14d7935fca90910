// The calling convention of RISC-V's psABI, and what else its C asks of a back end.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::riscv64 {

Convention lp64d();

CDialect cDialect();

}  // namespace tenon::riscv64
