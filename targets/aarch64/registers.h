// AArch64's registers, and the jobs that AAPCS64 and this target give to some of them.
#pragma once

#include "tenon/ir/machine/registers.h"

namespace tenon::aarch64 {

constexpr Register x(unsigned number) { return Register::general(number); }
constexpr Register v(unsigned number) { return Register::floating(number); }

/// Never allocated: expansions and prologues use it, as do the linker's veneers.
inline constexpr Register kScratch = x(16);
inline constexpr Register kTailCallTarget = x(17);
inline constexpr Register kFramePointer = x(29);
inline constexpr Register kLink = x(30);
/// As in the hardware, these two have one number, and the instruction decides which it means.
inline constexpr Register kStackPointer = x(31);
inline constexpr Register kZero = x(31);

}  // namespace tenon::aarch64
