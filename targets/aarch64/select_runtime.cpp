// Selects what the platform's ABI dictates: thread-local addresses and va_start.
#include "tenon/targets/aarch64/abi.h"
#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {
namespace {

constexpr PerClass<unsigned> kSavedBytes{.general = 8, .floating = 16};
constexpr std::array kClasses{RegisterClass::General, RegisterClass::Float};

}  // namespace

void Selector::selectThreadAddress(Value value) {
  const Instruction& variable = at(at(value).operands[0]);
  const SymbolId symbol = variable.symbol();
  const VirtualId thread = temporary(), partial = temporary();
  const ThreadModel model = threadModelOf(symbol);
  if (model == ThreadModel::LocalExec) {
    const auto addPart = [&](VirtualId to, VirtualId from, Addressing part) {
      MachineInstruction& add = emit(kAddImm, 8, {to, from});
      add.modifier = part;
      add.symbolic = symbol;
      add.offset = variable.immediate;
    };
    emit(kMrsTls, 8, {thread});
    addPart(partial, thread, kLocalExecHigh);
    return addPart(def(value), partial, kLocalExecLow);
  }

  const VirtualId distance = temporary();
  if (model == ThreadModel::Dynamic) {
    emit(kThreadOffset, 8).symbolic = symbol;
    addFixedDef(distance, x(0));
    addFixedDef({}, kLink);
  } else {
    emit(kLdr, 8, {distance}, {.symbolic = symbol}).modifier = kInitialExec;
  }
  emit(kMrsTls, 8, {thread});
  emit(kAdd, 8, {variable.immediate == 0 ? def(value) : partial, thread, distance});
  if (variable.immediate == 0) return;
  emit(kAdd, 8, {def(value), partial, constant(kI64, variable.immediate)});
}

void Selector::selectVaStart(Value list) {
  const auto setField = [&](int32_t offset, unsigned width, Operand contents) {
    emit(kStr, width, {contents}, {.base = use(list), .offset = offset});
  };
  setField(kStackField, 8, addressOf(kIncomingSlot, static_cast<int32_t>(placement_.stackBytes)));
  for (const RegisterClass kind : kClasses) {
    const size_t count = convention_.arguments[kind].size() - placement_.registersTaken[kind];
    const auto bytes = static_cast<int32_t>(count * kSavedBytes[kind]);
    if (!variadicSaves_[kind]) {
      // An i128 is found by aligning its offset, so the end of the area must be aligned too.
      variadicSaves_[kind] =
          machine_.slots.add({Slot::Kind::Local, 16, alignUp<uint64_t>(bytes, 16)});
    }
    setField(kEndField[kind], 8, addressOf(variadicSaves_[kind], alignUp(bytes, 16)));
    setField(kOffsetField[kind], 4, constant(kI32, -bytes));
  }
}

void Selector::saveVariadicRegisters(const PerClass<std::vector<VirtualId>>& unnamed) {
  for (const RegisterClass kind : kClasses) {
    const SlotId area = variadicSaves_[kind];
    uint64_t offset = machine_.slots[area].bytes - unnamed[kind].size() * kSavedBytes[kind];
    for (const VirtualId argument : unnamed[kind]) {
      emit(kStr, kSavedBytes[kind], {argument},
           {.symbolic = area, .offset = static_cast<int32_t>(offset)});
      offset += kSavedBytes[kind];
    }
  }
}

}  // namespace tenon::aarch64
