// The calling conventions of AAPCS32, and the names of the run-time ABI's helpers.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::arm {

Convention softFloat();
Convention hardFloat();

CDialect cDialect();

/// For a division or a conversion.
Capabilities::Helper eabiHelper(const Instruction& instruction, Type operand);

}  // namespace tenon::arm
