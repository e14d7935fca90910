// Inside the namespace of a target, target() is that one.
#pragma once

#include "tenon/targets/target.h"

namespace tenon::x86_64 {
inline const Target& target() { return *findTarget("x86_64"); }
}  // namespace tenon::x86_64
namespace tenon::aarch64 {
inline const Target& target() { return *findTarget("aarch64"); }
}  // namespace tenon::aarch64
namespace tenon::arm {
inline const Target& target() { return *findTarget("arm"); }
}  // namespace tenon::arm
namespace tenon::riscv64 {
inline const Target& target() { return *findTarget("riscv64"); }
}  // namespace tenon::riscv64
