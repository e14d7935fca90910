// One SSA instruction, which is also the value that it computes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "tenon/ir/module.h"
#include "tenon/ir/opcode.h"
#include "tenon/ir/support/bits.h"
#include "tenon/ir/support/id.h"
#include "tenon/ir/type.h"

namespace tenon {

using Value = Id<struct Instruction>;
using BlockId = Id<struct Block>;
using LocalId = Id<struct Local>;

/// opcode.h says which fields each opcode uses. Operand slots that hold no value may hold a
/// payload, which the accessors below read.
struct Instruction {
  Opcode opcode;
  uint8_t detail = 0;
  Type type;
  std::array<Value, 3> operands;
  int32_t immediate = 0;

  BlockId block;  ///< None for an unplaced or removed instruction.
  Value previous;
  Value next;

  bool is(Opcode other) const { return opcode == other; }
  bool has(uint8_t traits) const {
    return (kOpcodeTraits[static_cast<size_t>(opcode)] & traits) != 0;
  }
  /// Whether it must run even if its value is unused.
  bool hasEffect() const { return has(trait::kEffect) | (is(Opcode::Load) & !access().isPlain()); }

  /// Of a Constant: zero-extended, and sign-extended.
  uint64_t bits() const { return operands[0].index | uint64_t{operands[1].index} << 32; }
  int64_t signedValue() const { return signExtend(bits(), type.bits()); }

  SymbolId symbol() const { return SymbolId(operands[0].index); }
  LocalId local() const { return LocalId(operands[0].index); }
  SymbolId owner() const { return SymbolId(operands[1].index); }
  Condition condition() const { return static_cast<Condition>(detail); }
  FloatCondition floatCondition() const { return static_cast<FloatCondition>(detail); }
  Access access() const { return std::bit_cast<Access>(detail); }
  /// Of a Load or Store; none if it may alias any type.
  AliasTag aliasTag() const { return AliasTag(operands[2].index); }
  void setAliasTag(AliasTag tag) { operands[2].index = tag.index; }
  /// Of a Call: its call::Promises, inverted so that an unused operand makes none.
  uint8_t promises() const { return ~operands[0].index; }
  void promise(uint8_t more) { operands[0].index &= ~uint32_t{more}; }
  /// Where the operand list or the words lie in the function's pools.
  Slice slice() const { return {operands[1].index, operands[2].index}; }
  void setSlice(Slice slice) {
    operands[1].index = slice.first;
    operands[2].index = slice.count;
  }
};
static_assert(sizeof(Instruction) == 32);

/// Those bits of the detail of arithmetic that are promises.
inline uint8_t promisesOf(const Instruction& instruction) {
  using enum Opcode;
  const bool takesThem =
      instruction.is(Add) | instruction.is(Sub) | instruction.is(Mul) | instruction.is(Shl);
  return takesThem ? instruction.detail & (kNoSignedWrap | kWithinObject) : 0;
}

/// Whether `opcode` can turn a `from` into a `to`.
constexpr bool isValidConversion(Opcode opcode, Type from, Type to) {
  if (opcode == Opcode::Bitcast)
    return from != to && from.bits() == to.bits() && !from.isReference() && !to.isReference();
  if (opcode != Opcode::FloatHalf && opcode != Opcode::JoinHalves) {
    if (from.lanes() != to.lanes()) return false;
    from = from.lane();
    to = to.lane();
  }
  switch (opcode) {
    using enum Opcode;
    case ZeroExtend:
    case SignExtend: return from.isInteger() && to.isInteger() && from.bits() < to.bits();
    case Truncate: return from.isInteger() && to.isInteger() && from.bits() > to.bits();
    case FloatHalf: return from.isFloat() && to.isInteger() && to.bits() < from.bits();
    case JoinHalves: return from.isInteger() && to.isFloat() && from.bits() < to.bits();
    case FConvert: return from.isFloat() && to.isFloat() && from != to;
    case SignedToFloat:
    case UnsignedToFloat: return from.isInteger() && to.isFloat();
    default: return from.isFloat() && to.isInteger();
  }
}

}  // namespace tenon
