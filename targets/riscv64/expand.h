// The expansions that frames and counters need as well.
#pragma once

#include "tenon/ir/machine/code_list.h"
#include "tenon/targets/riscv64/instructions.h"

namespace tenon::riscv64 {

/// `to` = `from` + `amount`. `from` is not the scratch register, which this may overwrite.
void expandAddition(Register to, Register from, int64_t amount, CodeList& out);

constexpr Operation withImmediate(MachineOpcode opcode, Register to, Register from,
                                  int64_t immediate, uint8_t width = 8) {
  return {.opcode = opcode, .width = width, .registers = {to, from}, .immediate = immediate};
}

constexpr Operation branchTo(LabelId label, Cond cond, Register left, Register right = kZero) {
  return {.opcode = kBranch, .registers = {left, right}, .modifier = cond, .symbolic = label};
}

/// These move a whole register of either class.
constexpr Operation loadOf(Register reg, Register base, int32_t offset = 0) {
  return memoryAccess(reg.isFloat() ? kFload : kLoad, 8, reg, base, offset);
}
constexpr Operation storeOf(Register reg, Register base, int32_t offset = 0) {
  return memoryAccess(reg.isFloat() ? kFstore : kStore, 8, reg, base, offset);
}

/// Faults if the stack pointer is in a guard page.
inline constexpr Operation kStackProbe = loadOf(kZero, kStackPointer);
/// The most that one addi moves the stack pointer, either way, and leaves it aligned.
inline constexpr int64_t kLongestStackStep = 2032;

}  // namespace tenon::riscv64
