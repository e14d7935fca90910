// The rough costs that several passes weigh their changes by.
#pragma once

#include "tenon/ir/analysis/control_flow.h"
#include "tenon/ir/lower/capabilities.h"

namespace tenon {

/// Whether computing it again takes one fast instruction.
inline bool isCheap(const Instruction& instruction) {
  using enum Opcode;
  switch (instruction.opcode) {
    case Add:
    case Sub:
    case And:
    case Or:
    case Xor:
    case Shl:
    case LShr:
    case AShr:
    case Compare:
    case FCompare:
    case ZeroExtend:
    case SignExtend:
    case Truncate: return true;
    default: return false;
  }
}

/// How often `block` runs for each trip of `loop`.
inline float shareOfTrips(const ControlFlow& flow, LoopId loop, BlockId block) {
  return flow.frequencies[block] / flow.frequencies[flow.loops[loop].header];
}

/// Whether it is a call that leaves `loop` only the preserved registers.
inline bool isFrequentCall(const Instruction& instruction, const ControlFlow& flow, LoopId loop) {
  constexpr float kRare = 0.1F;
  return instruction.is(Opcode::Call) && shareOfTrips(flow, loop, instruction.block) > kRare;
}

/// The size of what a Load or Store touches.
inline unsigned bytesAccessed(const Function& function, const Instruction& access) {
  return (access.is(Opcode::Load) ? access.type : function.typeOf(access.operands[1])).bytes();
}

/// Whether it is a Load or Store whose address may have an offset and an index.
inline bool hasFlexibleAddress(const Instruction& instruction) {
  return (instruction.is(Opcode::Load) || instruction.is(Opcode::Store)) &&
         instruction.access().ordering == Ordering::None;
}

/// Whether an access of `bytes` bytes adds `index * scale` to its base for free.
inline bool foldsIndex(const Capabilities& target, uint64_t scale, unsigned bytes, bool hasOffset) {
  constexpr uint64_t kMaxScale = 8;
  if (target.hasIndexWithOffset) return std::has_single_bit(scale) && scale <= kMaxScale;
  return target.hasScaledIndex && !hasOffset && (scale == 1 || scale == bytes);
}

}  // namespace tenon
