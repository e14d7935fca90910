// Selects loads, stores and atomic operations. An address is a base plus a 12-bit offset, or a
// symbol. Orderings follow the psABI's "Atomics ABI Mappings".
#include "tenon/targets/riscv64/selector.h"

namespace tenon::riscv64 {

void Selector::emitAccess(MachineOpcode opcode, Operand reg, Value access, unsigned bytes) {
  const Instruction& instruction = at(access);
  const AddressParts parts = matchAddress(instruction.operands[0], instruction.immediate, 0);
  Memory memory = use(parts);
  memory.isNonLocal = instruction.access().isNonLocal;
  if (parts.symbolic.is(Symbolic::Kind::Symbol) && hoistsConstants()) {
    memory.offset = isImmediate(parts.offset) ? parts.offset : 0;
    memory.base = addressOf(std::exchange(memory.symbolic, {}), parts.offset - memory.offset);
  } else if (parts.base && !isImmediate(parts.offset)) {
    // Of a base that changes on each trip, only the constant can be made beforehand.
    if (isInThisBlock(parts.base) && hoistsConstants()) {
      memory.offset = lowPartOf(parts.offset);
      memory.base =
          emitBinary(kAdd, memory.base, constant(kI64, int64_t{parts.offset} - memory.offset));
    } else {
      hasFarOffsets_ = true;
    }
  }
  MachineInstruction& made = emit(opcode, bytes, {reg}, memory);
  // Where another target would index an object in the frame, this one has added the two.
  if (memory.isNonLocal || !parts.base || !at(parts.base).is(Opcode::Add)) return;
  for (const Value term : function_.operands(parts.base)) {
    if (const Symbolic object = matchFrameAddress(term).symbolic)
      made.cause = object == kIncomingSlot ? Cause::StackArgument : Cause::Local;
  }
}

bool Selector::foldLoad(MachineOpcode opcode, VirtualId to, Value value) {
  if (!isFoldableLoad(value) || isDemanded(value)) return false;
  emitAccess(opcode, to, value, at(value).type.bytes());
  return true;
}

void Selector::selectLoad(Value value) {
  const Type type = at(value).type;
  const Ordering ordering = at(value).access().ordering;
  if (ordering == Ordering::Sequential) emit(kFence, 0);
  const MachineOpcode opcode = type.isFloat() ? kFload : type.bits() < 32 ? kLoadU : kLoad;
  emitAccess(opcode, def(value), value, type.bytes());
  if (acquires(ordering)) emit(kFenceAcquire, 0);
}

void Selector::selectStore(Value value) {
  Value stored = at(value).operands[1];
  if (isFoldable(stored, Opcode::Bitcast)) stored = at(stored).operands[0];
  const Instruction& source = at(stored);
  // A constant of either class is made in a general register, where a negative one is shorter.
  const bool isKnown = source.is(Opcode::Constant) && source.bits() != 0;
  const bool isZero = source.is(Opcode::Constant) && !isKnown;
  const Operand from = isZero    ? kZero
                       : isKnown ? constant(kI64, source.signedValue())
                                 : useLow(stored);
  const bool isFloat = source.type.isFloat() && !source.is(Opcode::Constant);
  const Ordering ordering = at(value).access().ordering;
  if (releases(ordering)) emit(kFenceRelease, 0);
  emitAccess(isFloat ? kFstore : kStore, from, value, source.type.bytes());
  if (ordering == Ordering::Sequential) emit(kFence, 0);
}

void Selector::selectAtomic(Value value) {
  // Lowering has made a subtraction into an addition.
  constexpr std::array kByOperation{kAmoSwap, kAmoAdd, kAmoAdd, kAmoAnd, kAmoOr, kAmoXor};
  const Instruction& atomic = at(value);
  const auto [address, operand, replacement] = atomic.operands;
  const Ordering ordering = atomic.access().ordering;
  if (atomic.is(Opcode::CompareExchange)) {
    emit(kCompareExchange, widthOf(value),
         {def(value), use(address), useOrZero(operand), useLow(replacement)})
        .modifier = static_cast<uint8_t>(ordering);
  } else {
    emit(kByOperation[atomic.immediate], widthOf(value), {def(value), useLow(operand)},
         {.base = use(address)})
        .modifier = (acquires(ordering) ? kAcquire : 0) | (releases(ordering) ? kRelease : 0);
  }
}

void Selector::selectFence(Ordering ordering) {
  emit(ordering == Ordering::Acquire   ? kFenceAcquire
       : ordering == Ordering::Release ? kFenceRelease
                                       : kFence,
       0);
}

}  // namespace tenon::riscv64
