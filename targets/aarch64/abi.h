// The calling conventions of AArch64, and what else its C asks of a back end.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::aarch64 {

Convention aapcs64();
Convention preserveMost();
Convention preserveAll();
Convention preserveNone();

CDialect cDialect();

}  // namespace tenon::aarch64
