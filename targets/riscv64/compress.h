// The 16-bit forms of the C extension. The choice among them is GNU as's, so that assembly and
// objects have the same bytes.
#pragma once

#include <optional>

#include "tenon/targets/riscv64/instructions.h"

namespace tenon::riscv64 {

/// Bits `high` down to `low` of `value`, moved to start at bit `to`: how the ISA manual draws the
/// pieces of an immediate.
constexpr uint32_t slice(int64_t value, unsigned high, unsigned low, unsigned to) {
  return (value >> low & lowMask(high - low + 1)) << to;
}

/// None if `op` has no compressed form. Not for an instruction with a symbolic part.
std::optional<uint16_t> compress(const Operation& op);

constexpr bool isCompressibleBranch(const Operation& branch) {
  return branch.opcode == kBranch && branch.modifier <= kNe && branch.registers[1] == kZero &&
         isCompressible(branch.registers[0]);
}
/// A far branch is the opposite branch, which skips the rest, and then a jump.
constexpr int bytesOfSkip(const Operation& branch) { return isCompressibleBranch(branch) ? 2 : 4; }
constexpr int bytesOfFarBranch(const Operation& branch) {
  return bytesOfSkip(branch) + (reachOf(branch) == kByJal ? 4 : 8);
}

uint16_t compressBranch(Cond cond, Register tested, int64_t distance);
uint16_t compressJump(int64_t distance);

}  // namespace tenon::riscv64
