// The selector's entry point; comparisons, and what consumes them; jumps and calls.
#include "tenon/targets/x86_64/selector.h"

namespace tenon::x86_64 {
namespace {

/// The offset of the stack protector's value in glibc's thread control block.
constexpr int32_t kStackGuardOffset = 0x28;

Cc codeOf(Condition condition) {
  using enum Cc;
  return std::array{E, Ne, L, Ge, G, Le, B, Ae, A, Be}[static_cast<size_t>(condition)];
}

}  // namespace

void Selector::select(Value value) {
  using enum Opcode;
  const Instruction& instruction = at(value);
  const Value first = instruction.operands[0];
  switch (instruction.opcode) {
    case Add:
    case Sub:
    case And:
    case Or:
    case Xor: return selectAlu(value);
    case Mul: return selectMultiply(value);
    case SMulHigh: return selectWide(value, op::ImulWide, Mul, SMulHigh);
    case UMulHigh: return selectWide(value, op::MulWide, Mul, UMulHigh);
    case SDiv:
    case SRem: return selectWide(value, op::SignedDivide, SDiv, SRem);
    case UDiv:
    case URem: return selectWide(value, op::UnsignedDivide, UDiv, URem);
    case Shl:
    case LShr:
    case AShr: return selectShift(value);
    case RotateRight: return selectRotate(value);
    case LeadingZeros:
    case TrailingZeros: return selectBitCount(value);
    case Popcount:
      emitWithRm(op::Popcnt, instruction.type.bytes(), first, instruction.type.bytes(), def(value));
      return;
    case ByteSwap:
      emit(instruction.type == kI16 ? op::RolImm : op::Bswap, instruction.type.bytes(),
           {def(value), use(first)})
          .immediate = 8;
      return;
    case ZeroExtend:
    case SignExtend: return selectExtend(value);
    case Compare:
    case FCompare: return selectCondition(value);
    case Select: return selectSelect(value);
    case Bitcast: return selectBitcast(value);
    case Load: return selectLoad(value);
    case Store: return selectStore(value);
    case AtomicUpdate:
    case CompareExchange: return selectAtomic(value);
    case Fence:
      if (instruction.access().ordering == Ordering::Sequential) emit(op::Mfence, 0);
      return;
    case InstructionFence: return;  // Fetching sees every earlier store.
    case Prefetch: emit(op::Prefetch, 0, {}, use(addressPartsOf(first, 0))); return;
    case ThreadAddress: return selectThreadAddress(value);
    case ThreadPointer: emit(op::LoadThread, 8, {def(value)}, {}); return;
    case CycleCount: return selectCycleCount(value);
    case StackGuard: {
      const GuardPlace& guard = function_.module->demands.guard;
      emit(guard.base == GuardPlace::Base::Kernel ? op::LoadKernel : op::LoadThread, 8,
           {def(value)}, {.offset = guard.offset.value_or(kStackGuardOffset)});
      return;
    }
    case StackAllocate:
      emit(op::GrowStack, 8, {temporary(), use(first)});
      emit(op::Lea, 8, {def(value)}, {.symbolic = kDynamicSlot});
      return;
    case VaStart: return selectVaStart(value);
    case Trap: emit(instruction.detail == kBreakpoint ? op::Int3 : op::Ud2, 0); return;
    case Branch: {
      const Cc condition = emitCondition(first);
      emit(op::Jcc, 0).modifier = modifierOf(condition);
      return;
    }
    case JumpTable: return selectJumpTable(value);
    case IndirectJump: emitWithRm(op::JmpIndirect, 8, first, 8); return;
    default: return selectFloat(value);
  }
}

void Selector::emitCall(const CallSite& site) {
  if (site.callee && function_.module->demands.avoidsPlt &&
      !function_.module->symbols[site.callee].isDefined && !bindsLocally(site.callee)) {
    emit(site.isTail ? op::JmpGot : op::CallGot, 8, {}, {.symbolic = site.callee});
  } else if (site.callee) {
    emit(site.isTail ? op::Jmp : op::Call, 0).symbolic = site.callee;
  } else if (const Value load = site.targetLoad) {
    // With no index: the arguments may leave only one register.
    Memory memory = use(matchAddress(at(load).operands[0], at(load).immediate, 0));
    memory.isNonLocal = at(load).access().isNonLocal;
    emit(op::CallIndirect, 8, {}, memory);
  } else {
    emit(site.isTail ? op::JmpIndirect : op::CallIndirect, 8, {site.target});
  }
}

void Selector::emitReturn() { emit(op::Ret, 0); }

void Selector::selectCycleCount(Value value) {
  const VirtualId low = temporary(), high = temporary(), shifted = temporary();
  emit(op::Rdtsc, 0);
  addFixedDef(low, rax);
  addFixedDef(high, rdx);
  emit(op::ShlImm, 8, {shifted, high}).immediate = 32;
  emit(op::Or, 8, {def(value), low, shifted});
}

void Selector::selectJumpTable(Value value) {
  const VirtualId table = addressOf(addJumpTable());
  const VirtualId entry = temporary();
  const VirtualId target = temporary();
  emit(op::Movsx32, 8, {entry}, {.base = table, .index = use(at(value).operands[0]), .scale = 2});
  emit(op::Add, 8, {target, entry, table});
  emit(op::JmpIndirect, 8, {target});
}

Cc Selector::emitCondition(Value condition) {
  const Instruction& instruction = at(condition);
  if (instruction.is(Opcode::Compare) && isInThisBlock(condition)) return emitCompare(condition);
  if (instruction.is(Opcode::FCompare) && isInThisBlock(condition))
    return emitFloatCompare(condition);
  if (isFoldable(condition, Opcode::Xor) && isConstant(instruction.operands[1], -1) &&
      !at(instruction.operands[0]).is(Opcode::Xor)) {
    return negated(emitCondition(instruction.operands[0]));
  }
  if (isFoldable(condition, Opcode::Truncate)) {
    emitWithRm(op::TestImm, 1, instruction.operands[0], 1).immediate = 1;
  } else {
    emit(op::CmpImm, 4, {use(condition)});
  }
  return Cc::Ne;
}

Cc Selector::emitSimpleCondition(Value condition) {
  const Cc code = emitCondition(condition);
  if (code < Cc::OrderedEqual) return code;
  const VirtualId holds = temporary();
  emitSetCondition(holds, code);
  emit(op::Test, 4, {holds, holds});
  return Cc::Ne;
}

Cc Selector::emitCompare(Value compare) {
  Value left = at(compare).operands[0];
  Value right = at(compare).operands[1];
  Condition condition = at(compare).condition();
  const unsigned bytes = at(left).type.bytes();
  // A comparison with several users is made for each, so only its operands are worth keeping.
  const bool mayFold = useCount(compare) == 1;

  if (isConstant(right, 0) && isEquality(condition) && mayFold && isFoldable(left, Opcode::And)) {
    const Cc ifZero = emitBitTest(left);
    return condition == Condition::Eq ? ifZero : negated(ifZero);
  }
  if (isConstant(right, -1) && (condition == Condition::Sgt || condition == Condition::Sle) &&
      !isInMemory(left, bytes)) {
    emit(op::CmpImm, bytes, {use(left)});
    return condition == Condition::Sgt ? Cc::Ns : Cc::S;
  }
  if (isConstant(right, 0) && !(mayFold && isInMemory(left, bytes))) {
    emit(op::CmpImm, bytes, {use(left)});
    return condition == Condition::Slt   ? Cc::S
           : condition == Condition::Sge ? Cc::Ns
                                         : codeOf(condition);
  }
  if (const auto immediate = immediateOf(right)) {
    // A 16-bit immediate stalls the decoder.
    if (bytes == 2 && !fitsSigned(*immediate, 8) && !isSigned(condition) &&
        !isInMemory(left, bytes) && isExtended(left, Extension::Zero, 32)) {
      emit(op::CmpImm, 4, {use(left)}).immediate = static_cast<int64_t>(at(right).bits());
    } else {
      emitWithRm(op::CmpImm, bytes, left, mayFold ? bytes : 0).immediate = *immediate;
    }
    return codeOf(condition);
  }
  if (mayFold && isInMemory(left, bytes) && !isInMemory(right, bytes)) {
    std::swap(left, right);
    condition = swapped(condition);
  }
  emitWithRm(op::Cmp, bytes, right, mayFold ? bytes : 0, use(left));
  return codeOf(condition);
}

/// Gives the code that holds if `conjunction` is zero.
Cc Selector::emitBitTest(Value conjunction) {
  Value left = at(conjunction).operands[0];
  Value right = at(conjunction).operands[1];
  const unsigned bytes = at(conjunction).type.bytes();
  const auto isOneShifted = [&](Value value) {
    return isFoldable(value, Opcode::Shl) && isConstant(at(value).operands[0], 1);
  };
  if (isOneShifted(left) || isInMemory(right, bytes)) std::swap(left, right);
  if (isOneShifted(right)) {
    emit(op::Bt, widthOf(left), {use(left), use(at(right).operands[1])});
    return Cc::Ae;
  }
  if (isConstant(right, 1) && isFoldable(left, Opcode::LShr) && !constantOf(at(left).operands[1])) {
    emit(op::Bt, widthOf(left), {use(at(left).operands[0]), use(at(left).operands[1])});
    return Cc::Ae;
  }
  if (constantOf(right)) {
    const uint64_t mask = at(right).bits();
    const unsigned byte = mask == 0 ? 0 : std::countr_zero(mask) / 8;
    if (isInMemory(left, bytes) && fitsUnsigned(mask >> byte * 8, 8)) {
      Memory memory = memoryOf(left);
      memory.offset += static_cast<int32_t>(byte);
      emit(op::TestImm, 1, {}, memory).immediate = signExtend(mask >> byte * 8, 8);
      return Cc::E;
    }
    if (fitsUnsigned(mask, 32) || immediateOf(right)) {
      const unsigned width = fitsUnsigned(mask, 8) ? 1 : fitsUnsigned(mask, 32) ? 4 : 8;
      emitWithRm(op::TestImm, width, left, width).immediate = signExtend(mask, width * 8);
      return Cc::E;
    }
    if (std::has_single_bit(mask)) {
      emit(op::BtImm, 8, {use(left)}).immediate = std::countr_zero(mask);
      return Cc::Ae;
    }
  }
  if (isInMemory(left, bytes)) {
    emit(op::Test, bytes, {use(right)}, memoryOf(left));
  } else {
    emit(op::Test, bytes, {use(left), use(right)});
  }
  return Cc::E;
}

void Selector::emitSetCondition(VirtualId to, Cc condition) {
  if (condition < Cc::OrderedEqual) {
    emit(op::SetWhole, 4, {to}).modifier = modifierOf(condition);
    return;
  }
  const bool isEqual = condition == Cc::OrderedEqual;
  const VirtualId zero = temporary();
  const VirtualId parity = temporary();
  const VirtualId both = temporary();
  emit(op::Set, 1, {zero}).modifier = modifierOf(isEqual ? Cc::E : Cc::Ne);
  emit(op::Set, 1, {parity}).modifier = modifierOf(isEqual ? Cc::Np : Cc::P);
  emit(isEqual ? op::And : op::Or, 1, {both, zero, parity});
  emit(op::Movzx8, 4, {to, both});
}

void Selector::selectCondition(Value value) { emitSetCondition(def(value), emitCondition(value)); }

void Selector::selectSelect(Value value) {
  auto [condition, ifTrue, ifFalse] = at(value).operands;
  if (at(value).type.isFloatOrVector()) {
    if (selectMinOrMax(value) || selectFloatOrZero(value)) return;
    // A choice between constants is often on a value's sign, which no branch would predict.
    if (at(ifTrue).is(Opcode::Constant) && at(ifFalse).is(Opcode::Constant)) {
      const Type type = Type::integer(std::max(at(value).type.bits(), 32U));
      const Cc code = emitSimpleCondition(condition);
      const VirtualId bits = temporary();
      emit(op::Cmov, type.bytes(),
           {bits, constant(type, at(ifFalse).bits()), constant(type, at(ifTrue).bits())})
          .modifier = modifierOf(code);
      emit(op::MovToXmm, type.bytes(), {def(value), bits});
      return;
    }
    const Cc code = emitCondition(condition);
    emit(op::FloatSelect, floatRegisterBytes(at(value).type),
         {def(value), use(ifFalse), use(ifTrue)})
        .modifier = modifierOf(code);
    return;
  }
  Cc code = emitSimpleCondition(condition);
  // The tied operand is copied anyway, so let that be the constant, or the one that dies here.
  const unsigned width = widthOf(value);
  const auto gainFromTying = [&](Value operand) {
    if (at(operand).has(trait::kUnplaced)) return 3;
    if (isInMemory(operand, width)) return 0;
    return useCount(operand) == 1 || at(operand).is(Opcode::Phi) ? 2 : 1;
  };
  if (gainFromTying(ifTrue) > gainFromTying(ifFalse)) {
    std::swap(ifTrue, ifFalse);
    code = negated(code);
  }
  emitWithRm(op::Cmov, width, ifTrue, width, def(value), use(ifFalse)).modifier = modifierOf(code);
}

}  // namespace tenon::x86_64
