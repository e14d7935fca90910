// Selects integer arithmetic. Most of it is one data-processing instruction, whose last operand
// takes an immediate or a shift for free.
#include <algorithm>
#include <bit>

#include "tenon/targets/arm/immediates.h"
#include "tenon/targets/arm/selector.h"

namespace tenon::arm {
namespace {

using enum Opcode;

Flexible flexibleConstant(uint32_t bits) {
  return {.immediate = bits, .isWide = !isImmediate(bits)};
}

/// How many instructions it takes to have `bits` as a last operand.
int costOf(uint32_t bits) {
  if (isImmediate(bits)) return 0;
  return bits <= UINT16_MAX || isImmediate(~bits) ? 1 : 2;
}

/// `left opcode bits`, or the same by the instruction that takes the negated or inverted constant.
Computation withConstant(MachineOpcode opcode, Value left, uint32_t bits) {
  const auto cheaperOf = [&](MachineOpcode other, uint32_t otherBits) -> Computation {
    if (costOf(otherBits) < costOf(bits)) return {other, left, flexibleConstant(otherBits)};
    return {opcode, left, flexibleConstant(bits)};
  };
  switch (opcode) {
    case kAdd: return cheaperOf(kSub, -bits);
    case kSub: return cheaperOf(kAdd, -bits);
    case kCmp: return cheaperOf(kCmn, -bits);
    case kAnd: return cheaperOf(kBic, ~bits);
    case kAdc: return cheaperOf(kSbc, ~bits);
    case kSbc: return cheaperOf(kAdc, ~bits);
    default: return {opcode, left, flexibleConstant(bits)};
  }
}

/// The instruction that gives the same result once the operands are exchanged, if there is one.
std::optional<MachineOpcode> reversed(MachineOpcode opcode) {
  switch (opcode) {
    case kSub: return kRsb;
    case kSbc: return kRsc;
    case kBic:
    case kCmp: return std::nullopt;
    default: return opcode;
  }
}

}  // namespace

std::optional<Flexible> ArmSelector::matchShift(Value value) const {
  const Instruction& shift = at(value);
  constexpr std::array kByShift{Shl, LShr, AShr, RotateRight};
  const auto* found = std::ranges::find(kByShift, shift.opcode);
  // Only a left shift keeps a narrow value's unknown upper bits out of its result.
  if (found == kByShift.end() || (shift.type != kI32 && !shift.is(Shl))) return std::nullopt;
  const auto kind = static_cast<Shift>(found - kByShift.begin());
  const auto amount = constantOf(shift.operands[1]);
  if (!amount) return Flexible{shift.operands[0], shift.operands[1], kind};
  // A zero in the field of any other kind means something else.
  const auto scale = static_cast<uint8_t>(*amount & 31);
  return Flexible{shift.operands[0], {}, scale == 0 ? Shift::Lsl : kind, scale};
}

Flexible ArmSelector::matchFlexible(Value value) const {
  if (constantOf(value)) return flexibleConstant(at(value).bits());
  if (isInThisBlock(value)) {
    const auto shift = matchShift(value);
    if (shift && (!shift->amount || useCount(value) == 1)) return *shift;
  }
  return {value};
}

Computation ArmSelector::matchMove(Value value) const {
  if (constantOf(value)) {
    const auto bits = static_cast<uint32_t>(at(value).bits());
    if (isImmediate(~bits)) return {kMvn, {}, {.immediate = ~bits}};
    if (!isImmediate(bits) && bits <= UINT16_MAX) return {kMovw, {}, {.immediate = bits}};
  }
  return {kMov, {}, matchFlexible(value)};
}

Computation ArmSelector::matchBinary(MachineOpcode opcode, Value left, Value right) const {
  if (const auto number = constantOf(right)) {
    // Logic keeps the zeros above a narrow value; sums are free to take the nearer constant.
    const Computation direct =
        withConstant(opcode, left, opcode == kAdd || opcode == kSub ? *number : at(right).bits());
    // A constant that needs a register leaves the last operand free for a shift.
    if (!direct.right.isWide || direct.opcode != opcode || reversed(opcode) != opcode ||
        typeOf(left) != kI32 || !matchFlexible(left).isShifted()) {
      return direct;
    }
    return {opcode, right, matchFlexible(left)};
  }
  const Flexible last = matchFlexible(right);
  const auto other = reversed(opcode);
  if (other && !last.isShifted()) {
    const Flexible first = matchFlexible(left);
    if (first.isShifted() || !first.value) return {*other, right, first};
  }
  return {opcode, left, last};
}

/// For an Add, Sub, And, Or or Xor.
Computation ArmSelector::matchArithmetic(Value value) const {
  const auto [left, right, unused] = at(value).operands;
  const auto isInversion = [&](Value candidate) {
    return at(candidate).is(Xor) && typeOf(candidate) != kI1 &&
           isConstant(operand(candidate, 1), -1);
  };
  switch (at(value).opcode) {
    case Add: return matchBinary(kAdd, left, right);
    case Sub: return matchBinary(kSub, left, right);
    case Or: return matchBinary(kOrr, left, right);
    case Xor:
      if (isInversion(value)) return {kMvn, {}, matchFlexible(left)};
      return matchBinary(kEor, left, right);
    default:
      for (const auto& [kept, mask] : {std::pair(left, right), std::pair(right, left)}) {
        if (isInversion(mask) && isInThisBlock(mask)) {
          return {kBic, kept, matchFlexible(operand(mask, 0))};
        }
      }
      return matchBinary(kAnd, left, right);
  }
}

MachineInstruction& ArmSelector::emitComputation(const Computation& computation, VirtualId to,
                                                 Cond condition, VirtualId otherwise) {
  const Flexible& right = computation.right;
  std::array<Operand, 5> operands;
  size_t count = 0;
  if (to) operands[count++] = to;
  if (otherwise) operands[count++] = otherwise;
  if (computation.left) operands[count++] = use(computation.left);
  if (right.isWide) operands[count++] = constant(kI32, right.immediate);
  if (right.value) operands[count++] = use(right.value);
  if (right.amount) operands[count++] = use(right.amount);

  MachineInstruction& instruction =
      emit(computation.opcode, otherwise ? kConditionalShape : kShapes[computation.opcode],
           kWordBytes, std::span(operands.data(), count));
  instruction.modifier = option(condition) | option(right.shift);
  instruction.scale = right.scale;
  instruction.immediate = right.immediate;
  return instruction;
}

void ArmSelector::emitField(MachineOpcode opcode, VirtualId to, VirtualId from, unsigned lowest,
                            unsigned bits) {
  MachineInstruction& instruction = emit(opcode, kWordBytes, {to, from});
  instruction.scale = lowest;
  instruction.immediate = bits;
}

void ArmSelector::selectAddOrSubtract(Value value) {
  const auto [left, right, unused] = at(value).operands;
  const auto selectAs = [&](Value sum, Value term) {
    return selectWithCarry(value, sum, term) || selectOnCondition(value, sum, term) ||
           selectAccumulation(value, sum, term);
  };
  if (selectAs(left, right) || (at(value).is(Add) && selectAs(right, left))) return;
  emitComputation(matchArithmetic(value), def(value));
}

/// Selects `value`, which adds or subtracts `term`, if one instruction can also make the term.
bool ArmSelector::selectAccumulation(Value value, Value sum, Value term) {
  const bool adds = at(value).is(Add);
  if (constantOf(sum) || useCount(term) != 1 || !isInThisBlock(term)) return false;
  const auto [first, second, unused] = at(term).operands;
  if (at(term).is(Mul) ||
      (adds && at(term).is(SMulHigh) && !findEarlier(term, Mul, first, second))) {
    const MachineOpcode opcode = at(term).is(SMulHigh) ? kSmmla : adds ? kMla : kMls;
    if (at(term).is(Mul) && matchScaling(term)) return false;
    if (opcode == kMla && selectHalfProduct(value, term, sum)) return true;
    emit(opcode, kWordBytes, {def(value), use(first), use(second), use(sum)});
    return true;
  }
  if (!adds) return false;

  const bool isSigned = at(term).is(SignExtend);
  unsigned bits = 0;
  if (isSigned || at(term).is(ZeroExtend)) {
    const Extension extension = isSigned ? Extension::Sign : Extension::Zero;
    if (!isFoldableLoad(first) && !isExtended(first, extension, 32)) bits = typeOf(first).bits();
  } else if (at(term).is(And) && constantOf(second) && isLowMask(at(second).bits())) {
    bits = std::popcount(at(second).bits());
  }
  if (bits != 8 && bits != 16) return false;
  const MachineOpcode opcode =
      bits == 8 ? (isSigned ? kSxtab : kUxtab) : (isSigned ? kSxtah : kUxtah);
  emit(opcode, kWordBytes, {def(value), use(sum), use(first)});
  return true;
}

/// A product with one more or one less than a power of two.
std::optional<Computation> ArmSelector::matchScaling(Value value) const {
  const Value left = operand(value, 0);
  const auto factor = constantOf(operand(value, 1));
  if (!factor) return std::nullopt;
  for (const auto& [opcode, power] : {std::pair<MachineOpcode, uint32_t>(kAdd, *factor - 1),
                                      {kRsb, *factor + 1},
                                      {kSub, 1 - *factor}}) {
    if (!std::has_single_bit(power)) continue;
    return Computation{opcode, left, {.value = left, .scale = uint8_t(std::countr_zero(power))}};
  }
  return std::nullopt;
}

/// Where the i32 `value` is found as a signed half of some register.
std::optional<Half> ArmSelector::matchHalf(Value value) const {
  if (const auto known = constantOf(value))
    return fitsSigned(*known, 16) ? std::optional(Half{value}) : std::nullopt;
  const Value source = operand(value, 0);
  const bool isTop = constantOperand(value, AShr) == 16U;
  if (!isTop && !(at(value).is(SignExtend) && typeOf(source).bits() <= 16)) return std::nullopt;
  // Looking past a value that is made anyway would only keep its operand alive.
  if (!isAbsorbable(value) || (!isTop && (typeOf(source) != kI16 || at(source).is(Load))))
    return Half{value};
  return Half{source, isTop};
}

/// Selects `value` as `product`, plus any `sum`, if that spares extracting a half.
bool ArmSelector::selectHalfProduct(Value value, Value product, Value sum) {
  if (typeOf(product) != kI32) return false;
  auto left = matchHalf(operand(product, 0));
  auto right = left ? matchHalf(operand(product, 1)) : std::nullopt;
  if (!right || (left->source == operand(product, 0) && right->source == operand(product, 1)))
    return false;
  if (right->isTop) std::swap(left, right);
  const unsigned tops = left->isTop + right->isTop;
  if (sum) {
    emit(std::array{kSmlabb, kSmlatb, kSmlatt}[tops], kWordBytes,
         {def(value), use(left->source), use(right->source), use(sum)});
  } else {
    emit(std::array{kSmulbb, kSmultb, kSmultt}[tops], kWordBytes,
         {def(value), use(left->source), use(right->source)});
  }
  return true;
}

void ArmSelector::selectMultiply(Value value) {
  if (const auto scaling = matchScaling(value)) {
    emitComputation(*scaling, def(value));
  } else if (!selectHalfProduct(value, value, {})) {
    emit(kMul, kWordBytes, {def(value), use(operand(value, 0)), use(operand(value, 1))});
  }
}

void ArmSelector::selectAnd(Value value) {
  const auto [left, right, unused] = at(value).operands;
  if (selectOnCondition(value, left, right) || selectOnCondition(value, right, left)) return;
  const uint32_t mask = constantOf(right) ? at(right).bits() : 0;
  const bool needsRegister = !isImmediate(mask) && !isImmediate(~mask);
  if (isLowMask(mask)) {
    const unsigned bits = std::popcount(mask);
    const bool isShifted = (at(left).is(LShr) || at(left).is(AShr)) && isInThisBlock(left);
    const auto lowest = isShifted ? constantOf(operand(left, 1)) : std::nullopt;
    if (lowest && *lowest >= 0 && *lowest + bits <= typeOf(value).bits()) {
      return emitField(kUbfx, def(value), use(operand(left, 0)), *lowest, bits);
    }
    if (needsRegister) return emitExtension(def(value), use(left), bits, 32, Extension::Zero);
  }
  if (needsRegister && isLowMask(~mask >> std::countr_one(mask))) {
    return emitField(kBfc, def(value), use(left), std::countr_one(mask), std::popcount(~mask));
  }
  emitComputation(matchArithmetic(value), def(value));
}

void ArmSelector::selectShift(Value value) {
  const auto [from, by, unused] = at(value).operands;
  const bool isSigned = at(value).is(AShr);
  const bool goesRight = isSigned || at(value).is(LShr);
  const unsigned bits = typeOf(value).bits();
  if (goesRight && constantOf(by)) {
    const MachineOpcode extract = isSigned ? kSbfx : kUbfx;
    const unsigned down = std::min<uint64_t>(at(by).bits(), bits - 1);
    if (isFoldable(from, Shl) && constantOf(operand(from, 1)) &&
        at(operand(from, 1)).bits() <= down) {
      const unsigned up = at(operand(from, 1)).bits();
      return emitField(extract, def(value), use(operand(from, 0)), down - up, bits - down);
    }
    if (bits < 32) return emitField(extract, def(value), use(from), down, bits - down);
  }
  if (const auto shift = matchShift(value)) {
    emitComputation({kMov, {}, *shift}, def(value));
    return;
  }
  const VirtualId word = useWord(from, isSigned ? Extension::Sign : Extension::Zero);
  emit(kMov, kWordBytes, {def(value), word, use(by)}).modifier =
      option(isSigned ? Shift::Asr : Shift::Lsr);
}

void ArmSelector::selectBitOperation(Value value) {
  VirtualId from = use(operand(value, 0));
  MachineOpcode opcode = kClz;
  if (at(value).is(ByteSwap)) opcode = typeOf(value) == kI16 ? kRev16 : kRev;
  if (at(value).is(BitReverse)) opcode = kRbit;
  if (at(value).is(TrailingZeros)) {
    const VirtualId mirrored = temporary();
    emit(kRbit, kWordBytes, {mirrored, from});
    from = mirrored;
  }
  emit(opcode, kWordBytes, {def(value), from});
}

void ArmSelector::selectIntegerExtension(Value value) {
  const Value from = operand(value, 0);
  const bool isSigned = at(value).is(SignExtend);
  if (isSigned && isFoldableLoad(from) && typeOf(from) != kI1) {
    return emitLoad(def(value), from, Extension::Sign);
  }
  if (isSigned && isCondition(from)) {
    const Cond condition = emitCondition(from);
    emitComputation({kMvn}, def(value), condition, constant(kI32, 0));
    return;
  }
  if (isFoldable(from, ByteSwap) && typeOf(from) == kI16 &&
      (isSigned || isExtended(operand(from, 0), Extension::Zero, 32))) {
    emit(isSigned ? kRevsh : kRev16, kWordBytes, {def(value), use(operand(from, 0))});
    return;
  }
  if (isFoldable(from, Truncate)) {
    const unsigned bits = typeOf(from).bits();
    const Flexible source = matchFlexible(operand(from, 0));
    const bool goesRight = source.shift == Shift::Lsr || source.shift == Shift::Asr;
    if (goesRight && !source.amount && source.scale + bits <= 32) {
      return emitField(isSigned ? kSbfx : kUbfx, def(value), use(source.value), source.scale, bits);
    }
  }
  selectExtension(value);
}

void ArmSelector::emitExtension(VirtualId to, VirtualId from, unsigned fromBits,
                                unsigned /*toBits*/, Extension extension) {
  const bool isSigned = extension == Extension::Sign;
  switch (fromBits) {
    case 8: emit(isSigned ? kSxtb : kUxtb, kWordBytes, {to, from}); return;
    case 16: emit(isSigned ? kSxth : kUxth, kWordBytes, {to, from}); return;
    default: return emitField(isSigned ? kSbfx : kUbfx, to, from, 0, fromBits);
  }
}

}  // namespace tenon::arm
