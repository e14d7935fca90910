// Selects loads, stores and atomic operations, and their addresses.
//
// An address is a base plus either an offset or an index. The index may be a w register, and may be
// shifted by the size accessed. Offsets that are out of range are left for expand().
#include <bit>

#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {
namespace {

bool isOrdered(const Instruction& access) { return access.access().ordering > Ordering::Relaxed; }

}  // namespace

Selector::Address Selector::selectIndexed(AddressParts parts, unsigned width) {
  const auto narrowIndex = [&](Value index) -> std::optional<Field> {
    const auto field = absorbedField(index);
    if (!field || field->bits != 32 || field->low != 0) return std::nullopt;
    const unsigned shift = field->position + parts.scale;
    return shift == 0 || 1ULL << shift == width ? field : std::nullopt;
  };
  auto field = narrowIndex(parts.index);
  if (!field && parts.base && parts.scale == 0) {
    field = narrowIndex(parts.base);
    if (field) parts.base = parts.index;
  }
  if (!field) return {use(parts)};
  parts.index = field->source;
  parts.scale += field->position;
  return {use(parts), field->isSigned ? kSignedIndex : kUnsignedIndex};
}

Selector::Address Selector::selectAddress(Value access, int32_t offset, unsigned width) {
  const Value address = at(access).operands[0];
  AddressParts parts = matchAddress(address, offset, 1 | width);
  if (parts.index && parts.base && at(parts.base).is(Opcode::Address) && hoistsConstants() &&
      fitsSigned(int64_t{at(parts.base).immediate} + parts.offset, 32)) {
    parts.symbolic = at(parts.base).symbol();
    parts.offset += at(parts.base).immediate;
  }
  if (parts.index && parts.symbolic) {  // The offset joins the constant.
    Address indexed = selectIndexed({.index = parts.index, .scale = parts.scale}, width);
    indexed.memory.base = addressOf(parts.symbolic, parts.offset);
    return indexed;
  }
  if (parts.index && parts.offset == 0) return selectIndexed(parts, width);
  if (parts.index) parts = matchAddress(address, offset, 0);

  if (parts.symbolic.is(Symbolic::Kind::Symbol)) {
    // The linker scales the low 12 bits of the address, so they must be a multiple of the width.
    const Symbol& symbol = function_.module->symbols[parts.symbolic.symbol()];
    const bool isAligned = symbol.alignment >= width && (parts.offset & (width - 1)) == 0;
    if (isAligned && !hoistsConstants()) return {use(parts)};
    const int32_t kept = isAccessOffset(parts.offset, width) ? parts.offset : 0;
    return {{.base = addressOf(parts.symbolic, parts.offset - kept), .offset = kept}};
  }
  if (parts.base && !isAccessOffset(parts.offset, width) && encodeMove(parts.offset, 8)) {
    return {{.base = use(parts.base), .index = constant(kI64, parts.offset)}};
  }
  return {use(parts)};
}

void Selector::emitAccess(MachineOpcode opcode, Operand reg, unsigned width, Value access,
                          int32_t offset) {
  Address address = selectAddress(access, at(access).immediate + offset, width);
  address.memory.isNonLocal = at(access).access().isNonLocal;
  MachineInstruction& instruction = emit(opcode, width, {reg}, address.memory);
  instruction.modifier = address.addressing;
  if (pinsAccesses_ || !at(access).access().isPlain()) instruction.traits |= machine_trait::kPinned;
}

void Selector::emitLoad(MachineOpcode opcode, VirtualId to, Value load) {
  emitAccess(opcode, to, at(load).type.bytes(), load);
}

/// Ordered accesses take a register and nothing else.
Memory Selector::exactAddress(const Instruction& access) {
  const VirtualId base = use(access.operands[0]);
  const bool isNonLocal = access.access().isNonLocal;
  if (access.immediate == 0) return {.base = base, .isNonLocal = isNonLocal};
  const VirtualId sum = temporary();
  if (isAddImmediate(access.immediate)) {
    emitImmediate(kAddImm, 8, {sum, base}, access.immediate);
  } else {
    emit(kAdd, 8, {sum, base, constant(kI64, access.immediate)});
  }
  return {.base = sum, .isNonLocal = isNonLocal};
}

void Selector::selectLoad(Value value) {
  const Instruction& load = at(value);
  if (!isOrdered(load)) return emitLoad(kLdr, def(value), value);
  const VirtualId bits = load.type.isFloat() ? temporary() : def(value);
  emit(kLdar, load.type.bytes(), {bits}, exactAddress(load));
  if (load.type.isFloat())
    emitConversion(kFmovIn, def(value), widthOf(value), bits, widthOf(value));
}

void Selector::selectStore(Value value) {
  const Instruction& store = at(value);
  Value stored = store.operands[1];
  const unsigned width = at(stored).type.bytes();
  const bool isFirstLane =
      isFoldable(stored, Opcode::ExtractLane) && at(stored).immediate == 0 && !isOrdered(store);
  if ((isFoldable(stored, Opcode::Bitcast) &&
       !(isOrdered(store) && at(at(stored).operands[0]).type.isVector())) ||
      isFirstLane)
    stored = at(stored).operands[0];
  const Instruction& source = at(stored);

  // Sixteen zero bytes are one stp. A longer run is better off with pairs of q registers.
  const auto storesSame = [&](Value other) {
    return other && at(other).is(Opcode::Store) && at(at(other).operands[1]).type.bytes() == 16;
  };
  if (source.is(Opcode::WideConstant) && width == 16 && store.access().isPlain() &&
      !storesSame(store.previous) && !storesSame(store.next) && store.immediate < INT32_MAX - 8 &&
      (function_.words(stored)[0] | function_.words(stored)[1]) == 0) {
    emitAccess(kStr, kZero, 8, value);
    return emitAccess(kStr, kZero, 8, value, 8);
  }

  Operand reg;
  if (source.is(Opcode::Constant)) {
    reg = source.bits() == 0 ? Operand(kZero) : Operand(constant(kI64, source.bits()));
  } else if (source.type.isFloat() && isOrdered(store)) {
    reg = temporary();
    emitConversion(kFmovOut, reg, widthOf(stored), use(stored), widthOf(stored));
  } else {
    reg = use(stored);
  }
  if (!isOrdered(store)) return emitAccess(kStr, reg, width, value);
  emit(kStlr, width, {reg}, exactAddress(store));
}

void Selector::selectAtomicUpdate(Value value) {
  const Instruction& update = at(value);
  if (has(kLdadd)) {
    constexpr std::array kByOperation{kSwp, kLdadd, kLdadd, kLdclr, kLdset, kLdeor};
    const auto operation = static_cast<AtomicOperation>(update.immediate);
    Operand operand = useOrZero(update.operands[1]);
    if (operation == AtomicOperation::Sub || operation == AtomicOperation::And) {
      const VirtualId opposite = temporary();
      emit(operation == AtomicOperation::Sub ? kNeg : kMvn, 8, {opposite, operand});
      operand = opposite;
    }
    emit(kByOperation[update.immediate], update.type.bytes(), {def(value), operand},
         {.base = use(update.operands[0])})
        .modifier = static_cast<uint8_t>(update.access().ordering);
    return;
  }
  emitImmediate(kAtomicUpdate, update.type.bytes(),
                {def(value), temporary(), use(update.operands[0]), useOrZero(update.operands[1])},
                update.immediate, static_cast<uint8_t>(update.access().ordering));
}

void Selector::selectCompareExchange(Value value) {
  const auto [address, expected, replacement] = at(value).operands;
  if (has(kCas)) {
    emit(kCas, at(value).type.bytes(), {def(value), use(expected), useOrZero(replacement)},
         {.base = use(address)})
        .modifier = static_cast<uint8_t>(at(value).access().ordering);
    return;
  }
  emitImmediate(
      kCompareExchange, at(value).type.bytes(),
      {def(value), use(address), useExtended(expected, Extension::Zero), useOrZero(replacement)}, 0,
      static_cast<uint8_t>(at(value).access().ordering));
}

}  // namespace tenon::aarch64
