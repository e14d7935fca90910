// The calling conventions of x86-64, and what else its C asks of a back end.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::x86_64 {

Convention systemV();
Convention win64();
Convention preserveMost();
Convention preserveAll();
Convention preserveNone();

CDialect cDialect();

}  // namespace tenon::x86_64
