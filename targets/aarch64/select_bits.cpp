// Selects logic, shifts and extensions.
//
// Extensions, masks of low bits and shifts by constants each pick a Field out of their operand. A
// chain of them is traced back to one Field, which is one bit-field instruction, or is nothing at
// all where its user can shift or extend an operand.
#include <algorithm>
#include <bit>

#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {
namespace {

constexpr unsigned kLongestTrace = 4;

}  // namespace

// Matching.

/// The field that `value` takes from its own operand.
std::optional<Selector::Field> Selector::ownField(Value value) const {
  const Instruction& instruction = at(value);
  const Value operand = instruction.operands[0];
  const unsigned bits = instruction.type.bits();
  switch (instruction.opcode) {
    case Opcode::ZeroExtend:
    case Opcode::SignExtend:
      return Field{operand, 0, at(operand).type.bits(), instruction.is(Opcode::SignExtend)};
    case Opcode::And:
      if (const auto mask = constantOperand(value, Opcode::And); mask && isLowMask(*mask)) {
        return Field{operand, 0, static_cast<unsigned>(std::popcount(*mask))};
      }
      return std::nullopt;
    case Opcode::LShr:
    case Opcode::AShr:
      if (const auto shift = constantOperand(value, instruction.opcode)) {
        const unsigned low = *shift % bits;
        return Field{operand, low, bits - low, instruction.is(Opcode::AShr)};
      }
      return std::nullopt;
    default: return std::nullopt;
  }
}

/// The same bits, from as early a value as has them.
Selector::Field Selector::traceField(Field field, unsigned resultBits) const {
  for (unsigned step = 0; step < kLongestTrace && field.position == 0; ++step) {
    const Instruction& source = at(field.source);
    if (!source.is(Opcode::Truncate) && !isAbsorbable(field.source)) break;
    Field earlier = field;
    earlier.source = source.operands[0];
    if (const auto shift = constantOperand(field.source, Opcode::Shl)) {
      if (*shift >= field.low + field.bits) break;
      earlier.position = *shift > field.low ? *shift - field.low : 0;
      earlier.low = field.low + earlier.position - *shift;
      earlier.bits -= earlier.position;
    } else if (const auto inner = ownField(field.source)) {
      if (field.low >= inner->bits) break;
      if (field.low + field.bits > inner->bits) {  // It takes in some of the inner extension.
        if (inner->isSigned && !field.isSigned) break;
        earlier.bits = inner->bits - field.low;
        earlier.isSigned = inner->isSigned;
      }
      earlier.low += inner->low;
    } else if (!source.is(Opcode::Truncate)) {
      break;
    }
    // Only an x register reaches these bits, and its sign would fill the result's upper half.
    if (earlier.isSigned && resultBits <= 32 && earlier.low + earlier.bits > 32) break;
    field = earlier;
  }
  return field;
}

std::optional<Selector::Field> Selector::matchField(Value value) const {
  const Value operand = at(value).operands[0];
  const unsigned bits = at(value).type.bits();
  if (const auto field = ownField(value)) return traceField(*field, bits);

  if (const auto shift = constantOperand(value, Opcode::Shl)) {
    const unsigned position = *shift % bits;
    const Field whole{operand, 0, bits - position};
    Field field = traceField(whole, bits);
    if (const auto inner = absorbedField(operand); inner && inner->bits < whole.bits)
      field = *inner;
    if (field.low + field.position != 0) field = whole;
    field.position = position;
    return field;
  }
  // (x << n) & (low bits << n).
  const auto mask = constantOperand(value, Opcode::And);
  const auto shift = mask ? constantOperand(operand, Opcode::Shl) : std::nullopt;
  if (!shift || *shift >= bits || !isLowMask(*mask >> *shift) || !isAbsorbable(operand)) {
    return std::nullopt;
  }
  return Field{.source = at(operand).operands[0],
               .bits = static_cast<unsigned>(std::popcount(*mask >> *shift)),
               .position = static_cast<unsigned>(*shift)};
}

/// The field that `value` is, if a user had better compute that itself.
std::optional<Selector::Field> Selector::absorbedField(Value value) const {
  const Instruction& instruction = at(value);
  const Value operand = instruction.operands[0];
  switch (instruction.opcode) {
    case Opcode::ZeroExtend:
      if (isDemanded(value) || isExtended(operand, Extension::Zero, 64)) return std::nullopt;
      break;
    case Opcode::SignExtend:  // An extending load serves all its users at once.
      if (isDemanded(value)) return std::nullopt;
      if (useCount(value) > 1 && at(operand).is(Opcode::Load) && useCount(operand) == 1) {
        return std::nullopt;
      }
      break;
    case Opcode::And:
    case Opcode::AShr:
    case Opcode::LShr:
      if (!isAbsorbable(value)) return std::nullopt;
      break;
    default: return std::nullopt;
  }
  return matchField(value);
}

Selector::Modified Selector::matchShifted(Value value) const {
  const Instruction& instruction = at(value);
  Shift shift = kShiftLeft;
  switch (instruction.opcode) {
    case Opcode::Shl: break;
    case Opcode::LShr: shift = kShiftRight; break;
    case Opcode::AShr: shift = kShiftArithmetic; break;
    default: return {value};
  }
  const unsigned bits = instruction.type.bits();
  const auto amount = constantOperand(value, instruction.opcode);
  if (!amount || *amount >= bits || !isAbsorbable(value)) return {value};
  if (shift != kShiftLeft && bits < 32) return {value};
  return {instruction.operands[0], shift, static_cast<uint8_t>(*amount)};
}

Selector::Modified Selector::matchShiftedOrExtended(Value value) const {
  constexpr unsigned kLongestShift = 4;
  const Modified shifted = matchShifted(value);
  const bool isShiftedLeft = shifted.modifier == kShiftLeft;
  const auto field = absorbedField(isShiftedLeft ? shifted.value : value);
  if (!field || field->low != 0 || field->bits < 8 || field->bits > 32) return shifted;
  const unsigned amount = field->position + (isShiftedLeft ? shifted.amount : 0);
  if (!std::has_single_bit(field->bits) || amount > kLongestShift) return shifted;
  const unsigned extend = (field->isSigned ? kSxtB : kUxtB) + std::countr_zero(field->bits / 8);
  return {field->source, static_cast<uint8_t>(extend), static_cast<uint8_t>(amount), true};
}

// Fields.

void Selector::emitField(VirtualId to, VirtualId from, const Field& field, unsigned width) {
  const unsigned end = field.low + field.bits + field.position;
  if (!field.isSigned) width = end > 32 ? 8 : 4;
  const std::initializer_list<Operand> operands{to, from};
  if (field.position != 0) {
    if (end >= width * 8) return emitImmediate(kLslImm, width, operands, field.position);
    emitImmediate(field.isSigned ? kSbfiz : kUbfiz, width, operands, field.bits, field.position);
  } else if (field.bits == width * 8) {
    emit(kMov, width, operands);
  } else if (end == width * 8) {
    emitImmediate(field.isSigned ? kAsrImm : kLsrImm, width, operands, field.low);
  } else if (field.low == 0 && !field.isSigned) {
    emitImmediate(kAndImm, width, operands, static_cast<int64_t>(lowMask(field.bits)));
  } else if (field.low == 0 && (end == 8 || end == 16 || end == 32)) {
    emit(end == 8 ? kSxtb : end == 16 ? kSxth : kSxtw, width, operands);
  } else {
    emitImmediate(field.isSigned ? kSbfx : kUbfx, width, operands, field.bits, field.low);
  }
}

void Selector::emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                             Extension extension) {
  emitField(to, from, {.bits = fromBits, .isSigned = extension == Extension::Sign},
            toBits > 32 ? 8 : 4);
}

bool Selector::selectField(Value value) {
  const auto field = matchField(value);
  if (field) emitField(def(value), use(field->source), *field, widthOf(value));
  return field.has_value();
}

// Logic.

bool Selector::selectLogicalImmediate(Value value, MachineOpcode opcode) {
  const Instruction& instruction = at(value);
  const Value left = instruction.operands[0];
  const Instruction& right = at(instruction.operands[1]);
  const unsigned width = widthOf(value);
  const bool isBoolean = instruction.type == kI1;
  if (opcode == kEorImm && right.signedValue() == -1 && !isBoolean) {
    const Modified last = matchShifted(left);
    emitImmediate(kMvn, width, {def(value), use(last.value)}, last.amount, last.modifier);
    return true;
  }
  uint64_t bits = right.bits();
  // Above a narrow type the constant may have ones, unless an And has to clear what lies there.
  if (!encodeLogical(bits, width) && !isBoolean &&
      (opcode != kAndImm || isExtended(left, Extension::Zero, 32))) {
    bits |= ~lowMask(instruction.type.bits());
  }
  if (!encodeLogical(bits, width)) return false;
  emitImmediate(opcode, width, {def(value), use(left)}, static_cast<int64_t>(bits));
  return true;
}

/// (kept & ~mask) | inserted, where `inserted` is a field that fills the mask.
bool Selector::selectInsertion(Value value, Value kept, Value inserted) {
  const auto mask = constantOperand(kept, Opcode::And);
  if (!mask || !isFoldable(kept, Opcode::And) || !isInThisBlock(inserted)) return false;
  const auto field = matchField(inserted);
  if (!field || field->isSigned || field->low + field->bits > widthOf(value) * 8) return false;
  if ((*mask ^ lowMask(at(value).type.bits())) != lowMask(field->bits) << field->position) {
    return false;
  }
  emitImmediate(field->position != 0 ? kBfi : kBfxil, widthOf(value),
                {def(value), use(at(kept).operands[0]), use(field->source)}, field->bits,
                field->position + field->low);
  return true;
}

/// (high << n) | (low >> (width - n)).
bool Selector::selectFunnelShift(Value value, Value high, Value low) {
  const Modified left = matchShifted(high);
  if (left.isPlain() || left.modifier != kShiftLeft) return false;
  const Modified right = matchShifted(low);
  if (right.modifier != kShiftRight || left.amount + right.amount != widthOf(value) * 8)
    return false;
  emitImmediate(kExtr, widthOf(value), {def(value), use(left.value), use(right.value)},
                right.amount);
  return true;
}

void Selector::selectLogical(Value value, MachineOpcode opcode, MachineOpcode immediateOpcode,
                             MachineOpcode invertingOpcode) {
  Value left = at(value).operands[0], right = at(value).operands[1];
  const bool isBoolean = at(value).type == kI1;
  if (isBoolean && (opcode == kEor ? isFoldable(left, Opcode::FCompare) && constantOf(right)
                                   : static_cast<bool>(chainableOperand(value)))) {
    return selectSet(value, value, kCset);
  }
  if (constantOf(right)) {
    if (opcode == kAnd && selectField(value)) return;
    if (selectLogicalImmediate(value, immediateOpcode)) return;
  }
  for (unsigned side = 0; side < 2; ++side, std::swap(left, right)) {
    if (opcode == kOrr && !isBoolean &&
        (selectInsertion(value, left, right) || selectFunnelShift(value, left, right))) {
      return;
    }
    const bool isInverted = at(right).is(Opcode::Xor) && isConstant(at(right).operands[1], -1);
    if (isInverted && isAbsorbable(right) && (!isBoolean || opcode == kAnd)) {
      const Modified last = matchShifted(at(right).operands[0]);
      return emitImmediate(invertingOpcode, widthOf(value),
                           {def(value), use(left), use(last.value)}, last.amount, last.modifier);
    }
  }
  if (matchShifted(right).isPlain() && !matchShifted(left).isPlain()) std::swap(left, right);
  const Modified last = matchShifted(right);
  emitImmediate(opcode, widthOf(value), {def(value), use(left), use(last.value)}, last.amount,
                last.modifier);
}

// Shifts and counts.

/// The hardware reads only the low 5 or 6 bits of an amount.
Value Selector::shiftAmount(Value amount, unsigned bits) const {
  const auto field = absorbedField(amount);
  const bool keepsThose =
      field && field->low + field->position == 0 && field->bits >= (bits > 32 ? 6U : 5U);
  return keepsThose ? field->source : amount;
}

void Selector::selectShift(Value value, MachineOpcode opcode, Extension extension) {
  if (selectField(value)) return;
  const Instruction& shift = at(value);
  emit(opcode, widthOf(value),
       {def(value), useExtended(shift.operands[0], extension),
        use(shiftAmount(shift.operands[1], shift.type.bits()))});
}

void Selector::selectRotate(Value value) {
  const auto amount = constantOperand(value, Opcode::RotateRight);
  if (!amount) return selectShift(value, kRor, Extension::None);
  const VirtualId from = use(at(value).operands[0]);
  emitImmediate(kExtr, widthOf(value), {def(value), from, from},
                static_cast<int64_t>(*amount % at(value).type.bits()));
}

void Selector::selectBitCount(Value value) {
  const unsigned width = widthOf(value);
  const VirtualId from = use(at(value).operands[0]);
  if (at(value).is(Opcode::TrailingZeros)) {
    const VirtualId reversed = temporary();
    emit(kRbit, width, {reversed, from});
    emit(kClz, width, {def(value), reversed});
    return;
  }
  // Only the vector unit counts ones.
  const VirtualId bytes = temporary(kF64), counts = temporary(kF64), total = temporary(kF64);
  emitConversion(kFmovIn, bytes, width, from, width);
  emit(kVCnt, 8, {counts, bytes});
  emit(kVAddv, 8, {total, counts});
  emitConversion(kFmovOut, def(value), 4, total, 4);
}

}  // namespace tenon::aarch64
