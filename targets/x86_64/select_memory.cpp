// Loads, stores, atomics, thread-local addresses and variadic arguments.
#include "tenon/targets/x86_64/abi.h"
#include "tenon/targets/x86_64/selector.h"

namespace tenon::x86_64 {
namespace {

constexpr unsigned kScales = 0b1111;

}  // namespace

AddressParts Selector::addressPartsOf(Value address, int32_t offset) const {
  return matchAddress(address, offset, kScales);
}

Memory Selector::memoryOf(Value access) {
  Memory memory = use(addressPartsOf(at(access).operands[0], at(access).immediate));
  memory.isNonLocal = at(access).access().isNonLocal;
  return memory;
}

void Selector::selectLoad(Value value) {
  const Type type = at(value).type;
  const unsigned bytes = type.bytes();
  if (type == kF80) {
    emit(op::Fld80, 0, {}, memoryOf(value));
    popFloatStack(def(value));
  } else if (type.isFloatOrVector() && bytes == 2) {
    const VirtualId bits = temporary();
    emit(op::Movzx16, 4, {bits}, memoryOf(value));
    emit(op::MovToXmm, 4, {def(value), bits});
  } else if (type.isFloatOrVector()) {
    emit(bytes >= kXmmBytes ? op::LoadWhole : op::LoadFloat, bytes, {def(value)}, memoryOf(value));
  } else {
    const MachineOpcode opcode = bytes == 1 ? op::Movzx8 : bytes == 2 ? op::Movzx16 : op::Mov;
    emit(opcode, widthOf(type), {def(value)}, memoryOf(value));
  }
}

void Selector::selectStore(Value value) {
  Value stored = at(value).operands[1];
  const Type type = at(stored).type;
  const unsigned bytes = type.bytes();
  const bool isSequential = at(value).access().ordering == Ordering::Sequential;
  const bool isFirstLane = isFoldable(stored, Opcode::ExtractLane) && at(stored).immediate == 0;
  if ((isFoldable(stored, Opcode::Bitcast) || isFirstLane) && bytes >= 4)
    stored = at(stored).operands[0];
  const Instruction& source = at(stored);

  if (isSequential && source.type.isInteger()) {
    emit(op::Xchg, bytes, {temporary(), use(stored)}, memoryOf(value));
    return;
  }
  if (source.is(Opcode::Constant) && fitsSigned(source.signedValue(), 32)) {
    emit(op::StoreImm, bytes, {}, memoryOf(value)).immediate = source.signedValue();
  } else if (type == kF80) {
    pushX87(stored, 0);
    emit(op::Fstp80, 0, {}, memoryOf(value));
  } else if (type.isFloatOrVector() && bytes == 2) {
    const VirtualId bits = temporary();
    emit(op::MovFromXmm, 4, {bits, use(stored)});
    emit(op::Store, 2, {bits}, memoryOf(value));
  } else if (source.type.isFloatOrVector()) {
    emit(bytes >= kXmmBytes ? op::StoreWhole : op::StoreFloat, bytes, {use(stored)},
         memoryOf(value));
  } else if (!selectUpdateInPlace(value)) {
    emit(op::Store, bytes, {use(stored)}, memoryOf(value));
  }
  if (isSequential) emit(op::Mfence, 0);
}

/// A load, an operation and a store back to the same address are one instruction.
bool Selector::selectUpdateInPlace(Value store) {
  const Value updated = at(store).operands[1];
  const Instruction& operation = at(updated);
  const auto rows = aluRowsOf(operation.opcode);
  if (!rows || !isFoldable(updated, operation.opcode) || !at(store).access().isPlain())
    return false;
  const auto isOldValue = [&](Value value) {
    return isFoldableLoad(value) && at(value).operands[0] == at(store).operands[0] &&
           at(value).immediate == at(store).immediate;
  };
  Value other = operation.operands[1];
  if (!isOldValue(operation.operands[0])) {
    if (!operation.has(trait::kCommutative) || !isOldValue(other)) return false;
    other = operation.operands[0];
  }
  const unsigned bytes = operation.type.bytes();
  if (const auto immediate = immediateOf(other)) {
    emit(rows->withImmediate, bytes, {}, memoryOf(store)).immediate = *immediate;
  } else {
    emit(rows->intoMemory, bytes, {use(other)}, memoryOf(store));
  }
  return true;
}

void Selector::selectDoubleExchange(Value value, const Memory& memory) {
  const auto halvesOf = [&](Value whole) {
    const auto low = [&](VirtualId from) {
      return emitPacked(op::MovFromXmm, 8, {from}, {.result = temporary()});
    };
    return std::array{low(use(whole)),
                      low(emitPacked(op::Punpckhqdq, kXmmBytes, {use(whole), use(whole)}))};
  };
  const auto expected = halvesOf(at(value).operands[1]), wanted = halvesOf(at(value).operands[2]);
  const std::array old{temporary(), temporary()};
  emit(op::Cmpxchg16b, 8, {}, memory);
  addFixedUse(expected[0], rax);
  addFixedUse(expected[1], rdx);
  addFixedUse(wanted[0], rbx);
  addFixedUse(wanted[1], rcx);
  addFixedDef(old[0], rax);
  addFixedDef(old[1], rdx);
  const VirtualId low = emitPacked(op::MovToXmm, 8, {old[0]});
  emitPacked(op::Punpcklqdq, kXmmBytes, {low, emitPacked(op::MovToXmm, 8, {old[1]})},
             {.result = def(value)});
}

void Selector::selectAtomic(Value value) {
  const Instruction& instruction = at(value);
  const unsigned bytes = instruction.type.bytes();
  const Memory memory = use(addressPartsOf(instruction.operands[0], 0));
  if (instruction.type == kF128) return selectDoubleExchange(value, memory);
  VirtualId operand = use(instruction.operands[1]);
  if (instruction.is(Opcode::CompareExchange)) {
    emit(op::LockCmpxchg, bytes, {use(instruction.operands[2])}, memory);
    addFixedUse(operand, rax);
    addFixedDef(def(value), rax);
    return;
  }
  const auto operation = static_cast<AtomicOperation>(instruction.immediate);
  if (operation == AtomicOperation::Sub) {
    const VirtualId negative = temporary();
    emit(op::Neg, widthOf(value), {negative, operand});
    operand = negative;
  }
  emit(operation == AtomicOperation::Exchange ? op::Xchg : op::LockXadd, bytes,
       {def(value), operand}, memory);
}

void Selector::selectThreadAddress(Value value) {
  const Instruction& address = at(at(value).operands[0]);
  const SymbolId symbol = address.symbol();
  const VirtualId start = address.immediate == 0 ? def(value) : temporary();
  const ThreadModel model = threadModelOf(symbol);
  if (model == ThreadModel::Dynamic) {
    emit(op::TlsGetAddress, 8).symbolic = symbol;
    markAsCall();
    addFixedDef(start, rax);
  } else {
    const VirtualId thread = temporary();
    emit(op::LoadThread, 8, {thread}, {});
    if (model == ThreadModel::LocalExec) {
      emit(op::LeaTpOff, 8, {start}, {.base = thread, .symbolic = symbol});
    } else {
      emit(op::AddGotTpOff, 8, {start, thread}, {.symbolic = symbol});
    }
  }
  if (address.immediate != 0)
    emit(op::AddImm, 8, {def(value), start}).immediate = address.immediate;
}

SlotId Selector::registerSaveArea() {
  if (!registerSaveArea_)
    registerSaveArea_ = machine_.slots.add({Slot::Kind::Local, 16, kSaveAreaBytes});
  return registerSaveArea_;
}

/// In the save area. `va_arg` knows where each class ends, however many registers it has.
int32_t Selector::firstUnnamedOffset(RegisterClass kind) const {
  const auto count =
      static_cast<int32_t>(convention_.arguments[kind].size() - placement_.registersTaken[kind]);
  return kind == RegisterClass::General ? kGeneralSaveBytes - count * kWord
                                        : kSaveAreaBytes - count * kXmmBytes;
}

void Selector::selectVaStart(Value value) {
  const auto field = [&](VaListField offset) {
    return use(addressPartsOf(at(value).operands[0], offset));
  };
  const PerClass<uint8_t> taken = placement_.registersTaken;
  if (convention_.rules.isPositional) {  // The list is only the next address.
    const bool isInShadow = taken.general < convention_.arguments.general.size();
    const auto next = static_cast<int32_t>(isInShadow ? taken.general * 8 : placement_.stackBytes);
    emit(op::Store, 8, {addressOf(kIncomingSlot, next)}, field({}));
    return;
  }
  emit(op::StoreImm, 4, {}, field(kGeneralOffset)).immediate =
      firstUnnamedOffset(RegisterClass::General);
  emit(op::StoreImm, 4, {}, field(kFloatOffset)).immediate =
      firstUnnamedOffset(RegisterClass::Float);
  emit(op::Store, 8, {addressOf(kIncomingSlot, static_cast<int32_t>(placement_.stackBytes))},
       field(kOverflowArea));
  emit(op::Store, 8, {addressOf(registerSaveArea())}, field(kSaveArea));
}

void Selector::saveVariadicRegisters(const PerClass<std::vector<VirtualId>>& unnamed) {
  const SlotId area = convention_.shadowBytes != 0 ? kIncomingSlot : registerSaveArea();
  Memory memory{.symbolic = area,
                .offset = convention_.shadowBytes != 0
                              ? placement_.registersTaken.general * 8
                              : firstUnnamedOffset(RegisterClass::General)};
  for (const VirtualId argument : unnamed.general) {
    emit(op::Store, 8, {argument}, memory);
    memory.offset += 8;
  }
  memory.offset = firstUnnamedOffset(RegisterClass::Float);
  for (const VirtualId argument : unnamed.floating) {
    emit(op::StoreWhole, 16, {argument}, memory);
    memory.offset += 16;
  }
}

}  // namespace tenon::x86_64
