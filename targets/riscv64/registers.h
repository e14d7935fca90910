// RISC-V's registers, and the jobs that the psABI and this target give to some of them.
#pragma once

#include "tenon/ir/machine/registers.h"

namespace tenon::riscv64 {

/// Allocators prefer low numbers, and most compressed instructions reach only x8 to x15 and f8 to
/// f15. So Tenon's numbering of each class starts there, and wraps around.
inline constexpr unsigned kFirstCompressible = 8;
inline constexpr unsigned kCompressibleCount = 8;

constexpr Register x(unsigned number) {
  return Register::general((number - kFirstCompressible) % 32);
}
constexpr Register f(unsigned number) { return Register::floating(x(number).number()); }
constexpr unsigned hardwareNumberOf(Register reg) { return (reg.index + kFirstCompressible) % 32; }
constexpr bool isCompressible(Register reg) { return reg.number() < kCompressibleCount; }

/// The argument registers.
constexpr Register a(unsigned number) { return x(10 + number); }
constexpr Register fa(unsigned number) { return f(10 + number); }
inline constexpr unsigned kArgumentRegisterCount = 8;

inline constexpr Register kZero = x(0);
inline constexpr Register kLink = x(1);
inline constexpr Register kStackPointer = x(2);
inline constexpr Register kGlobalPointer = x(3);
inline constexpr Register kThreadPointer = x(4);
/// t1 is never allocated: expansions, prologues and the longest jumps use it, as `tail` does.
inline constexpr Register kScratch = x(6);
inline constexpr Register kTailCallTarget = x(7);
inline constexpr Register kFramePointer = x(8);

}  // namespace tenon::riscv64
