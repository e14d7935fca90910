// The calling conventions of AArch64, and what else its C asks of a back end.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::aarch64 {

// The fields of a va_list: the next stack argument; the ends of the general and of the float
// registers' save areas; and, as negative 32-bit numbers, how far before each end the next argument
// is.
inline constexpr int32_t kStackField = 0;
inline constexpr PerClass<int32_t> kEndField{8, 16};
inline constexpr PerClass<int32_t> kOffsetField{24, 28};

Convention aapcs64();
Convention preserveMost();
Convention preserveAll();
Convention preserveNone();

CDialect cDialect();

}  // namespace tenon::aarch64
