// Integer arithmetic.
#include <algorithm>

#include "tenon/targets/x86_64/selector.h"

namespace tenon::x86_64 {
namespace {

MachineOpcode extensionOf(unsigned fromBits, Extension extension) {
  const bool isSigned = extension == Extension::Sign;
  if (fromBits == 8) return isSigned ? op::Movsx8 : op::Movzx8;
  if (fromBits == 16) return isSigned ? op::Movsx16 : op::Movzx16;
  return isSigned ? op::Movsx32 : op::Mov;
}

/// Writing 32 bits clears the other 32, so only a sign needs the wide form.
unsigned extensionWidth(unsigned toBits, Extension extension) {
  return extension == Extension::Sign && toBits > 32 ? 8 : 4;
}

}  // namespace

void Selector::emitExtension(VirtualId to, VirtualId from, unsigned fromBits, unsigned toBits,
                             Extension extension) {
  const unsigned width = extensionWidth(toBits, extension);
  if (fromBits > 1) {
    emit(extensionOf(fromBits, extension), width, {to, from});
  } else if (extension == Extension::Sign) {
    emit(op::Neg, width, {to, from});
  } else {
    emit(op::AndImm, 4, {to, from}).immediate = 1;
  }
}

void Selector::selectExtend(Value value) {
  const Value operand = at(value).operands[0];
  if (!isFoldableLoad(operand)) return selectExtension(value);
  const Extension extension = at(value).is(Opcode::SignExtend) ? Extension::Sign : Extension::Zero;
  emit(extensionOf(at(operand).type.bits(), extension),
       extensionWidth(at(value).type.bits(), extension), {def(value)}, memoryOf(operand));
}

std::optional<Selector::AluRows> Selector::aluRowsOf(Opcode opcode) {
  switch (opcode) {
    case Opcode::Add: return AluRows{op::Add, op::AddImm, op::AddMemory};
    case Opcode::Sub: return AluRows{op::Sub, op::SubImm, op::SubMemory};
    case Opcode::And: return AluRows{op::And, op::AndImm, op::AndMemory};
    case Opcode::Or: return AluRows{op::Or, op::OrImm, op::OrMemory};
    case Opcode::Xor: return AluRows{op::Xor, op::XorImm, op::XorMemory};
    default: return std::nullopt;
  }
}

void Selector::selectAlu(Value value) {
  const Instruction& instruction = at(value);
  Value left = instruction.operands[0];
  Value right = instruction.operands[1];
  const unsigned width = widthOf(value);
  const AluRows rows = *aluRowsOf(instruction.opcode);
  if (selectWithCarry(value) || (instruction.is(Opcode::Add) && selectAsLea(value))) return;
  if (instruction.is(Opcode::And) && constantOf(right) && selectMask(value, at(right).bits()))
    return;
  if (has(op::Andn) && selectBitManipulation(value)) return;

  if (instruction.is(Opcode::Sub) && isConstant(left, 0)) {
    emit(op::Neg, width, {def(value), use(right)});
  } else if (instruction.is(Opcode::Xor) && isConstant(right, -1) && instruction.type != kI1) {
    emit(op::Not, width, {def(value), use(left)});
  } else if (const auto immediate = immediateOf(right)) {
    emit(rows.withImmediate, width, {def(value), use(left)}).immediate =
        instruction.type == kI1 ? *immediate & 1 : *immediate;
  } else {
    const bool isLeftBetterLast = isInMemory(left, width) && !isInMemory(right, width);
    if (instruction.has(trait::kCommutative) && isLeftBetterLast) std::swap(left, right);
    emitWithRm(rows.withRegister, width, right, width, def(value), use(left));
  }
}

/// The instructions of BMI that combine a value with a mask, and make that mask too.
bool Selector::selectBitManipulation(Value value) {
  using enum Opcode;
  const bool isAnd = at(value).is(And);
  const unsigned width = at(value).type.bytes();
  if ((!isAnd && !at(value).is(Xor)) || width < 4) return false;
  const auto decremented = [&](Value sum) {
    return isFoldable(sum, Add) && isConstant(at(sum).operands[1], -1) ? at(sum).operands[0]
                                                                       : Value();
  };
  const auto shiftOf = [&](Value shift, int64_t shifted) {
    const bool matches =
        shift && isFoldable(shift, Shl) && isConstant(at(shift).operands[0], shifted);
    return matches ? at(shift).operands[1] : Value();
  };
  for (const unsigned side : {0, 1}) {
    const Value source = at(value).operands[side];
    const Value mask = at(value).operands[1 - side];
    Value lowBits = shiftOf(decremented(mask), 1);
    if (!lowBits) lowBits = shiftOf(complemented(mask), -1);
    if (decremented(mask) == source) {
      emit(isAnd ? op::Blsr : op::Blsmsk, width, {def(value), use(source)});
    } else if (!isAnd) {
      continue;
    } else if (isFoldable(mask, Sub) && isConstant(at(mask).operands[0], 0) &&
               at(mask).operands[1] == source) {
      emit(op::Blsi, width, {def(value), use(source)});
    } else if (lowBits && has(op::Bzhi)) {
      emitWithRm(op::Bzhi, width, source, width, def(value), use(lowBits));
    } else if (complemented(mask) && !constantOf(source)) {
      emitWithRm(op::Andn, width, source, width, def(value), use(complemented(mask)));
    } else {
      continue;
    }
    return true;
  }
  return false;
}

bool Selector::selectMask(Value value, uint64_t mask) {
  const Value operand = at(value).operands[0];
  if (mask == 0xFF || mask == 0xFFFF || (mask == 0xFFFFFFFF && at(value).type == kI64)) {
    // The low bytes of a load are at its own address.
    emitWithRm(extensionOf(std::bit_width(mask), Extension::Zero), 4, operand,
               at(operand).type.bytes(), def(value));
    return true;
  }
  if (!fitsUnsigned(mask, 32)) return false;
  emit(op::AndImm, 4, {def(value), use(operand)}).immediate = signExtend(mask, 32);
  return true;
}

/// `add` and `adc`, or `sub` and `sbb`.
bool Selector::selectWordPair(Value value, Value sum, Value carry) {
  const auto low = matchCarry(value, carry);
  if (!low || !low->result) return false;
  const bool adds = at(value).is(Opcode::Add);
  markCovered(low->result);
  const auto emitWord = [&](AluRows rows, Value result, Value left, Value right, Value compared) {
    const auto isLoad = [&](Value each) { return isFoldableLoad(each, each == compared ? 2 : 1); };
    if (adds && isLoad(left) && !immediateOf(right)) std::swap(left, right);
    if (const auto immediate = immediateOf(right)) {
      emit(rows.withImmediate, 8, {def(result), use(left)}).immediate = *immediate;
    } else if (isLoad(right) && left != right) {
      emit(rows.withRegister, 8, {def(result), use(left)}, memoryOf(right));
    } else {
      emit(rows.withRegister, 8, {def(result), use(left), use(right)});
    }
  };
  emitWord(*aluRowsOf(at(value).opcode), low->result, low->left, low->right,
           at(at(carry).operands[0]).operands[1]);
  const AluRows rows = adds ? AluRows{op::Adc, op::AdcImm} : AluRows{op::Sbb, op::SbbImm};
  if (isFoldable(sum, at(value).opcode) && !isDemanded(sum) && sum != low->result) {
    emitWord(rows, value, at(sum).operands[0], at(sum).operands[1], {});
  } else {
    emit(rows.withImmediate, 8, {def(value), use(sum)});
  }
  return true;
}

/// Adds or subtracts the outcome of an unsigned comparison straight from the carry flag.
bool Selector::selectWithCarry(Value value) {
  const bool isAdd = at(value).is(Opcode::Add);
  if (!isAdd && !at(value).is(Opcode::Sub)) return false;
  for (unsigned side = isAdd ? 0 : 1; side < 2; ++side) {
    const Value extension = at(value).operands[side];
    if (!isFoldable(extension, Opcode::ZeroExtend)) continue;
    if (selectWordPair(value, at(value).operands[1 - side], extension)) return true;
    const Value compare = at(extension).operands[0];
    if (!isFoldable(compare, Opcode::Compare) || at(compare).condition() != Condition::Ult ||
        isConstant(at(compare).operands[1], 0)) {
      continue;
    }
    const unsigned bytes = at(at(compare).operands[0]).type.bytes();
    if (const auto immediate = immediateOf(at(compare).operands[1])) {
      emit(op::CmpImm, bytes, {use(at(compare).operands[0])}).immediate = *immediate;
    } else {
      emitWithRm(op::Cmp, bytes, at(compare).operands[1], bytes, use(at(compare).operands[0]));
    }
    emit(isAdd ? op::AdcImm : op::SbbImm, widthOf(value),
         {def(value), use(at(value).operands[1 - side])});
    return true;
  }
  return false;
}

/// Only where one `lea` does the work of two instructions; a plain sum becomes one later, if its
/// registers call for that.
bool Selector::selectAsLea(Value value) {
  AddressParts parts{.base = at(value).operands[0], .index = at(value).operands[1]};
  unsigned merged = 0;
  const auto takeConstant = [&](Value& term) {
    if (parts.offset != 0 || !isFoldable(term, Opcode::Add) || !immediateOf(at(term).operands[1]))
      return;
    parts.offset = static_cast<int32_t>(*immediateOf(at(term).operands[1]));
    term = at(term).operands[0];
    ++merged;
  };
  const auto isScaled = [&](Value term) {
    if (!at(term).is(Opcode::Shl) || !isInThisBlock(term) || isDemanded(term)) return false;
    const auto shift = constantOf(at(term).operands[1]);
    return shift && fitsUnsigned(*shift, 2);
  };

  if (const auto immediate = immediateOf(parts.index)) {
    const Value sum = parts.base;
    parts = {.index = sum, .offset = static_cast<int32_t>(*immediate)};
    if (isFoldable(sum, Opcode::Add) && !isInMemory(at(sum).operands[0], widthOf(value)) &&
        !isInMemory(at(sum).operands[1], widthOf(value))) {
      parts.base = at(sum).operands[0];
      parts.index = at(sum).operands[1];
      ++merged;
    }
  } else {
    takeConstant(parts.base);
    takeConstant(parts.index);
  }
  if (parts.base && (isScaled(parts.base) || at(parts.index).is(Opcode::LocalAddress)) &&
      !isScaled(parts.index)) {
    std::swap(parts.base, parts.index);
  }
  if (isScaled(parts.index)) {
    parts.scale = static_cast<uint8_t>(*constantOf(at(parts.index).operands[1]));
    parts.index = at(parts.index).operands[0];
    ++merged;
  }
  if (parts.base && at(parts.base).is(Opcode::LocalAddress) && parts.offset == 0) {
    parts.symbolic = slotOf(at(parts.base).local());
    parts.offset = at(parts.base).immediate;
    parts.base = {};
    ++merged;
  }
  if (merged != 0) emit(op::Lea, widthOf(value), {def(value)}, use(parts));
  return merged != 0;
}

/// Whether `value` is a phi of this block, or a later step of an unrolled hash.
bool Selector::continuesRecurrence(Value value) const {
  const auto isProduct = [&](Value each) {
    return at(each).is(Opcode::Mul) && immediateOf(at(each).operands[1]);
  };
  const Instruction& step = at(value);
  if (!isInThisBlock(value)) return false;
  return step.is(Opcode::Phi) || ((step.is(Opcode::Add) || step.is(Opcode::Xor)) &&
                                  (isProduct(step.operands[0]) || isProduct(step.operands[1])));
}

void Selector::selectMultiply(Value value) {
  Value left = at(value).operands[0];
  Value right = at(value).operands[1];
  const unsigned width = widthOf(value);
  if (const auto factor = immediateOf(right)) {
    if (*factor == 3 || *factor == 5 || *factor == 9) {
      const auto scale = static_cast<uint8_t>(std::countr_zero<uint64_t>(*factor - 1));
      emit(op::Lea, width, {def(value)}, {.base = use(left), .index = use(left), .scale = scale});
    } else if (continuesRecurrence(left) && *factor > 0 &&
               (std::has_single_bit<uint64_t>(*factor - 1) ||
                std::has_single_bit<uint64_t>(*factor + 1))) {
      // Each turn of a loop waits for the one before it, and these two take a cycle less.
      const bool adds = std::has_single_bit<uint64_t>(*factor - 1);
      const VirtualId shifted = temporary();
      emit(op::ShlImm, width, {shifted, use(left)}).immediate =
          std::countr_zero<uint64_t>(adds ? *factor - 1 : *factor + 1);
      emit(adds ? op::Add : op::Sub, width, {def(value), shifted, use(left)});
    } else {
      emitWithRm(op::ImulImm, width, left, width, def(value)).immediate = *factor;
    }
  } else if (const Value high = earlierTwin(value, Opcode::UMulHigh)) {
    def(high);
    twins_ = {high, value};
  } else if (twins_.earlier == value) {
    selectWide(value, op::MulWide, Opcode::Mul, Opcode::UMulHigh);
  } else {
    if (isInMemory(left, width)) std::swap(left, right);
    emitWithRm(op::Imul, width, right, width, def(value), use(left));
  }
}

/// An `opcode` on the same operands, shortly before `value`, that is free to compute both.
Value Selector::earlierTwin(Value value, Opcode opcode) const {
  constexpr unsigned kWindow = 8;
  if (twins_.earlier) return {};
  Value other = at(value).previous;
  for (unsigned steps = 0; other && steps < kWindow; ++steps, other = at(other).previous) {
    if (at(other).is(opcode) && at(other).operands[0] == at(value).operands[0] &&
        at(other).operands[1] == at(value).operands[1]) {
      return other;
    }
  }
  return {};
}

/// The instructions that take one operand in rax, and leave two results in rax and rdx.
void Selector::selectWide(Value value, MachineOpcode opcode, Opcode inRax, Opcode inRdx) {
  const bool isInRax = at(value).is(inRax);
  Value twin;
  if (twins_.earlier == value) {
    twin = twins_.later;
    twins_ = {};
  } else if (opcode != op::ImulWide && !immediateOf(at(value).operands[1])) {
    if (const Value earlier = earlierTwin(value, isInRax ? inRdx : inRax)) {
      def(earlier);
      twins_ = {earlier, value};
      return;
    }
  }
  Value left = at(value).operands[0];
  Value right = at(value).operands[1];
  const uint32_t uses = twin ? 2 : 1;
  const auto isLoad = [&](Value each) { return isFoldableLoad(each, uses) && left != right; };
  if (inRax == Opcode::Mul && (at(right).has(trait::kUnplaced) || isLoad(left)))
    std::swap(left, right);
  const VirtualId first = use(left);
  const VirtualId other = twin ? def(twin) : VirtualId();
  isLoad(right) && at(right).type.bytes() == widthOf(value)
      ? emit(opcode, widthOf(value), {}, memoryOf(right))
      : emit(opcode, widthOf(value), {use(right)});
  addFixedUse(first, rax);
  addFixedDef(isInRax ? def(value) : other, rax);
  addFixedDef(isInRax ? other : def(value), rdx);
}

void Selector::selectShift(Value value) {
  const Instruction& instruction = at(value);
  const bool isLeft = instruction.is(Opcode::Shl);
  const bool isLogical = instruction.is(Opcode::LShr);
  const unsigned width = widthOf(value);
  const Extension extension = isLeft      ? Extension::None
                              : isLogical ? Extension::Zero
                                          : Extension::Sign;
  const VirtualId shifted = useExtended(instruction.operands[0], extension);
  Value amount = instruction.operands[1];
  const int64_t mask = width * 8 - 1;
  if (const auto known = constantOf(amount)) {
    emit(isLeft      ? op::ShlImm
         : isLogical ? op::ShrImm
                     : op::SarImm,
         width, {def(value), shifted})
        .immediate = *known & mask;
    return;
  }
  if (at(amount).is(Opcode::And) &&
      (constantOf(at(amount).operands[1]).value_or(0) & mask) == mask) {
    amount = at(amount).operands[0];
  }
  if (isFoldable(amount, Opcode::ZeroExtend)) amount = at(amount).operands[0];
  if (has(op::Shlx)) {
    emit(isLeft      ? op::Shlx
         : isLogical ? op::Shrx
                     : op::Sarx,
         width, {def(value), use(amount), shifted});
    return;
  }
  emit(isLeft ? op::Shl : isLogical ? op::Shr : op::Sar, width, {def(value), shifted});
  addFixedUse(use(amount), rcx);
}

void Selector::selectRotate(Value value) {
  const Type type = at(value).type;
  const VirtualId rotated = use(at(value).operands[0]);
  const Value amount = at(value).operands[1];
  if (const auto known = constantOf(amount)) {
    const MachineOpcode opcode = has(op::Rorx) && type.bytes() >= 4 ? op::Rorx : op::RorImm;
    emit(opcode, type.bytes(), {def(value), rotated}).immediate = *known & (type.bits() - 1);
    return;
  }
  const bool isNegated = isFoldable(amount, Opcode::Sub) && isConstant(at(amount).operands[0], 0);
  emit(isNegated ? op::Rol : op::Ror, type.bytes(), {def(value), rotated});
  addFixedUse(use(isNegated ? at(amount).operands[1] : amount), rcx);
}

/// `bsf` and `bsr` give the index of a bit, and set the zero flag if there is none.
void Selector::selectBitCount(Value value) {
  const Instruction& instruction = at(value);
  const unsigned width = widthOf(value);
  const unsigned bits = instruction.type.bits();
  const bool isLeading = instruction.is(Opcode::LeadingZeros);
  if (const MachineOpcode count = isLeading ? op::Lzcnt : op::Tzcnt; has(count)) {
    emitWithRm(count, width, instruction.operands[0], width, def(value));
    return;
  }
  const bool mayBeZero = (instruction.detail & kNonZero) == 0;
  VirtualId index = isLeading || mayBeZero ? temporary() : def(value);
  const MachineOpcode scan = isLeading ? op::Bsr : mayBeZero ? op::Bsf : op::RepBsf;
  emitWithRm(scan, width, instruction.operands[0], width, index);
  if (mayBeZero) {
    const VirtualId chosen = isLeading ? temporary() : def(value);
    const VirtualId ifZero = constant(kI32, isLeading ? 2 * bits - 1 : bits);
    emit(op::Cmov, 4, {chosen, ifZero, index}).modifier = modifierOf(Cc::Ne);
    index = chosen;
  }
  if (isLeading) emit(op::XorImm, 4, {def(value), index}).immediate = bits - 1;
}

}  // namespace tenon::x86_64
