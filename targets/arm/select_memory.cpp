// Selects loads, stores and atomic operations.
//
// Orderings follow the standard mapping of C11 to ARMv7: a barrier before an access that releases,
// and after one that acquires or is sequentially consistent.
#include <utility>

#include "tenon/targets/arm/selector.h"

namespace tenon::arm {
namespace {

MachineOpcode loadOpcode(Type type, Extension extension) {
  if (type.isFloat()) return kVldr;
  if (type.bytes() == 1) return extension == Extension::Sign ? kLdrsb : kLdrb;
  if (type.bytes() == 2) return extension == Extension::Sign ? kLdrsh : kLdrh;
  return kLdr;
}

MachineOpcode storeOpcode(Type type) {
  if (type.isFloat()) return kVstr;
  return type.bytes() == 1 ? kStrb : type.bytes() == 2 ? kStrh : kStr;
}

/// The shifts that an index may have, one bit for each.
unsigned scalesOf(MachineOpcode opcode) {
  const Format format = rowOf(opcode).format;
  return format == Format::Offset12 ? UINT32_MAX : format == Format::Offset8 ? 1 : 0;
}

}  // namespace

/// An offset that is out of reach is left for expand(), which has to deal with those of slots.
Memory ArmSelector::memoryFor(MachineOpcode opcode, Value address, int32_t offset) {
  AddressParts parts = matchAddress(address, offset, scalesOf(opcode));
  if (parts.index && parts.base && parts.offset != 0) parts = matchAddress(address, offset, 0);
  if (parts.index && !parts.base && !parts.symbolic)
    return {.base = use(address), .offset = offset};
  Memory memory = use(parts);
  if (parts.symbolic.isSlot() && !parts.index) return memory;
  if (!parts.base) {
    // Neighbouring accesses share a symbol's own address.
    const bool keepsOffset = parts.symbolic && !parts.index && fitsOffset(opcode, parts.offset);
    memory.offset = keepsOffset ? parts.offset : 0;
    memory.base = parts.symbolic ? addressOf(parts.symbolic, parts.offset - memory.offset)
                                 : constant(kI32, parts.offset);
    memory.symbolic = {};
  }
  hasFarOffsets_ |= !fitsOffset(opcode, memory.offset);
  return memory;
}

void ArmSelector::emitAccess(MachineOpcode opcode, Type type, VirtualId reg, Value access,
                             int32_t offset) {
  Memory memory = memoryFor(opcode, operand(access, 0), offset);
  memory.isNonLocal = at(access).access().isNonLocal;
  const bool isPairable = at(access).access().isPlain() && at(access).access().alignmentLog2 >= 2;
  emit(opcode, type.bytes(), {reg}, memory).traits |=
      isPairable ? machine_trait::kPairable : Traits();
}

void ArmSelector::emitLoad(VirtualId to, Value load, Extension extension) {
  const MachineOpcode opcode = loadOpcode(typeOf(load), extension);
  emitAccess(opcode, typeOf(load), to, load, at(load).immediate);
}

VirtualId ArmSelector::useWord(Value value, Extension extension) {
  if (extension != Extension::Sign || !isFoldableLoad(value) || typeOf(value) == kI1) {
    return useExtended(value, extension);
  }
  const VirtualId word = temporary();
  emitLoad(word, value, extension);
  return word;
}

void ArmSelector::selectLoad(Value value) {
  const Ordering ordering = at(value).access().ordering;
  if (ordering != Ordering::None && typeOf(value) == kF64) {
    emitAtomicDoubleLoad(value);
  } else {
    emitLoad(def(value), value, Extension::Zero);
  }
  emitBarrierAfter(ordering);
}

/// Only ldrexd reads two words at once, and it needs an even register and the next.
void ArmSelector::emitAtomicDoubleLoad(Value load) {
  VirtualId address = use(operand(load, 0));
  if (at(load).immediate != 0) {
    const VirtualId base = std::exchange(address, temporary());
    emit(kAdd, kWordBytes, {address, base, constant(kI32, at(load).immediate)});
  }
  const VirtualId low = temporary();
  const VirtualId high = temporary();
  emit(kAtomicLoadPair, kF64.bytes(), {address});
  addFixedDef(low, r(0));
  addFixedDef(high, r(1));
  emit(kToDouble, kF64.bytes(), {def(load), low, high});
}

void ArmSelector::selectStore(Value value) {
  const Instruction& store = at(value);
  const Value stored = store.operands[1];
  const Ordering ordering = store.access().ordering;
  const auto emitStore = [&](Type type, VirtualId from, int32_t offset) {
    emitAccess(storeOpcode(type), type, from, value, offset);
  };
  emitBarrierBefore(ordering);
  if (typeOf(stored) == kF32 && at(stored).is(Opcode::Constant)) {
    emitStore(kI32, constant(kI32, at(stored).bits()), store.immediate);
  } else {
    emitStore(typeOf(stored), use(stored), store.immediate);
  }
  if (ordering == Ordering::Sequential) emitBarrierAfter(ordering);
}

void ArmSelector::selectAtomic(Value value) {
  const auto [address, first, second] = at(value).operands;
  const unsigned width = typeOf(value).bytes();
  emitBarrierBefore(at(value).access().ordering);
  if (at(value).is(Opcode::CompareExchange)) {
    emit(kCompareExchange, width,
         {def(value), use(address), useExtended(first, Extension::Zero), use(second)});
  } else {
    emit(kAtomicUpdate, width, {def(value), temporary(), use(address), use(first)}).immediate =
        at(value).immediate;
  }
  emitBarrierAfter(at(value).access().ordering);
}

void ArmSelector::emitBarrierBefore(Ordering ordering) {
  if (releases(ordering)) emit(kDmb, 0);
}

void ArmSelector::emitBarrierAfter(Ordering ordering) {
  if (acquires(ordering)) emit(kDmb, 0);
}

}  // namespace tenon::arm
