// The builder that expansions write with: it knows the target, calls libgcc, and splits blocks.
#pragma once

#include <initializer_list>
#include <string_view>

#include "tenon/ir/builder.h"
#include "tenon/ir/lower/capabilities.h"

namespace tenon {

class Lowering : public Builder {
 public:
  /// The odds against a branch that is taken only when something unusual happens.
  static constexpr uint32_t kLikelyWeight = 2000;

  Lowering(Function& function, const Capabilities& capabilities);

  // What the target has.

  /// Whether values of `type` may remain after lowering. For a vector, ask fitsRegister().
  bool hasType(Type type) const {
    if (type.isFloat()) return type == kF32 || type == kF64 || loads(type);
    return type.isVoid() || type.isVector() ||
           (type.bits() <= 64 && (integerWidths_ >> (type.bits() - 1) & 1) != 0);
  }
  /// True of every scalar.
  bool fitsRegister(Type type) const {
    return !type.isVector() || (type.bits() <= vectorBits && std::has_single_bit(type.lanes()));
  }
  /// Whether the target selects `instruction`. It is asked only about types that it computes in.
  bool selects(const Instruction& instruction, Type operand) const;
  bool selects(Opcode opcode, Type type, Type operand, uint8_t detail = 0) const {
    return selects({opcode, detail, type}, operand);
  }
  bool selects(Opcode opcode, Type type) const { return selects(opcode, type, type); }
  /// Whether the target selects a CompareExchange of 16 bytes, which travel as an f128.
  bool exchangesDoubleWords() const {
    return vectorBits != 0 && selects(Opcode::CompareExchange, kF128);
  }
  /// The narrowest integer that holds `bits` bits and is an i32 or fills whole registers.
  Type wholeInteger(unsigned bits) const {
    return bits <= 32 ? kI32 : Type::integer(alignUp(bits, word.bits()));
  }
  /// The widest integer that libgcc's helpers take.
  Type doubleWord() const { return Type::integer(2 * word.bits()); }

  // Arithmetic. The right operand is a Value or a number.

  Value add(Value left, auto right) { return binary(Opcode::Add, left, right); }
  Value sub(Value left, auto right) { return binary(Opcode::Sub, left, right); }
  Value mul(Value left, auto right) { return binary(Opcode::Mul, left, right); }
  Value bitAnd(Value left, auto right) { return binary(Opcode::And, left, right); }
  Value bitOr(Value left, auto right) { return binary(Opcode::Or, left, right); }
  Value bitXor(Value left, auto right) { return binary(Opcode::Xor, left, right); }
  Value shl(Value left, auto right) { return binary(Opcode::Shl, left, right); }
  Value lshr(Value left, auto right) { return binary(Opcode::LShr, left, right); }
  Value ashr(Value left, auto right) { return binary(Opcode::AShr, left, right); }
  Value invert(Value value) { return bitXor(value, -1); }
  Value negate(Value value) { return sub(constant(typeOf(value), 0), value); }
  /// All ones if `value` is negative, else zero.
  Value signOf(Value value) { return ashr(value, typeOf(value).laneBits() - 1); }
  /// Negates `value` where `sign` is all ones, and keeps it where `sign` is zero.
  Value negateIf(Value value, Value sign) { return sub(bitXor(value, sign), sign); }
  /// Extends with zeros, or truncates.
  Value fit(Value value, Type to) { return resize(value, to, Extension::Zero); }
  /// The bits of `value` from bit `from` up, as a `type`.
  Value bitField(Value value, unsigned from, Type type) { return fit(lshr(value, from), type); }
  /// `whole` with `part` in its bits from `from` up, which were zero.
  Value withBitField(Value whole, unsigned from, Value part) {
    return bitOr(whole, shl(fit(part, typeOf(whole)), from));
  }
  /// A float's bits; an integer as it is.
  Value asInteger(Value value) { return as(Type::integer(typeOf(value).bits()), value); }
  Value as(Type type, Value value) { return convert(Opcode::Bitcast, value, type); }

  // Memory. `whole` describes an access at `base`, of which these are the part at `offset`.

  Value loadPart(Type type, Value base, int64_t start, uint32_t offset, Access whole);
  void storePart(Value value, Value base, int64_t start, uint32_t offset, Access whole);
  /// A place in the frame for a store that is loaded again at once.
  Value scratch(Type type);
  Access scratchAccess(Type type) const;

  // Calls, with double words cut into the pieces that conventions place.

  /// Calls libc, libm or libatomic.
  Value callLibrary(std::string_view name, Type result, std::initializer_list<Value> arguments,
                    uint8_t flags = 0);
  /// Calls one of libgcc's arithmetic helpers.
  Value callHelper(std::string_view name, Type result, std::initializer_list<Value> arguments,
                   unsigned wanted = 0);
  /// Calls the helper that does the job of a division or a conversion.
  Value callHelperFor(const Instruction& job, std::string usualName);

  // Control flow.

  /// Splits the block before `at`, goes on building in the first half, and gives the second.
  BlockId splitBefore(Value at);
  /// A phi at the insertion point, which must be the start of a block.
  Value merge(Value first, BlockId fromFirst, Value second, BlockId fromSecond);

  const Capabilities& target;
  /// The integer that fills a general register.
  const Type word;
  const unsigned vectorBits;

 private:
  bool loads(Type type) const;
  Value callInPieces(std::string_view name, Type result, std::initializer_list<Value> arguments,
                     uint8_t flags, bool isSoftFloat, unsigned wanted);
  Type carrierOf(Type type, bool isSoftFloat) const;
  int32_t displacement(Value& base, int64_t offset);

  uint64_t integerWidths_;        ///< Bit n is set if the target has an integer of n + 1 bits.
  std::array<Value, 5> scratch_;  ///< By the logarithm of their size.
};

}  // namespace tenon
