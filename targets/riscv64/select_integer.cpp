// Selects integer arithmetic, logic, shifts and extensions.
//
// The base instruction set has no extensions and no bit fields, so each is a shift to the left and
// one to the right. In a loop, an And with a mask that is made beforehand is shorter.
#include <bit>

#include "tenon/ir/analysis/known_bits.h"
#include "tenon/ir/support/bits.h"
#include "tenon/targets/riscv64/selector.h"

namespace tenon::riscv64 {

void Selector::emitShifts(VirtualId to, Operand from, unsigned left, MachineOpcode rightShift,
                          unsigned right) {
  emitImmediate(rightShift, left == 0 ? from : emitImmediate(kSlli, from, left), right, to);
}

void Selector::emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned /*toBits*/,
                             Extension extension) {
  const bool isSigned = extension == Extension::Sign;
  if (isSigned && fromBits == 1) {
    emitBinary(kSub, kZero, from, to);
  } else if (isSigned && fromBits == 32) {
    emit(kSextW, 8, {to, from});
  } else if (!isSigned && fromBits <= 8) {
    emitImmediate(kAndi, from, static_cast<int64_t>(lowMask(fromBits)), to);
  } else if (fromBits <= 16 && has(kSextB)) {
    emit(!isSigned ? kZextH : fromBits == 8 ? kSextB : kSextH, 8, {to, from});
  } else if (fromBits == 32 && has(kAddUw)) {
    emitBinary(kAddUw, from, kZero, to);
  } else if (!isSigned && hoistsConstants()) {
    emitBinary(kAnd, from, constant(kI64, lowMask(fromBits)), to);
  } else {
    emitShifts(to, from, 64 - fromBits, isSigned ? kSrai : kSrli, 64 - fromBits);
  }
}

void Selector::selectIntegerExtension(Value value) {
  const Value operand = at(value).operands[0];
  const bool isSigned = at(value).is(Opcode::SignExtend);
  if (foldLoad(isSigned ? kLoad : kLoadU, def(value), operand)) return;
  const VirtualId from = constantOf(operand) ? use(operand) : useLow(operand).value;
  emitExtension(def(value), from, at(operand).type.bits(), 64,
                isSigned ? Extension::Sign : Extension::Zero);
}

/// From an i64 to an i32. Whatever computes the operand may be able to extend the sign itself.
void Selector::selectTruncate(Value value) {
  using enum Opcode;
  const Value operand = at(value).operands[0];
  const Instruction& source = at(operand);
  if (isFoldable(operand, source.opcode) && !isDemanded(operand)) {
    if (source.is(Add) || source.is(Sub) || source.is(Mul)) {
      return emitArithmetic(def(value), operand, 4);
    }
    if (isFoldableLoad(operand)) return emitAccess(kLoad, def(value), operand, 4);
    if (constantOperand(operand, LShr) == 32U) {
      return emitShifts(def(value), use(source.operands[0]), 0, kSrai, 32);
    }
  }
  emit(kSextW, 8, {def(value), use(operand)});
}

void Selector::emitAddition(VirtualId to, Operand from, int64_t amount, unsigned width) {
  if (isImmediate(amount)) {
    emitImmediate(kAddi, from, amount, to, width);
  } else if (isImmediate(amount / 2) && isImmediate(amount - amount / 2) && !hoistsConstants()) {
    emitImmediate(kAddi, emitImmediate(kAddi, from, amount / 2), amount - amount / 2, to, width);
  } else {
    emitBinary(kAdd, from, constant(width == 4 ? kI32 : kI64, amount), to, width);
  }
}

/// The hardware reads only as many bits of the amount as the width needs.
Operand Selector::useShiftAmount(Value amount, unsigned width) {
  const uint64_t read = width * 8 - 1;
  for (; isAbsorbable(amount); amount = at(amount).operands[0]) {
    const bool keepsBitsRead =
        at(amount).is(Opcode::ZeroExtend)
            ? at(at(amount).operands[0]).type != kI1
            : (~constantOperand(amount, Opcode::And).value_or(0) & read) == 0;
    if (!keepsBitsRead) break;
  }
  return useLow(amount);
}

void Selector::emitArithmetic(VirtualId to, Value value, unsigned width) {
  const Instruction& instruction = at(value);
  const Operand left = useLow(instruction.operands[0]);
  const Value right = instruction.operands[1];
  const auto known = constantOf(right);
  if (instruction.is(Opcode::Add) && known) return emitAddition(to, left, *known, width);
  if (!instruction.is(Opcode::Shl)) {
    const MachineOpcode opcode = instruction.is(Opcode::Add)   ? kAdd
                                 : instruction.is(Opcode::Sub) ? kSub
                                                               : kMul;
    emitBinary(opcode, left, useLow(right), to, width);
  } else if (known) {
    emitImmediate(kSlli, left, *known & (width * 8 - 1), to, width);
  } else {
    emitBinary(kSll, left, useShiftAmount(right, width), to, width);
  }
}

/// A Shl of some low bits, such as an unsigned index, shares their shift to the right.
bool Selector::selectScaledField(Value value) {
  const auto amount = constantOperand(value, Opcode::Shl);
  const Value field = at(value).operands[0];
  if (!amount || !isAbsorbable(field) || useCount(field) != 1) return false;
  const Value source = at(field).operands[0];
  uint64_t mask = constantOperand(field, Opcode::And).value_or(0);
  if (at(field).is(Opcode::ZeroExtend) && !isExtended(source, Extension::Zero, 64) &&
      !isFoldableLoad(source)) {
    mask = lowMask(at(source).type.bits());
  }
  const unsigned bits = std::bit_width(mask);
  if (!isLowMask(mask) || isImmediate(static_cast<int64_t>(mask)) || *amount >= 64 ||
      bits + *amount >= at(value).type.bits()) {
    return false;
  }
  emitShifts(def(value), useLow(source), 64 - bits, kSrli, 64 - bits - *amount);
  return true;
}

void Selector::selectRightShift(Value value, Extension extension) {
  const auto [operand, amount, unused] = at(value).operands;
  const bool isSigned = extension == Extension::Sign;
  const unsigned bits = at(value).type.bits(), width = widthOf(value);
  if (!constantOf(amount)) {
    const Operand from = bits < 32 ? useExtended(operand, extension) : useLow(operand);
    emitBinary(isSigned ? kSra : kSrl, from, useShiftAmount(amount, width), def(value), width);
    return;
  }
  const MachineOpcode opcode = isSigned ? kSrai : kSrli;
  const auto count = static_cast<unsigned>(at(amount).bits() & (bits - 1));
  if (bits == 32) {
    emitImmediate(opcode, useLow(operand), count, def(value), 4);
  } else {
    const unsigned above = isExtended(operand, extension, 64) ? 0 : 64 - bits;
    emitShifts(def(value), use(operand), above, opcode, above + count);
  }
}

/// An Or that puts a field above all that is there already is an add, which is compressed whatever
/// its registers are. So are the bytes of a misaligned load put together.
bool Selector::selectJoinedFields(Value value) {
  auto [low, high, unused] = at(value).operands;
  if (!at(high).is(Opcode::Shl)) std::swap(low, high);
  const auto position = constantOperand(high, Opcode::Shl);
  if (!position || at(value).type.bits() < 32 || *position >= at(value).type.bits() ||
      constantOf(low)) {
    return false;
  }
  constexpr unsigned kMostFields = 8;
  uint64_t bits = 0;
  Value rest = low;
  for (unsigned n = 0; n < kMostFields && at(rest).is(Opcode::Or); ++n) {
    bits |= possibleBits(function_, at(rest).operands[1]);
    rest = at(rest).operands[0];
  }
  if ((bits | possibleBits(function_, rest)) >> *position != 0) return false;
  emitBinary(kAdd, use(low), use(high), def(value));
  return true;
}

/// An And that keeps too many low bits for an immediate, perhaps of a shifted value.
bool Selector::selectMask(Value value) {
  const uint64_t mask = constantOperand(value, Opcode::And).value_or(0);
  const unsigned bits = std::bit_width(mask), typeBits = at(value).type.bits();
  if (!isLowMask(mask) || bits == typeBits) return false;
  Value source = at(value).operands[0];
  uint64_t low = constantOperand(source, Opcode::LShr).value_or(typeBits);
  if (low < typeBits && low + bits <= typeBits && isFoldable(source, Opcode::LShr)) {
    source = at(source).operands[0];
  } else if ((bits == 16 && has(kZextH)) || (bits == 32 && has(kAddUw))) {
    emitExtension(def(value), use(source), bits, 64, Extension::Zero);
    return true;
  } else if (hoistsConstants()) {
    return false;
  } else {
    low = 0;
  }
  emitShifts(def(value), useLow(source), 64 - bits - low, kSrli, 64 - bits);
  return true;
}

void Selector::selectLogical(Value value, MachineOpcode opcode, MachineOpcode immediateOpcode,
                             MachineOpcode complementingOpcode) {
  const auto [left, right, unused] = at(value).operands;
  const Type type = at(value).type;
  auto known = constantOf(right);
  if (!known && has(complementingOpcode) && (complemented(left) || complemented(right))) {
    const auto [plain, opposite] =
        complemented(right) ? std::pair(left, right) : std::pair(right, left);
    const VirtualId inverted = use(complemented(opposite));
    emitBinary(complementingOpcode, use(plain), inverted, def(value));
    return;
  }
  if (!known) return selectPlain(value, opcode);
  // An i1 stays 0 or 1, and a narrow And leaves zeros above its result.
  if (type == kI1 || (opcode == kAnd && type.bits() < 32)) known = at(right).bits();
  if (opcode == kXor && known == 1 && isAbsorbable(left) && useCount(left) == 1 &&
      (at(left).is(Opcode::Compare) || at(left).is(Opcode::FCompare))) {
    return selectCompare(left, def(value), true);
  }
  if (!isImmediate(*known) && selectMask(value)) return;
  const Operand from = opcode == kAnd && *known >= 0 ? useLow(left) : use(left);
  if (isImmediate(*known)) {
    emitImmediate(immediateOpcode, from, *known, def(value));
  } else {
    emitBinary(opcode, from, use(right), def(value));
  }
}

}  // namespace tenon::riscv64
