// Operations on vectors that a target lacks: by other operations on whole vectors, or else on
// halves, or else lane by lane.
#include <algorithm>
#include <cmath>

#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/derived_operations.h"
#include "tenon/ir/lower/expansions.h"
#include "tenon/ir/lower/idioms.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace {

using enum Opcode;

/// Up to this many lanes are quicker one by one than by a ladder of shifts.
constexpr unsigned kFewLanes = 4;

uint64_t signBitOf(Type type) { return 1ULL << (type.laneBits() - 1); }

Value floatConstant(Lowering& b, Type type, double number) {
  return b.function().constant(type, type.lane() == kF64
                                         ? std::bit_cast<uint64_t>(number)
                                         : std::bit_cast<uint32_t>(static_cast<float>(number)));
}

/// Cuts `x` into units of `bits` bits, and fills unit n from unit `pickFor(n)`.
Value permuteUnits(Lowering& b, Value x, unsigned bits, auto pickFor) {
  const Type type = b.typeOf(x);
  const auto picks = picksBy(type.bits() / bits, pickFor);
  const Value units = b.as(Type::vector(Type::integer(bits), picks.size()), x);
  return b.as(type, b.shuffle(units, units, picks));
}

Value asWords(Lowering& b, Value x) { return b.as(Type::vector(kI32, b.typeOf(x).bits() / 32), x); }

// Comparisons.

Value compareIntegers(Lowering& b, Condition condition, Value x, Value y) {
  using enum Condition;
  const Type type = b.typeOf(x);
  if (b.selects(Compare, type, type, static_cast<uint8_t>(swapped(condition))))
    return b.compare(swapped(condition), y, x);
  if (condition == Slt && isAllZeros(b.function(), y)) return b.signOf(x);
  if (condition == Ne || condition == Sge || condition == Sle)
    return b.invert(b.compare(negated(condition), x, y));
  if (condition == Slt) return b.compare(Sgt, y, x);
  if (condition == Eq) {  // Only 64-bit lanes may lack this, or the next.
    const Value words = asWords(b, y);
    const Value halves = b.as(type, b.compare(Eq, asWords(b, x), words));
    return b.bitAnd(halves, permuteUnits(b, halves, 32, [](unsigned word) { return word ^ 1; }));
  }
  if (condition == Sgt) {
    const Value difference = b.sub(y, x);
    const Value changed = b.bitXor(difference, y);
    const Value overflow = b.bitAnd(b.bitXor(y, x), changed);
    return b.signOf(b.bitXor(difference, overflow));
  }
  const auto inSignedOrder = static_cast<Condition>(int(condition) - int(Ult) + int(Slt));
  if (knownLeadingZeros(b.function(), x) != 0 && knownLeadingZeros(b.function(), y) != 0)
    return b.compare(inSignedOrder, x, y);
  if (b.selects(UMin, type) && (condition == Ule || condition == Uge))
    return b.compare(Eq, b.binary(condition == Ule ? UMin : UMax, x, y), x);
  const Value left = b.bitXor(x, signBitOf(type));
  return b.compare(inSignedOrder, left, b.bitXor(y, signBitOf(type)));
}

Value compareFloats(Lowering& b, FloatCondition condition, Value x, Value y) {
  using enum FloatCondition;
  const Type type = b.typeOf(x);
  if (condition == False || condition == True)
    return b.constant(type.truth(), condition == True ? -1 : 0);
  if (b.selects(FCompare, type.truth(), type, static_cast<uint8_t>(swapped(condition))))
    return b.compare(swapped(condition), y, x);
  if (condition != One && condition != Ord) return b.invert(b.compare(negated(condition), x, y));
  const Value isLess = b.compare(Olt, x, y);
  return b.bitOr(isLess, b.compare(condition == One ? Ogt : Oge, x, y));
}

// Integer arithmetic.

Value expandDerived(Lowering& b, const Instruction& instruction) {
  const Type type = instruction.type;
  const auto [x, y, unused] = instruction.operands;
  if (instruction.is(UMin) && b.selects(USubSat, type)) return b.sub(x, b.binary(USubSat, x, y));
  if (instruction.is(UMax) && b.selects(USubSat, type)) return b.add(y, b.binary(USubSat, x, y));
  if (instruction.is(USubSat) && b.selects(UMax, type)) return b.sub(b.binary(UMax, x, y), y);
  if (instruction.is(UAddSat) && b.selects(UMin, type))
    return b.add(b.binary(UMin, x, b.invert(y)), y);
  if (!instruction.is(Abs)) return derive(b, instruction.opcode, x, y);
  return b.selects(SMax, type) ? b.binary(SMax, x, b.negate(x)) : b.negateIf(x, b.signOf(x));
}

/// The odd bytes and the even ones, each in 16-bit lanes.
Value multiplyBytes(Lowering& b, Value x, Value y) {
  const Type bytes = b.typeOf(x);
  if (bytes.lanes() == 2) return {};
  const Type pairs = Type::vector(kI16, bytes.lanes() / 2);
  x = b.as(pairs, x);
  y = b.as(pairs, y);
  const Value even = b.bitAnd(b.mul(x, y), 0xFF);
  const Value odd = b.lshr(x, 8);
  return b.as(bytes, b.bitOr(even, b.mul(odd, b.bitAnd(y, 0xFF00))));
}

Value shiftUniformly(Lowering& b, Opcode opcode, Value x, Value by) {
  const Type type = b.typeOf(x);
  const Value amount = b.extractLane(by, 0);
  const auto shifted = [&](Opcode how, uint64_t bits) {
    return b.splat(b.binary(how, b.constant(type.lane(), bits), amount), type.lanes());
  };
  if (opcode == AShr) {
    if (uniformConstant(b.function(), by) == type.laneBits() - 1) {
      if (type.lane() == kI8) return b.compare(Condition::Sgt, b.constant(type, 0), x);
      const Value signs = b.as(type, b.signOf(asWords(b, x)));
      return permuteUnits(b, signs, 32, [](unsigned word) { return word | 1; });
    }
    const Value sign = shifted(LShr, signBitOf(type));
    return b.sub(b.bitXor(b.lshr(x, by), sign), sign);
  }
  if (type.lane() != kI8 || type.lanes() == 2) return {};
  if (opcode == Shl && uniformConstant(b.function(), by) == 1) return b.add(x, x);
  const Type pairs = Type::vector(kI16, type.lanes() / 2);
  const Value amounts = b.splat(b.fit(amount, kI16), pairs.lanes());
  const Value moved = b.binary(opcode, b.as(pairs, x), amounts);
  const Value kept = shifted(opcode, 0xFF);
  return b.bitAnd(b.as(type, moved), kept);
}

Value expandShift(Lowering& b, const Instruction& instruction) {
  const Type type = instruction.type;
  auto [x, by, unused] = instruction.operands;
  if (instruction.detail == kUniform) return shiftUniformly(b, instruction.opcode, x, by);
  if (instruction.is(Shl) && isVectorConstant(b.function(), by) && type.laneBits() < 64)
    return b.mul(x, b.shl(b.constant(type, 1), by));
  if (instruction.is(AShr) && b.selects(LShr, type)) {
    const Value sign = b.lshr(b.constant(type, signBitOf(type)), by);
    return b.sub(b.bitXor(b.lshr(x, by), sign), sign);
  }
  if (type.lanes() <= kFewLanes) return {};
  for (unsigned step = 1; step < type.laneBits(); step *= 2) {
    const Value takesStep = b.compare(Condition::Eq, b.bitAnd(by, step), step);
    x = b.select(takesStep, b.binary(instruction.opcode, x, step), x);
  }
  return x;
}

Value rotateLanes(Lowering& b, const Instruction& instruction) {
  const auto [x, by, unused] = instruction.operands;
  const unsigned width = instruction.type.laneBits();
  const auto known = uniformConstant(b.function(), by);
  if (!known) return expandRotate(b, instruction);
  const unsigned amount = *known % width;
  if (amount == 0) return x;
  const unsigned unit = amount & -amount;
  if (unit >= 16 || (unit == 8 && b.target.shufflesBytes(b.function().features))) {
    const unsigned last = width / unit - 1;
    return permuteUnits(b, x, unit,
                        [&](unsigned n) { return (n & ~last) | ((n + amount / unit) & last); });
  }
  const Value down = b.lshr(x, amount);
  return b.bitOr(down, b.shl(x, width - amount));
}

Value swapBytes(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const unsigned bytes = instruction.type.lane().bytes();
  if (!b.target.shufflesBytes(b.function().features)) return expandBitOperation(b, instruction);
  return permuteUnits(b, x, 8, [&](unsigned byte) { return byte ^ (bytes - 1); });
}

Value reduceByHalves(Lowering& b, const Instruction& instruction) {
  Value x = instruction.operands[0];
  for (unsigned half = b.typeOf(x).lanes() / 2; half > 0; half /= 2) {
    const unsigned kept = std::max(half, 2U);
    const Value high = b.slice(x, half, kept);
    x = b.binary(kReductionSteps[instruction.detail], b.slice(x, 0, kept), high);
  }
  return b.extractLane(x, 0);
}

Value gatherSignBits(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type type = b.typeOf(x);
  if (instruction.type != kI32) return b.fit(b.emit({SignBits, 0, kI32, {x}}), instruction.type);
  if (type.lanes() > type.laneBits()) return expandInSteps(b, instruction, type.lanes() / 2);
  const Value weights =
      constantOfLanes(b.function(), type, [](unsigned lane) { return 1ULL << lane; });
  const Value signs = knownSignBits(b.function(), x) == type.laneBits() ? x : b.signOf(x);
  return b.fit(b.emit({Reduce, uint8_t(Reduction::Add), type.lane(), {b.bitAnd(signs, weights)}}),
               kI32);
}

// Conversions.

Value convertToFloats(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type to = instruction.type, from = b.typeOf(x);
  const bool isSigned = instruction.is(SignedToFloat);
  const auto fromSigned = [&](Value integers) { return b.convert(SignedToFloat, integers, to); };
  if (from.lane() != kI32) return {};
  if (b.selects(instruction.opcode, to, to.withIntegerLanes())) {
    const Value wide =
        b.resize(x, to.withIntegerLanes(), isSigned ? Extension::Sign : Extension::Zero);
    return b.convert(instruction.opcode, wide, to);
  }
  if (isSigned) return {};
  if (knownLeadingZeros(b.function(), x) != 0) return fromSigned(x);
  if (to.lane() == kF64) {
    const Value bias = floatConstant(b, to, 0x1p52);
    return b.binary(FSub, b.as(to, b.bitOr(b.fit(x, to.withIntegerLanes()), b.asIntegers(bias))),
                    bias);
  }
  // Each term is exact, so only the sum rounds.
  const Value high = b.binary(FMul, fromSigned(b.lshr(x, 16)), floatConstant(b, to, 0x1p16));
  return b.binary(FAdd, high, fromSigned(b.bitAnd(x, 0xFFFF)));
}

Value convertFromFloats(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type to = instruction.type, from = b.typeOf(x);
  if (to.lane() != kI32) return {};
  if (b.selects(instruction.opcode, from.withIntegerLanes(), from))
    return b.fit(b.convert(instruction.opcode, x, from.withIntegerLanes()), to);
  if (instruction.is(FloatToSigned)) return {};
  const Value limit = floatConstant(b, from, 0x1p31);
  const Value isLarge = b.compare(FloatCondition::Oge, x, limit);
  const Value reduced = b.binary(FSub, x, b.as(from, b.bitAnd(isLarge, b.asIntegers(limit))));
  const Value low = b.convert(FloatToSigned, reduced, to);
  return b.bitXor(low, b.shl(b.fit(isLarge, to), 31));
}

/// Makes a conversion between very different lanes in steps. That comes before any splitting, so
/// that each step can fill its registers. Gives none for any other instruction.
Value convertInSteps(Lowering& b, const Instruction& instruction) {
  const Value x = instruction.operands[0];
  const Type to = instruction.type;
  switch (instruction.opcode) {
    case ZeroExtend:
    case SignExtend:
      if (b.fitsRegister(to) || to.laneBits() == 2 * b.typeOf(x).laneBits()) return {};
      return b.convert(
          instruction.opcode,
          b.convert(instruction.opcode, x, to.withLane(Type::integer(to.laneBits() / 2))), to);
    case SignedToFloat:
    case UnsignedToFloat: {
      if (b.typeOf(x).laneBits() >= 32) return {};
      const Opcode extension = instruction.is(SignedToFloat) ? SignExtend : ZeroExtend;
      return b.convert(SignedToFloat, b.convert(extension, x, to.withLane(kI32)), to);
    }
    case FloatToSigned:
    case FloatToUnsigned:
      return to.laneBits() >= 32 ? Value()
                                 : b.fit(b.convert(FloatToSigned, x, to.withLane(kI32)), to);
    default: return {};
  }
}

/// A load of more than is used may have to wait for a narrower store. Gives none unless `shuffle`
/// repeats the first lane of a load.
Value loadOneLane(Lowering& b, const Instruction& shuffle) {
  const Value load = shuffle.operands[0];
  const auto picks = b.function().picksOf(shuffle);
  if (!isPlainLoad(b.function(), load) || picks[0] != 0 || std::ranges::max(picks) != 0) return {};
  return Idioms(b).loadAgain(load, 0, shuffle.type.lane());
}

/// A wide register interleaves each of its halves by itself. Written so, the two shuffles of an
/// interleaving share that work. Gives none for any other shuffle.
Value interleaveByHalves(Lowering& b, const Instruction& shuffle) {
  const auto [x, y, unused] = shuffle.operands;
  if (shuffle.type.bits() != 2 * kBasicBits || b.typeOf(x) != shuffle.type ||
      isVectorConstant(b.function(), y))
    return {};
  const int lanes = static_cast<int>(shuffle.type.lanes()), half = lanes / 2;
  for (const int start : {0, half}) {
    if (!std::ranges::equal(b.function().picksOf(shuffle),
                            picksBy(lanes, [&](int n) { return n % 2 * lanes + start + n / 2; })))
      continue;
    const auto within = [&](int from) {
      return b.shuffle(x, y, picksBy(lanes, [&](int n) {
                         return n % 2 * lanes + n / half * half + from + n % half / 2;
                       }));
    };
    const Value low = within(0);
    return b.shuffle(low, within(half / 2),
                     picksBy(lanes, [&](int n) { return n / half * lanes + start + n % half; }));
  }
  return {};
}

/// None if there is no way with whole vectors.
Value expandOnWholeVectors(Lowering& b, const Instruction& instruction) {
  const auto [x, y, z] = instruction.operands;
  const Type type = instruction.type;
  // clang-format off
  switch (instruction.opcode) {
    case Compare: return compareIntegers(b, instruction.condition(), x, y);
    case FCompare: return compareFloats(b, instruction.floatCondition(), x, y);
    case SMin: case SMax: case UMin: case UMax: case Abs: case SAddSat: case UAddSat: case SSubSat:
    case USubSat: return expandDerived(b, instruction);
    case Mul: return type.lane() == kI8 ? multiplyBytes(b, x, y) : Value();
    case SMulHigh: case UMulHigh: return type.lane() == kI64 ? Value() : expandMulHigh(b, instruction);
    case SDiv: case UDiv: case SRem: case URem:
      return isReciprocalKnown(b.function(), y) ? expandDivision(b, instruction, {}) : Value();
    case Shl: case LShr: case AShr: return expandShift(b, instruction);
    case RotateRight: return rotateLanes(b, instruction);
    case ByteSwap: return swapBytes(b, instruction);
    case Popcount: case LeadingZeros: case TrailingZeros: case BitReverse:
      return expandBitOperation(b, instruction);
    case Reduce: return reduceByHalves(b, instruction);
    case SignBits: return gatherSignBits(b, instruction);
    case FMulAdd: return instruction.detail == kFused ? Value() : expandFloatOperation(b, instruction);
    case FNeg: case FAbs: return expandFloatOperation(b, instruction);
    case FMin: case FMax: {
      const auto wins = instruction.is(FMin) ? FloatCondition::Olt : FloatCondition::Ogt;
      const Value unlessNaN = b.select(b.compare(wins, x, y), x, y);
      return b.select(b.compare(FloatCondition::Uno, y, y), x, unlessNaN);
    }
    case SignedToFloat: case UnsignedToFloat: return convertToFloats(b, instruction);
    case FloatToSigned: case FloatToUnsigned: return convertFromFloats(b, instruction);
    default: return {};
  }
  // clang-format on
}

class VectorLegalizer {
 public:
  VectorLegalizer(Lowering& b, size_t first) : b_(b), function_(b.function()), scanned_(first) {}

  size_t run() {
    while (scanned_ < function_.instructions.size()) {
      while (scanned_ < function_.instructions.size()) {
        const size_t first = std::exchange(scanned_, function_.instructions.size());
        for (const Value value : notableInstructions(function_, first)) visit(value);
      }
      if (std::exchange(hasMisfits_, false)) splitVectors(b_);
      for (const Value value : std::exchange(refused_, {})) {
        if (function_[value].block) expand(value);
      }
    }
    return scanned_;
  }

 private:
  Instruction prepare(Value value) {
    for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
    b_.insertBefore(value);
    return function_[value];
  }

  /// The type that the target is asked about beside the result's.
  Type subjectOf(const Instruction& instruction) const {
    return b_.typeOf(
        instruction.operands[instruction.is(MaskedLoad) || instruction.is(MaskedStore)]);
  }

  void visit(Value value) {
    // Every target moves a vector that fits; the rest of lowering sees to alignment and to choices.
    static constexpr OpcodeSet kMoves{Phi,    Parameter, Call, Result, Assembly,
                                      Return, Opaque,    Load, Store};
    const auto any = [&](auto test) {
      return test(value) || std::ranges::any_of(function_.operands(value), test);
    };
    if (!function_[value].block || !any([&](Value each) { return b_.typeOf(each).isVector(); }))
      return;
    const Instruction instruction = prepare(value);
    if (const Value steps = b_.vectorBits != 0 ? convertInSteps(b_, instruction) : Value())
      return function_.replace(value, steps);
    if (any([&](Value each) { return !b_.fitsRegister(b_.typeOf(each)); })) {
      hasMisfits_ = true;
      return;
    }
    if (const Value lane = instruction.is(Shuffle) ? loadOneLane(b_, instruction) : Value())
      return function_.replace(value, b_.splat(lane, instruction.type.lanes()));
    if (const Value shared =
            instruction.is(Shuffle) ? interleaveByHalves(b_, instruction) : Value())
      return function_.replace(value, shared);
    if (const auto factor =
            instruction.is(Mul) ? uniformConstant(function_, instruction.operands[1]) : 0;
        std::has_single_bit(factor.value_or(0)))
      return function_.replace(value, b_.shl(instruction.operands[0], std::countr_zero(*factor)));
    if (instruction.is(Shl) || instruction.is(LShr) || instruction.is(AShr))
      function_[value].detail |= isUniform(function_, instruction.operands[1]) ? kUniform : 0;
    if (kMoves.contains(instruction.opcode) || instruction.is(Intrinsic) ||
        (instruction.is(Select) && subjectOf(instruction) == kI1))
      return;
    if (!b_.selects(function_[value], subjectOf(instruction))) refused_.push_back(value);
  }

  /// Whether only the size stands in the way.
  bool selectsHalves(Instruction instruction) const {
    const Type subject = subjectOf(instruction);
    if (instruction.is(Bitcast) || instruction.is(Reduce) || subject.lanes() <= 2) return false;
    if (instruction.type.isVector())
      instruction.type = instruction.type.withLanes(subject.lanes() / 2);
    return b_.selects(instruction, subject.withLanes(subject.lanes() / 2));
  }

  void expand(Value value) {
    const Instruction instruction = prepare(value);
    const Type subject = subjectOf(instruction);
    // Where wide registers lack even addition, no expansion is any good on them.
    const Type widest = subject.bits() > instruction.type.bits() ? subject : instruction.type;
    const bool isTooWide =
        widest.bits() > kBasicBits && widest.isVector() && !instruction.is(Reduce) &&
        !instruction.is(Bitcast) &&
        (selectsHalves(instruction) || (widest.lane().isInteger() && !b_.selects(Add, widest)));
    Value result = isTooWide ? Value() : expandOnWholeVectors(b_, instruction);
    if (!result) result = expandInSteps(b_, instruction, isTooWide ? subject.lanes() / 2 : 1);
    result ? function_.replace(value, result) : function_.remove(value);
  }

  Lowering& b_;
  Function& function_;
  size_t scanned_;
  std::vector<Value> refused_;
  bool hasMisfits_ = false;
};

}  // namespace

size_t lowerVectors(Lowering& b, size_t first) { return VectorLegalizer(b, first).run(); }

}  // namespace tenon
