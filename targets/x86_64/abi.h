// The calling conventions of x86-64, and what else its C asks of a back end.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::x86_64 {

inline constexpr int32_t kRedZoneBytes = 128;

// The register save area and va_list (System V AMD64, 3.5.7).
inline constexpr int32_t kGeneralSaveBytes = 6 * 8;
inline constexpr int32_t kSaveAreaBytes = kGeneralSaveBytes + 8 * 16;
enum VaListField : int32_t {
  kGeneralOffset = 0,
  kFloatOffset = 4,
  kOverflowArea = 8,
  kSaveArea = 16
};

Convention systemV();
Convention win64();
Convention preserveMost();
Convention preserveAll();
Convention noCallerSaved();
Convention preserveNone();

CDialect cDialect();

}  // namespace tenon::x86_64
