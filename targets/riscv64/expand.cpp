// Turns generic instructions, pseudo-instructions and offsets that are out of range into rows of
// the instruction table. t1 is free for all of them, and holds nothing from one to the next.
#include "tenon/targets/riscv64/expand.h"

#include <bit>

#include "tenon/targets/riscv64/target.h"

namespace tenon::riscv64 {
namespace {

// Constants.

constexpr bool takesOneInstruction(int64_t value) {
  return isImmediate(value) || (fitsSigned(value, 32) && lowPartOf(value) == 0);
}

void expandWord(Register to, int64_t value, CodeList& out) {
  const int32_t low = lowPartOf(value);
  if (low == value) {
    out.add({.opcode = kLi, .registers = {to}, .immediate = value});
    return;
  }
  out.add({.opcode = kLui, .registers = {to}, .immediate = (value - low) >> 12 & 0xFFFFF});
  if (low != 0) out.add(withImmediate(kAddi, to, to, low, 4));
}

void expandLiteral(Register to, const Literal& literal, CodeList& out) {
  Operation& load = out.add(loadOf(to, to.isFloat() ? kScratch : to));
  load.width = literal.bytes;
  load.symbolic = out.function->literal(literal);
}

/// Never more than two instructions: what would take more is loaded.
void expandConstant(Register to, int64_t value, CodeList& out) {
  if (fitsSigned(value, 32)) return expandWord(to, value, out);
  const auto tryShift = [&](int64_t start, MachineOpcode shift, int amount) {
    if (amount <= 0 || !takesOneInstruction(start)) return false;
    expandWord(to, start, out);
    out.add(withImmediate(shift, to, to, amount));
    return true;
  };
  const auto bits = static_cast<uint64_t>(value);
  const int below = std::countr_zero(bits), above = std::countl_zero(bits);
  if (tryShift(value >> below, kSlli, below) ||
      (below > 12 && tryShift(value >> (below - 12), kSlli, below - 12)) ||
      tryShift(static_cast<int64_t>(bits << above | lowMask(above)), kSrli, above)) {
    return;
  }
  expandLiteral(to, {{bits}, 8}, out);
}

void expandFloatConstant(Register to, uint8_t bytes, uint64_t bits, CodeList& out) {
  const int64_t value = signExtend(bits, bytes * 8);
  if (!takesOneInstruction(value)) {
    return expandLiteral(to, {{bits & lowMask(bytes * 8)}, bytes}, out);
  }
  if (value != 0) expandWord(kScratch, value, out);
  out.add({.opcode = bitcastOf(true, bytes), .registers = {to, value == 0 ? kZero : kScratch}});
}

void expandMaterialize(const Operation& op, CodeList& out) {
  const Register to = op.registers[0];
  if (to.isFloat()) return expandFloatConstant(to, op.width, op.immediate, out);
  if (op.base) return expandAddition(to, op.base, op.offset, out);
  if (!op.symbolic) return expandConstant(to, op.immediate, out);
  if (out.needsGot(op.symbolic)) {
    out.add({.opcode = kLa, .registers = {to}, .symbolic = op.symbolic});
    return expandAddition(to, to, op.offset, out);
  }
  out.add({.opcode = kLla, .registers = {to}, .symbolic = op.symbolic, .offset = op.offset});
}

Operation moveOf(Register to, Register from) {
  const MachineOpcode opcode = to.isFloat() != from.isFloat() ? bitcastOf(to.isFloat(), 8)
                               : to.isFloat()                 ? MachineOpcode{kFmv}
                                                              : MachineOpcode{kMv};
  return {.opcode = opcode, .width = 8, .registers = {to, from}};
}

// Memory.

void expandAccess(Operation access, MachineOpcode opcode, CodeList& out) {
  access.opcode = opcode;
  if (access.symbolic) {
    access.base = opcode == kLoad || opcode == kLoadU ? access.registers[0] : kScratch;
  } else if (!isImmediate(access.offset)) {
    const int32_t low = lowPartOf(access.offset);
    expandAddition(kScratch, access.base, int64_t{access.offset} - low, out);
    access.base = kScratch;
    access.offset = low;
  }
  out.add(access);
}

/// The modifier is the Ordering.
void expandCompareExchange(const Operation& op, CodeList& out) {
  const auto [old, address, expected, replacement] = op.registers;
  const auto ordering = static_cast<Ordering>(op.modifier);
  const LabelId retry = out.newLabel(), done = out.newLabel();
  Operation access{kLr, op.width, {old}, 0, machine_trait::kMemory, address};
  if (acquires(ordering)) access.modifier = kAcquire;
  if (ordering == Ordering::Sequential) access.modifier |= kRelease;
  out.bind(retry);
  out.add(access);
  out.add(branchTo(done, kNe, old, expected));
  access.opcode = kSc;
  access.registers = {kScratch, replacement};
  access.modifier = releases(ordering) ? kRelease : 0;
  out.add(access);
  out.add(branchTo(retry, kNe, kScratch));
  out.bind(done);
}

/// Lowers the stack pointer by the register, in probed steps.
void expandGrowStack(const Operation& op, CodeList& out) {
  const LabelId step = out.newLabel(), rest = out.newLabel();
  out.add(moveOf(kScratch, op.registers[0]));
  out.bind(step);
  out.add(withImmediate(kAddi, kScratch, kScratch, -kLongestStackStep));
  out.add(branchTo(rest, kLt, kScratch));
  out.add(withImmediate(kAddi, kStackPointer, kStackPointer, -kLongestStackStep));
  out.add(kStackProbe);
  out.add({.opcode = kJ, .symbolic = step});
  out.bind(rest);
  out.add(withImmediate(kAddi, kScratch, kScratch, kLongestStackStep));
  out.add({kSub, 8, {kStackPointer, kStackPointer, kScratch}});
  out.add(kStackProbe);
}

/// Unless the Cond in the modifier holds of the last two registers, the first becomes the second
/// plus the immediate.
void expandChoose(const Operation& op, CodeList& out) {
  const auto [to, other, left, right] = op.registers;
  const LabelId done = out.newLabel();
  out.add(branchTo(done, static_cast<Cond>(op.modifier), left, right));
  if (other == kZero) {
    expandWord(to, op.immediate, out);
  } else {
    out.add(op.immediate == 0 ? moveOf(to, other)
                              : withImmediate(kAddi, to, other, op.immediate, op.width));
  }
  out.bind(done);
}

}  // namespace

void expandAddition(Register to, Register from, int64_t amount, CodeList& out) {
  if (amount == 0) {
    if (to != from) out.add(moveOf(to, from));
  } else if (isImmediate(amount)) {
    out.add(withImmediate(kAddi, to, from, amount));
  } else {
    expandConstant(kScratch, amount, out);
    out.add({kAdd, 8, {to, from, kScratch}});
  }
}

void Riscv64::expand(const Operation& operation, CodeList& out) const {
  const Register first = operation.registers[0];
  switch (operation.opcode) {
    case generic::kMove: out.add(moveOf(first, operation.registers[1])); return;
    case generic::kMaterialize: return expandMaterialize(operation, out);
    case generic::kLoadSlot: return expandAccess(operation, first.isFloat() ? kFload : kLoad, out);
    case generic::kStoreSlot:
      return expandAccess(operation, first.isFloat() ? kFstore : kStore, out);
    case generic::kJump: out.add({.opcode = kJ, .symbolic = operation.symbolic}); return;
    case kLoad:
    case kLoadU:
    case kFload:
    case kStore:
    case kFstore: return expandAccess(operation, operation.opcode, out);
    case kAddi:
      if (isImmediate(operation.immediate)) break;
      return expandAddition(first, operation.registers[1], operation.immediate, out);
    case kChoose: return expandChoose(operation, out);
    case kCompareExchange: return expandCompareExchange(operation, out);
    case kGrowStack: return expandGrowStack(operation, out);
    default: break;
  }
  out.add(operation);
}

}  // namespace tenon::riscv64
