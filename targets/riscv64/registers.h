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

inline constexpr std::array<std::string_view, kRegisterCount> kRegisterNames{
    "s0",  "s1",  "a0",   "a1",   "a2",  "a3",  "a4",  "a5",  "a6",  "a7",  "s2",  "s3",   "s4",
    "s5",  "s6",  "s7",   "s8",   "s9",  "s10", "s11", "t3",  "t4",  "t5",  "t6",  "zero", "ra",
    "sp",  "gp",  "tp",   "t0",   "t1",  "t2",  "fs0", "fs1", "fa0", "fa1", "fa2", "fa3",  "fa4",
    "fa5", "fa6", "fa7",  "fs2",  "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11",
    "ft8", "ft9", "ft10", "ft11", "ft0", "ft1", "ft2", "ft3", "ft4", "ft5", "ft6", "ft7"};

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
