// Rules for code that no optimiser has seen. Unlike those of ir/fold.cpp, they may ask who else
// uses an operand, what the branches before have shown, and what the source promises.
#include <bit>

#include "tenon/ir/analysis/known_bits.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/optimize/insight.h"

namespace tenon {
namespace {

using enum Opcode;

class Algebra {
 public:
  Algebra(Builder& builder, Value value, const UseCounts& uses, const Conditions& conditions)
      : b_(builder),
        function_(builder.function()),
        uses_(uses),
        conditions_(conditions),
        self_(function_[value]),
        left_(self_.operands[0]),
        right_(self_.operands[1]) {}

  Value run() {
    if (self_.type.bits() > 64 || function_.typeOf(left_).bits() > 64) return {};
    if (const Value chosen = intoSelect()) return chosen;
    switch (self_.opcode) {
      case Add: return add();
      case Sub: return subtract();
      case Mul:
      case Shl: return scale();
      case And: return mask();
      case Or:
      case Xor: return join();
      case LShr:
      case AShr: return shiftRight();
      case SDiv:
      case SRem: return divide();
      case SignExtend:
      case ZeroExtend: return extend();
      case Truncate: return narrowed(left_, self_.type, kDeepestNarrowing, true);
      case Compare: return compare();
      case Select: return select();
      case FDiv: return divideFloats();
      case FConvert: return narrowFloats();
      case FRound: return roundNarrowly();
      case FCompare: return compareMagnitude();
      default: return {};
    }
  }

 private:
  static constexpr int kDeepestNarrowing = 4;
  using Number = std::optional<uint64_t>;

  unsigned width() const { return self_.type.bits(); }
  bool is(Value value, Opcode opcode) const { return function_[value].is(opcode); }
  Value part(Value value, size_t index = 0) const {
    return function_.resolve(function_[value].operands[index]);
  }
  /// What a rule has just made has no count yet.
  bool isOnlyOurs(Value value) const { return value.index >= uses_.size() || uses_[value] <= 1; }
  Number numberIn(Value value) const {
    return is(value, Constant) ? function_[value].bits() : Number();
  }
  /// `c`, if `value` is `x opcode c`.
  Number constantOf(Value value, Opcode opcode) const {
    return is(value, opcode) ? numberIn(part(value, 1)) : Number();
  }
  bool neverWraps(Value value) const { return (promisesOf(function_[value]) & kNoSignedWrap) != 0; }
  bool isExtension(Value value) const { return is(value, ZeroExtend) || is(value, SignExtend); }
  Value with(Opcode opcode, Value value, uint64_t number) {
    return b_.binary(opcode, value, static_cast<int64_t>(number));
  }

  bool isNonNegative(Value value) const {
    const Type type = function_.typeOf(value);
    if (possibleBits(function_, value, 4) >> (type.bits() - 1) == 0) return true;
    return conditions_.decide(Condition::Sge, value, function_.constant(type, 0)).value_or(false);
  }

  /// An operation on a constant and a choice of constants is a choice of constants.
  Value intoSelect() {
    const unsigned count = infoOf(self_.opcode).operandCount;
    if (!is(left_, Select) || count > 2 || (count == 2 && !is(right_, Constant)) ||
        self_.is(Query) || (!isOnlyOurs(left_) && !self_.is(Compare)))
      return {};
    std::array<Value, 2> arms;
    for (size_t i = 0; i < arms.size(); ++i) {
      Instruction arm = self_;
      arm.operands[0] = part(left_, i + 1);
      arms[i] = foldConstants(function_, arm);
      if (!arms[i]) return {};
    }
    return b_.select(part(left_), arms[0], arms[1]);
  }

  // Sums. Constants move outwards, where they meet others or become the offset of an access.

  Value add() {
    if (is(right_, Constant)) return {};
    if (is(right_, Sub) && part(right_, 1) == left_) return part(right_);
    if (is(left_, Sub) && part(left_, 1) == right_) return part(left_);
    const uint8_t within = self_.detail & kWithinObject;
    if (const Number offset = constantOf(left_, Add);
        offset && (within != 0 || isFreeToMove(left_)))
      return with(Add, b_.binary(Add, part(left_), right_, within), *offset);
    if (const Number offset = constantOf(right_, Add);
        offset && (within != 0 || isFreeToMove(right_)))
      return with(Add, b_.binary(Add, left_, part(right_), within), *offset);
    if (const Instruction base = function_[left_];
        within != 0 && base.immediate != 0 && (base.is(Address) || base.is(LocalAddress))) {
      const Value start =
          base.is(Address) ? function_.address(base.symbol()) : function_.address(base.local());
      return b_.binary(Add, b_.binary(Add, start, right_, within), base.immediate);
    }
    if (within != 0) {
      if (const Value index = offsetOutOfIndex(right_)) return b_.binary(Add, left_, index, within);
    }
    return join();
  }

  /// Regrouping forgets the promise not to wrap, which an index needs in order to be widened.
  bool isFreeToMove(Value sum) const {
    return isOnlyOurs(sum) && (!neverWraps(sum) || self_.type == function_.pointerType());
  }

  /// `sext(x + c) * k` as `sext(x) * k + c * k`, so that neighbouring elements share an address.
  Value offsetOutOfIndex(Value index) {
    const Number shift = constantOf(index, Shl), factor = constantOf(index, Mul);
    const Value scaled = shift || factor ? part(index) : index;
    const uint64_t by = shift ? 1ULL << (*shift & 63) : factor.value_or(1);
    const bool isWidened = is(scaled, SignExtend);
    const Value sum = isWidened ? part(scaled) : scaled;
    if (!constantOf(sum, Add) || (isWidened && !neverWraps(sum))) return {};
    const int64_t offset = function_[part(sum, 1)].signedValue();
    // The sum itself is often a variable's next value, which then would outlive the old one.
    if (!fitsSigned(offset, 16) || !isOnlyOurs(sum)) return {};
    const Value rest = b_.convert(SignExtend, part(sum), self_.type);
    return with(Add, with(Mul, rest, by), offset * by);
  }

  Value subtract() {
    if (is(right_, Add) && part(right_) == left_)
      return b_.binary(Sub, b_.constant(self_.type, 0), part(right_, 1));
    if (is(right_, Sub) && part(right_) == left_) return part(right_, 1);
    if (is(left_, Add) && is(right_, Add) && part(left_) == part(right_))
      return b_.binary(Sub, part(left_, 1), part(right_, 1));
    if (is(left_, LocalAddress) && is(right_, LocalAddress) &&
        function_[left_].local() == function_[right_].local())
      return b_.constant(self_.type,
                         int64_t{function_[left_].immediate} - function_[right_].immediate);
    if (is(left_, Address) && is(right_, Address) &&
        function_[left_].symbol() == function_[right_].symbol())
      return b_.constant(self_.type,
                         int64_t{function_[left_].immediate} - function_[right_].immediate);
    if (const Number offset = constantOf(right_, Add); offset && isFreeToMove(right_))
      return with(Add, b_.binary(Sub, left_, part(right_)), -*offset);
    if (const Number offset = constantOf(left_, Add); offset && isFreeToMove(left_))
      return with(Add, b_.binary(Sub, part(left_), right_), *offset);
    return {};
  }

  Value scale() {
    const Number amount = numberIn(right_);
    if (!amount || (self_.is(Shl) && *amount >= width())) return {};
    const uint64_t factor = self_.is(Shl) ? 1ULL << *amount : *amount;
    // A difference of pointers, turned back into bytes.
    if (constantOf(left_, SDiv) == factor && function_[left_].detail == kExact) return part(left_);
    if (self_.is(Shl) && (constantOf(left_, LShr) == amount || constantOf(left_, AShr) == amount) &&
        isOnlyOurs(left_))
      return with(And, part(left_), -factor);
    if (!isOnlyOurs(left_)) return {};
    const uint8_t promise = self_.detail & promisesOf(function_[left_]) & kNoSignedWrap;
    const Number shift = self_.is(Mul) ? constantOf(left_, Shl) : Number();
    const Number other = shift ? 1ULL << (*shift & 63) : constantOf(left_, Mul);
    if (!other) return {};
    const bool isSmall = fitsUnsigned(*other, 15) && fitsUnsigned(factor, 15) && width() >= 32;
    return b_.binary(Mul, part(left_), function_.constant(self_.type, *other * factor),
                     isSmall ? promise : 0);
  }

  Value divide() {
    if (!isNonNegative(left_) || !isNonNegative(right_)) return {};
    return b_.binary(self_.is(SDiv) ? UDiv : URem, left_, right_, self_.detail);
  }

  // Bits.

  Value mask() {
    const Number kept = numberIn(right_);
    if (!kept) return {};
    if (const Number shift = constantOf(left_, AShr);
        shift && *shift < width() && fitsUnsigned(*kept, width() - *shift) && isOnlyOurs(left_))
      return with(And, with(LShr, part(left_), *shift), *kept);
    if (is(left_, Or) || is(left_, Xor)) {
      for (size_t side = 0; side < 2; ++side) {
        if ((possibleBits(function_, part(left_, side)) & *kept) == 0)
          return with(And, part(left_, 1 - side), *kept);
      }
    }
    if (is(left_, SignExtend) && isOnlyOurs(left_) &&
        fitsUnsigned(*kept, function_.typeOf(part(left_)).bits()))
      return with(And, b_.convert(ZeroExtend, part(left_), self_.type), *kept);
    return {};
  }

  /// Whether shifts by these amounts in opposite directions make up a rotation.
  bool areComplements(Value amount, Value other) const {
    if (numberIn(amount) && numberIn(other)) return *numberIn(amount) + *numberIn(other) == width();
    if (!self_.is(Or)) return false;
    const auto bare = [&](Value value) {
      for (int i = 0; i < 3 && (isExtension(value) || is(value, Truncate) ||
                                constantOf(value, And) == width() - 1);
           ++i) {
        if (function_.typeOf(part(value)).bits() < 8 || function_.typeOf(value).bits() < 8) break;
        value = part(value);
      }
      return value;
    };
    const Value difference = bare(other);
    return std::has_single_bit(width()) && is(difference, Sub) &&
           numberIn(part(difference)).value_or(1) % width() == 0 &&
           bare(part(difference, 1)) == bare(amount) && function_.hasPromises;
  }

  /// For an Or, an Xor or an Add.
  Value join() {
    const auto [up, down] = is(left_, Shl) ? std::pair(left_, right_) : std::pair(right_, left_);
    if (is(up, Shl) && is(down, LShr) && part(up) == part(down) && width() >= 32 &&
        (areComplements(part(up, 1), part(down, 1)) || areComplements(part(down, 1), part(up, 1))))
      return b_.binary(RotateRight, part(up), part(down, 1));
    if (!self_.is(Or)) return {};
    if (const Value whole = rejoined(up, down)) return whole;
    if (is(left_, ZeroExtend) && is(right_, ZeroExtend) && function_.typeOf(part(left_)) == kI1 &&
        function_.typeOf(part(right_)) == kI1)
      return b_.convert(ZeroExtend, b_.binary(Or, part(left_), part(right_)), self_.type);
    return swappedBytes();
  }

  /// Follows one byte of `value` back through shifts, masks and Ors, to a byte of some other value.
  struct Byte {
    Value source;  ///< None for a zero.
    unsigned index = 0;
  };
  Byte trace(Value value, unsigned index, int depth) const {
    const unsigned bytes = function_.typeOf(value).bits() / 8;
    if (index >= bytes) return {};
    const Byte itself{value, index};
    if (depth == 0) return itself;
    if (const Number kept = constantOf(value, And)) {
      const uint64_t byte = *kept >> 8 * index & 0xFF;
      return byte == 0 ? Byte() : byte == 0xFF ? trace(part(value), index, depth - 1) : itself;
    }
    const Number up = constantOf(value, Shl), down = constantOf(value, LShr);
    if ((up || down) && up.value_or(down.value_or(1)) % 8 == 0)
      return trace(part(value), up ? index - *up / 8 : index + *down / 8, depth - 1);
    if ((is(value, ZeroExtend) || is(value, Truncate)) &&
        function_.typeOf(part(value)).bits() % 8 == 0 && function_.typeOf(part(value)).bits() <= 64)
      return trace(part(value), index, depth - 1);
    return is(value, Or)
               ? traceEither(part(value), part(value, 1), index, depth - 1).value_or(itself)
               : itself;
  }
  std::optional<Byte> traceEither(Value first, Value second, unsigned index, int depth) const {
    const Byte one = trace(first, index, depth), other = trace(second, index, depth);
    if (one.source && other.source) return {};
    return one.source ? one : other;
  }

  Value swappedBytes() {
    const unsigned bytes = width() / 8;
    if ((width() != 32 && width() != 64) || (!is(left_, Or) && !is(right_, Or))) return {};
    Value whole;
    for (unsigned index = 0; index < bytes; ++index) {
      const auto byte = traceEither(left_, right_, index, static_cast<int>(bytes) + 2);
      if (!byte || !byte->source || byte->index != bytes - 1 - index ||
          (whole && whole != byte->source))
        return {};
      whole = byte->source;
    }
    return function_.typeOf(whole) == self_.type ? b_.unary(ByteSwap, whole) : Value();
  }

  /// The value whose two parts these are, as splitting a struct leaves them.
  Value rejoined(Value high, Value low) const {
    const Number at = constantOf(high, Shl);
    if (!at || !is(low, ZeroExtend) || !is(part(low), Truncate) ||
        function_.typeOf(part(low)).bits() != *at)
      return {};
    const Value whole = part(part(low));
    Value top = part(high);
    if (is(top, ZeroExtend) && is(part(top), Truncate) &&
        function_.typeOf(part(top)).bits() + *at >= width())
      top = part(part(top));
    return function_.typeOf(whole) == self_.type && constantOf(top, LShr) == at &&
                   part(top) == whole
               ? whole
               : Value();
  }

  Value shiftRight() {
    if (self_.is(AShr) && numberIn(left_) == lowMask(width())) return left_;
    if (self_.is(AShr) && possibleBits(function_, left_, 4) >> (width() - 1) == 0)
      return b_.binary(LShr, left_, right_);
    const Number amount = numberIn(right_);
    if (!amount || *amount >= width()) return {};
    if (constantOf(left_, Shl) == amount) {
      if (self_.is(AShr) && neverWraps(left_)) return part(left_);
      if (self_.is(LShr)) return with(And, part(left_), lowMask(width() - *amount));
      if (width() - *amount == 8 || width() - *amount == 16 || width() - *amount == 32)
        return b_.convert(SignExtend,
                          b_.convert(Truncate, part(left_), Type::integer(width() - *amount)),
                          self_.type);
    }
    for (size_t side = 0; is(left_, Or) && side < 2; ++side) {
      if (possibleBits(function_, part(left_, side)) >> *amount == 0)
        return b_.binary(self_.opcode, part(left_, 1 - side), right_);
    }
    return {};
  }

  // Widths.

  Value extend() {
    if (self_.is(SignExtend) && function_.typeOf(left_) != kI1 &&
        !function_.module->dialect.keepsWordsSigned &&
        possibleBits(function_, left_, 4) >> (function_.typeOf(left_).bits() - 1) == 0 &&
        !neverWraps(left_))
      return b_.convert(ZeroExtend, left_, self_.type);
    return {};
  }

  /// Whether the low bits of `value` can be had in `type` with no new conversion.
  bool narrowsFreely(Value value, Type type, int depth) const {
    if (is(value, Constant)) return true;
    if (isExtension(value)) return function_.typeOf(part(value)).bits() <= type.bits();
    if (depth == 0 || !isOnlyOurs(value)) return false;
    if (const Number shift = constantOf(value, Shl))
      return *shift >= type.bits() || narrowsFreely(part(value), type, depth - 1);
    return keepsLowBits(value) && narrowsFreely(part(value), type, depth - 1) &&
           narrowsFreely(part(value, 1), type, depth - 1);
  }
  bool keepsLowBits(Value value) const {
    return is(value, Add) || is(value, Sub) || is(value, And) || is(value, Or) || is(value, Xor) ||
           is(value, Mul);
  }

  /// C widens to `int` before it computes, even where it keeps only the low bits.
  Value narrowed(Value value, Type type, int depth, bool isRoot) {
    if (isRoot) {
      for (size_t side = 0; (is(value, Or) || is(value, Xor)) && side < 2; ++side) {
        if ((possibleBits(function_, part(value, side)) & lowMask(type.bits())) == 0)
          return b_.convert(Truncate, part(value, 1 - side), type);
      }
      if (const Number kept = constantOf(value, And); kept && (~*kept & lowMask(type.bits())) == 0)
        return b_.convert(Truncate, part(value), type);
      if (type.bits() < 8 || !isOnlyOurs(value) || !(keepsLowBits(value) || constantOf(value, Shl)))
        return {};
      const auto isExtended = [&](size_t side) {
        return isExtension(part(value, side)) && function_.typeOf(part(part(value, side))) == type;
      };
      if (!narrowsFreely(value, type, depth) &&
          !(keepsLowBits(value) && (isExtended(0) || isExtended(1))))
        return {};
    } else if (!narrowsFreely(value, type, depth) || is(value, Constant) || isExtension(value)) {
      return b_.convert(Truncate, value, type);
    }
    if (constantOf(value, Shl).value_or(0) >= type.bits()) return b_.constant(type, 0);
    const Value first = narrowed(part(value), type, depth - 1, false);
    return b_.binary(function_[value].opcode, first,
                     narrowed(part(value, 1), type, depth - 1, false));
  }

  // Comparisons.

  Value compare() {
    const Condition condition = self_.condition();
    const Type type = function_.typeOf(left_);
    if (!type.isInteger()) return {};
    if (function_[left_].has(trait::kUnplaced) && function_[right_].has(trait::kUnplaced))
      return foldAmongAddresses(function_, self_);
    if (is(left_, Add) && is(right_, Add) && part(left_) == part(right_) && isEquality(condition) &&
        is(part(left_, 1), Constant) && is(part(right_, 1), Constant))
      return b_.compare(condition, part(left_, 1), part(right_, 1));
    const Number bound = numberIn(right_);
    if (!bound) return {};
    // A mask that fits the narrow value can test it where it is in memory.
    if (const Number kept = constantOf(left_, And); kept && isEquality(condition) &&
                                                    is(part(left_), ZeroExtend) &&
                                                    isOnlyOurs(left_) && isOnlyOurs(part(left_))) {
      const Value narrow = part(part(left_));
      if (function_.typeOf(narrow).bits() >= 8 &&
          fitsUnsigned(*bound, function_.typeOf(narrow).bits()))
        return b_.compare(condition, with(And, narrow, *kept), static_cast<int64_t>(*bound));
    }
    if (!isOnlyOurs(left_)) return {};
    if (*bound == 0 && ((is(left_, Sub) &&
                         (isEquality(condition) || (isSigned(condition) && neverWraps(left_)))) ||
                        (is(left_, Xor) && isEquality(condition))))
      return b_.compare(condition, part(left_), part(left_, 1));
    if (const Number addend = constantOf(left_, Add)) {
      const bool keepsOrder =
          isSigned(condition) && neverWraps(left_) && type.bits() < 64 &&
          fitsSigned(function_[right_].signedValue() - function_[part(left_, 1)].signedValue(),
                     type.bits());
      if (isEquality(condition) || keepsOrder)
        return b_.compare(condition, part(left_), static_cast<int64_t>(*bound - *addend));
    }
    if (const Number shift = constantOf(left_, LShr);
        shift && *bound == 0 && isEquality(condition) && *shift < std::min(31U, type.bits()))
      return b_.compare(condition == Condition::Eq ? Condition::Ult : Condition::Uge, part(left_),
                        int64_t{1} << *shift);
    if (const Number kept = constantOf(left_, And); kept && *bound == 0 && isEquality(condition)) {
      const Number shift = constantOf(part(left_), LShr);
      if (shift && *shift < 31 && *kept < 1ULL << (31 - *shift) && isOnlyOurs(part(left_)))
        return b_.compare(condition, with(And, part(part(left_)), *kept << *shift), 0);
    }
    return {};
  }

  Value select() {
    const Value ifTrue = self_.operands[1], ifFalse = self_.operands[2];
    if (is(ifTrue, Select) && part(ifTrue) == left_)
      return b_.select(left_, part(ifTrue, 1), ifFalse);
    if (is(ifFalse, Select) && part(ifFalse) == left_)
      return b_.select(left_, ifTrue, part(ifFalse, 2));
    if (!self_.type.isInteger() || self_.type == kI1) return {};
    // Counting: `c ? x + 1 : x`.
    for (const bool isInverted : {false, true}) {
      const Value stepped = isInverted ? ifFalse : ifTrue, kept = isInverted ? ifTrue : ifFalse;
      if (constantOf(stepped, Add) != 1 || part(stepped) != kept || !isOnlyOurs(stepped)) continue;
      const Value counts = isInverted ? b_.binary(Xor, left_, 1) : left_;
      return b_.binary(Add, kept, b_.convert(ZeroExtend, counts, self_.type),
                       function_[stepped].detail);
    }
    return {};
  }

  // Floats, only where the result is the same to the last bit.

  Value divideFloats() {
    const bool isSingle = self_.type == kF32;
    const Number bits = numberIn(right_);
    if (!bits || (!isSingle && self_.type != kF64) || function_.isStrictFloat) return {};
    const unsigned fraction = isSingle ? 23 : 52;
    const uint64_t bias = isSingle ? 127 : 1023, exponent = *bits >> fraction;
    if ((*bits & lowMask(fraction)) != 0 || exponent == 0 || exponent >= 2 * bias) return {};
    return b_.binary(FMul, left_,
                     function_.constant(self_.type, (2 * bias - exponent) << fraction));
  }

  /// `value` as a float, if it is a double that holds one.
  Value asSingle(Value value) const {
    if (is(value, FConvert)) return function_.typeOf(part(value)) == kF32 ? part(value) : Value();
    if (!is(value, Constant)) return {};
    const Value single = foldConstants(function_, {FConvert, 0, kF32, {value}});
    return single && foldConstants(function_, {FConvert, 0, kF64, {single}}) == value ? single
                                                                                      : Value();
  }

  Value roundNarrowly() {
    const Value single = is(left_, FConvert) && self_.type == kF64 ? asSingle(left_) : Value();
    if (!single || function_.isStrictFloat) return {};
    return b_.convert(FConvert, b_.unary(FRound, single, self_.detail), kF64);
  }

  Value compareMagnitude() {
    if (!is(left_, FAbs) || numberIn(right_) != 0) return {};
    if (self_.floatCondition() == FloatCondition::Olt) return b_.constant(kI1, 0);
    return self_.floatCondition() == FloatCondition::Uge ? b_.constant(kI1, 1) : Value();
  }

  /// A double has so many more digits that rounding twice changes nothing (Figueroa 1995).
  Value narrowFloats() {
    if (self_.type != kF32 || function_.typeOf(left_) != kF64 || !function_.hasPromises) return {};
    if (is(left_, FConvert)) return asSingle(left_);
    const Opcode opcode = function_[left_].opcode;
    if (!isOnlyOurs(left_)) return {};
    if (opcode == FNeg || opcode == FAbs) {
      const Value operand = asSingle(part(left_));
      return operand ? b_.unary(opcode, operand) : Value();
    }
    if (opcode != FAdd && opcode != FSub && opcode != FMul && opcode != FDiv) return {};
    const Value first = asSingle(part(left_)), second = asSingle(part(left_, 1));
    return first && second ? b_.binary(opcode, first, second) : Value();
  }

  Builder& b_;
  Function& function_;
  const UseCounts& uses_;
  const Conditions& conditions_;
  const Instruction self_;
  const Value left_;
  const Value right_;
};

}  // namespace

Value applyAlgebra(Builder& builder, Value value, const UseCounts& uses,
                   const Conditions& conditions) {
  return Algebra(builder, value, uses, conditions).run();
}

}  // namespace tenon
