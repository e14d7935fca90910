// Writes the short sequences that both expansions and frames need.
#pragma once

#include "tenon/frames/frame.h"
#include "tenon/targets/arm/immediates.h"
#include "tenon/targets/arm/instructions.h"

namespace tenon::arm {

inline Operation withImmediate(MachineOpcode opcode, std::array<Register, 4> registers,
                               uint32_t immediate) {
  return {.opcode = opcode, .width = kWordBytes, .registers = registers, .immediate = immediate};
}

inline Operation branchTo(LabelId label, Cond condition = kAlways) {
  return {.opcode = kB, .modifier = option(condition), .symbolic = label};
}

/// One register has no kPush or kPop.
inline Operation pushOf(Register reg) {
  return {.opcode = kStr,
          .registers = {reg},
          .modifier = option(Update::Before),
          .base = kSp,
          .offset = -kWordBytes};
}
inline Operation popOf(Register reg) {
  return {.opcode = kLdr,
          .registers = {reg},
          .modifier = option(Update::After),
          .base = kSp,
          .offset = kWordBytes};
}

/// Whether kMovw and kMovt can hold this offset from a symbolic part, in the 16 bits of their
/// addend.
constexpr bool fitsAddend(int64_t offset) {
  return fitsSigned(offset, 16) && fitsSigned(offset - distanceToPc(kMovw), 16);
}

/// `to = from + offset`, a byte of the offset at a time, so that it needs no other register.
inline void addOffset(CodeList& out, Register to, Register from, int32_t offset) {
  uint32_t rest = offset < 0 ? -static_cast<uint32_t>(offset) : offset;
  if (rest == 0 && to != from) out.add({.opcode = kMov, .registers = {to, from}});
  for (; rest != 0; from = to) {
    const uint32_t chunk = lowestChunk(rest);
    rest -= chunk;
    out.add(withImmediate(offset < 0 ? kSub : kAdd, {to, from}, chunk));
  }
}

/// Lowers the stack pointer a page at a time, until it is no higher than ip. Touches each step that
/// is no lower, and changes the flags.
inline void probeDownToIp(CodeList& out) {
  const LabelId step = out.newLabel();
  out.bind(step);
  out.add(withImmediate(kSub, {kSp, kSp}, Frame::kProbeInterval));
  out.add({.opcode = kCmp, .registers = {kSp, kIp}});
  out.add({.opcode = kStr, .registers = {r(0)}, .modifier = option(kHs), .base = kSp});
  out.add(branchTo(step, kHi));
}

}  // namespace tenon::arm
