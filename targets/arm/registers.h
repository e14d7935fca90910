// ARM's registers. The float ones are d0 to d15, and an f32 lives in the lower half of one: the
// even-numbered S register. Upper halves hold values only on the way into and out of calls.
#pragma once

#include "tenon/ir/machine/registers.h"

namespace tenon::arm {

constexpr Register r(unsigned number) { return Register::general(number); }
constexpr Register d(unsigned number) { return Register::floating(number); }

inline constexpr Register kFp = r(11);
/// Never allocated: expansions use it as scratch, and it carries the target of a tail call.
inline constexpr Register kIp = r(12);
inline constexpr Register kSp = r(13);
inline constexpr Register kLr = r(14);
/// Reads as the address of the instruction plus kPcBias.
inline constexpr Register kPc = r(15);

inline constexpr int kWordBytes = 4;
inline constexpr int kPcBias = 8;
inline constexpr unsigned kArgumentRegisterCount = 4;

inline constexpr std::array<std::string_view, 16> kGeneralNames{"r0", "r1", "r2", "r3", "r4",  "r5",
                                                                "r6", "r7", "r8", "r9", "r10", "fp",
                                                                "ip", "sp", "lr", "pc"};
inline constexpr std::array<std::string_view, 16> kFloatNames{
    "d0", "d1", "d2",  "d3",  "d4",  "d5",  "d6",  "d7",
    "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15"};

constexpr std::string_view nameOf(Register reg) {
  return (reg.isFloat() ? kFloatNames : kGeneralNames)[reg.number()];
}

/// Removes from `set`, and returns, its lowest run of consecutive registers.
constexpr RegisterSet takeLowestRun(RegisterSet& set) {
  const RegisterSet rest{set.mask & (set.mask + (set.mask & -set.mask))};
  const RegisterSet run = set - rest;
  set = rest;
  return run;
}

}  // namespace tenon::arm
