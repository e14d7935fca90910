// The algebraic rules. Each looks at most a few definitions deep, and none knows who else uses an
// operand, so a rule is here only if it pays even when the operand lives on. A rule makes only
// operations that every target has, on types that were there already.
#include "tenon/ir/fold.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "tenon/ir/analysis/known_bits.h"
#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/analysis/scan.h"

namespace tenon {
namespace {

using enum Opcode;

/// Offsets that move into an address stay far inside the reach of every relocation.
constexpr unsigned kOffsetBits = 25;
/// In unreachable code a value may be its own operand, and then the rules would never end.
constexpr int kMaxRewrites = 16;

bool isSmallOffset(int64_t first, int64_t second) {
  return fitsSigned(first, 32) && fitsSigned(first + second, kOffsetBits);
}

bool isAddress(const Instruction& instruction) {
  return instruction.is(Address) | instruction.is(LocalAddress);
}

Value displaced(Function& function, Value address, int64_t by) {
  const Instruction& old = function[address];
  const auto offset = static_cast<int32_t>(old.immediate + by);
  return old.is(Address) ? function.address(old.symbol(), offset)
                         : function.address(old.local(), offset);
}

/// Whether it is a Load or Store whose address has an offset that it could take over.
bool mayTakeOffset(const Function& function, const Instruction& access) {
  if (!access.is(Load) && !access.is(Store)) return false;
  const Instruction& address = function[access.operands[0]];
  const bool isSum = address.is(Add) & function[operandOrNone(address, 1)].is(Constant);
  return (isSum | (isAddress(address) & (address.immediate != 0))) &
         (access.access().ordering == Ordering::None);
}

void takeOffset(Function& function, Instruction& access) {
  Value& address = access.operands[0];
  if (const Instruction& sum = function[address];
      sum.is(Add) && function[sum.operands[1]].is(Constant)) {
    const int64_t offset = function[sum.operands[1]].signedValue();
    if (!isSmallOffset(offset, access.immediate)) return;
    access.immediate += static_cast<int32_t>(offset);
    address = sum.operands[0];
  }
  // All accesses to one object share one address.
  const int32_t offset = function[address].immediate;
  if (isAddress(function[address]) && offset != 0 && isSmallOffset(offset, access.immediate)) {
    access.immediate += offset;
    address = displaced(function, address, -int64_t{offset});
  }
}

/// Each rule gives a simpler value, or none after perhaps rewriting the instruction.
class Folder {
 public:
  Folder(Builder& builder, Instruction& instruction)
      : builder_(builder),
        function_(builder.function()),
        instruction_(instruction),
        left_(instruction.operands[0]),
        right_(instruction.operands[1]) {}

  Value run() {
    if (function_.typeOf(left_).isVector()) return foldVectors(function_, instruction_);
    if (instruction_.is(Select)) return select();
    if (type().isVector() | instruction_.is(Intrinsic)) return foldVectors(function_, instruction_);
    if (function_[left_].has(trait::kUnplaced)) {
      if (const Value result = foldConstants(function_, instruction_)) return result;
      moveConstantRight();
    }
    switch (instruction_.opcode) {
      case Compare: return compare();
      case ZeroExtend:
      case SignExtend: return extend();
      case Truncate: return truncate();
      case Bitcast:
      case FNeg:
      case ByteSwap: return cancelPair();
      case FCompare: return compareFloats();
      case FloatHalf: return is(left_, JoinHalves) ? inner(left_, instruction_.detail) : Value();
      default: break;
    }
    if (!type().isInteger() || infoOf(instruction_.opcode).operandCount != 2) return {};
    if (type() == kI1) {
      if (instruction_.is(Add) || instruction_.is(Sub)) return become(Xor, left_, right_);
      if (instruction_.is(Mul)) return become(And, left_, right_);
    }
    return isConstant(right_) ? withConstant(function_[right_].bits()) : withVariable();
  }

 private:
  Type type() const { return instruction_.type; }
  unsigned width() const { return type().bits(); }
  bool is(Value value, Opcode opcode) const { return function_[value].is(opcode); }
  bool isConstant(Value value) const { return is(value, Constant); }

  bool equals(Value value, int64_t number) const {
    return isConstant(value) && function_[value].signedValue() == number;
  }
  bool isNegation(Value value) const { return is(value, Sub) && equals(inner(value), 0); }
  Value inner(Value value, size_t index = 0) const { return function_[value].operands[index]; }
  /// `c`, if `value` is `x opcode c`.
  std::optional<uint64_t> constantOperand(Value value, Opcode opcode) const {
    if (!is(value, opcode) || !isConstant(inner(value, 1))) return {};
    return function_[inner(value, 1)].bits();
  }

  Value constant(uint64_t bits) { return function_.constant(type(), bits); }
  Value invert(Value condition) { return builder_.binary(Xor, condition, 1); }
  /// Rewrites the instruction, and folds what it has become.
  Value become(Opcode opcode, Value left, Value right = {}, uint8_t detail = 0) {
    instruction_.opcode = opcode;
    instruction_.detail = detail;
    instruction_.operands = {left, right};
    return ++rewrites_ < kMaxRewrites ? run() : Value();
  }
  Value become(Opcode opcode, Value left, uint64_t right, uint8_t detail = 0) {
    return become(opcode, left, constant(right), detail);
  }
  /// The promise not to wrap, which holds on unless `bits` is its own negation.
  uint8_t promiseWith(uint64_t bits) const {
    return bits == 1ULL << (width() - 1) ? 0 : instruction_.detail & kNoSignedWrap;
  }
  Value become(Condition condition, Value left, Value right) {
    return become(Compare, left, right, static_cast<uint8_t>(condition));
  }

  void moveConstantRight() {
    if (!isConstant(left_) && !is(left_, WideConstant)) return;
    if (instruction_.is(Compare)) {
      instruction_.detail = static_cast<uint8_t>(swapped(instruction_.condition()));
    } else if (instruction_.is(FCompare)) {
      instruction_.detail = static_cast<uint8_t>(swapped(instruction_.floatCondition()));
    } else if (!instruction_.has(trait::kCommutative)) {
      return;
    }
    std::swap(left_, right_);
  }

  // Integer arithmetic.

  Value withVariable() {
    switch (instruction_.opcode) {
      case Add:
        if (isNegation(right_)) return become(Sub, left_, inner(right_, 1));
        if (isNegation(left_)) return become(Sub, right_, inner(left_, 1));
        return {};
      case Sub: return subtract();
      case And:
      case Or: return left_ == right_ ? left_ : Value();
      case Xor: return left_ == right_ ? constant(0) : Value();
      case Shl:
      case LShr:
      case AShr: return equals(left_, 0) ? left_ : Value();
      default: return {};
    }
  }

  Value subtract() {
    if (left_ == right_) return constant(0);
    if (isNegation(right_)) return become(Add, left_, inner(right_, 1));
    if (is(left_, Add) && inner(left_, 0) == right_) return inner(left_, 1);
    if (is(left_, Add) && inner(left_, 1) == right_) return inner(left_, 0);
    return {};
  }

  Value withConstant(uint64_t bits) {
    const bool isPowerOfTwo = std::has_single_bit(bits);
    const uint64_t log2 = std::countr_zero(bits);
    switch (instruction_.opcode) {
      case Add: return add(bits);
      case Sub: return become(Add, left_, -bits, promiseWith(bits));
      case Mul: return multiply(bits);
      case UMulHigh:
      case SMulHigh: return bits == 0 ? right_ : Value();
      case UDiv: return isPowerOfTwo ? become(LShr, left_, log2) : Value();
      case URem: return isPowerOfTwo ? become(And, left_, bits - 1) : Value();
      case SDiv:
        if (!isPowerOfTwo || log2 == width() - 1) return {};
        return bits == 1 || (instruction_.detail & kExact) ? become(AShr, left_, log2) : Value();
      case SRem: return equals(right_, 1) ? constant(0) : Value();
      case And: return mask(bits);
      case Or:
        if (bits == 0) return left_;
        if (bits == lowMask(width())) return right_;
        if (const auto more = constantOperand(left_, Or)) {
          return become(Or, inner(left_), bits | *more);
        }
        return {};
      case Xor: return flip(bits);
      case Shl:
      case LShr:
      case AShr: return shift(bits);
      case RotateRight: return bits % width() == 0 ? left_ : Value();
      default: return {};
    }
  }

  Value add(uint64_t addend) {
    if (addend == 0) return left_;
    if (const auto more = constantOperand(left_, Add)) {
      const bool fits =
          width() < 64 &&
          fitsSigned(signExtend(addend, width()) + signExtend(*more, width()), width());
      return become(Add, inner(left_), addend + *more,
                    fits ? instruction_.detail & function_[left_].detail & kNoSignedWrap : 0);
    }
    if (is(left_, Sub) && isConstant(inner(left_))) {
      return become(Sub, constant(function_[inner(left_)].bits() + addend), inner(left_, 1));
    }
    const int64_t offset = signExtend(addend, width());
    if (isAddress(function_[left_]) && isSmallOffset(offset, function_[left_].immediate)) {
      return displaced(function_, left_, offset);
    }
    return {};
  }

  Value multiply(uint64_t factor) {
    if (factor == 0) return right_;
    if (std::has_single_bit(factor))
      return become(Shl, left_, std::countr_zero(factor), promiseWith(factor));
    if (factor == lowMask(width())) return become(Sub, constant(0), left_);
    if (const auto more = constantOperand(left_, Mul)) {
      return become(Mul, inner(left_), factor * *more);
    }
    return {};
  }

  Value mask(uint64_t kept) {
    const uint64_t possible = possibleBits(function_, left_);
    if ((possible & kept) == 0) return constant(0);
    if ((possible & ~kept) == 0) return left_;
    if (const auto more = constantOperand(left_, And)) {
      return become(And, inner(left_), kept & *more);
    }
    return {};
  }

  Value flip(uint64_t bits) {
    if (bits == 0) return left_;
    if (const auto more = constantOperand(left_, Xor)) {
      return become(Xor, inner(left_), bits ^ *more);
    }
    const Instruction& test = function_[left_];
    if (test.is(Compare)) return become(negated(test.condition()), inner(left_), inner(left_, 1));
    return {};
  }

  Value shift(uint64_t amount) {
    const Opcode opcode = instruction_.opcode;
    if (amount == 0) return left_;
    if (amount >= width()) return constant(0);
    if (const auto more = constantOperand(left_, opcode); more && *more < width()) {
      const uint64_t total = amount + *more;
      return become(opcode, inner(left_),
                    opcode == AShr ? std::min<uint64_t>(total, width() - 1) : total);
    }
    if (opcode == LShr && possibleBits(function_, left_) >> amount == 0) return constant(0);
    return {};
  }

  // Conversions.

  Value extend() {
    const Opcode first = function_[left_].opcode;
    if (first == ZeroExtend || first == instruction_.opcode) return become(first, inner(left_));
    if (first != Truncate || function_.typeOf(inner(left_)) != type() || width() > 64) return {};
    const unsigned safeBits =
        function_.typeOf(left_).bits() - (instruction_.is(SignExtend) ? 1 : 0);
    return fitsUnsigned(possibleBits(function_, inner(left_)), safeBits) ? inner(left_) : Value();
  }

  Value truncate() {
    const Opcode first = function_[left_].opcode;
    if (first == Undefined) return function_.undefined(type());
    if (first != ZeroExtend && first != SignExtend && first != Truncate) return {};
    const Value source = inner(left_);
    if (function_.typeOf(source) == type()) return source;
    return become(function_.typeOf(source).bits() > width() ? Truncate : first, source);
  }

  /// For an operation that undoes itself.
  Value cancelPair() {
    if (is(left_, Undefined)) return function_.undefined(type());
    const bool cancels = is(left_, instruction_.opcode) && function_.typeOf(inner(left_)) == type();
    return cancels ? inner(left_) : Value();
  }

  // Comparisons and selections.

  Value compare() {
    const Condition condition = instruction_.condition();
    if (left_ == right_) return constant(holds(condition, 0, 0, 1));
    if (function_.typeOf(left_) == kI1) return compareBooleans(condition);
    if (isConstant(right_)) return compareWithConstant(condition, function_[right_].bits());
    const Opcode extension = function_[left_].opcode;
    if ((extension == ZeroExtend || extension == SignExtend) && is(right_, extension) &&
        function_.typeOf(inner(left_)) == function_.typeOf(inner(right_))) {
      return become(beforeExtension(condition, extension), inner(left_), inner(right_));
    }
    return {};
  }

  static Condition beforeExtension(Condition condition, Opcode extension) {
    return extension == ZeroExtend ? withoutSign(condition) : condition;
  }

  Value compareBooleans(Condition condition) {
    // As a signed number, true is -1.
    if (isSigned(condition)) condition = swapped(withoutSign(condition));
    switch (condition) {
      case Condition::Eq: return become(Xor, left_, invert(right_));
      case Condition::Ult: return become(And, invert(left_), right_);
      case Condition::Ule: return become(Or, invert(left_), right_);
      case Condition::Ugt: return become(And, left_, invert(right_));
      case Condition::Uge: return become(Or, left_, invert(right_));
      default: return become(Xor, left_, right_);
    }
  }

  /// The answer, if it is the same for every value that the left operand can have.
  std::optional<bool> answerByRange(Condition condition, uint64_t bound) const {
    const unsigned bits = function_.typeOf(left_).bits();
    const uint64_t possible = possibleBits(function_, left_, 2);
    if (isEquality(condition)) {
      const bool differs = (bound & ~possible) != 0 || (bound == 0 && is(left_, LocalAddress));
      return differs ? std::optional(condition == Condition::Ne) : std::nullopt;
    }
    const uint64_t sign = isSigned(condition) ? possible & 1ULL << (bits - 1) : 0;
    const bool atLowest = holds(condition, sign, bound, bits);
    const bool atHighest = holds(condition, possible & ~sign, bound, bits);
    return atLowest == atHighest ? std::optional(atLowest) : std::nullopt;
  }

  Value compareWithConstant(Condition condition, uint64_t bound) {
    using enum Condition;
    if (const auto answer = answerByRange(condition, bound)) return constant(*answer);
    const Type compared = function_.typeOf(left_);
    const int64_t number = signExtend(bound, compared.bits());
    const Opcode extension = function_[left_].opcode;
    if (extension == ZeroExtend || extension == SignExtend) {
      const Type narrow = function_.typeOf(inner(left_));
      if (extension == ZeroExtend ? fitsUnsigned(bound, narrow.bits())
                                  : fitsSigned(number, narrow.bits())) {
        return become(beforeExtension(condition, extension), inner(left_),
                      function_.constant(narrow, bound));
      }
    }
    // Every target compares with zero most cheaply.
    struct Rewrite {
      Condition from;
      int8_t number;
      Condition to;
    };
    static constexpr Rewrite kAgainstZero[] = {{Ugt, 0, Ne},   {Ule, 0, Eq},  {Ult, 1, Eq},
                                               {Uge, 1, Ne},   {Slt, 1, Sle}, {Sge, 1, Sgt},
                                               {Sgt, -1, Sge}, {Sle, -1, Slt}};
    if (isEquality(condition)) return {};
    for (const Rewrite& rewrite : kAgainstZero) {
      if (rewrite.from == condition && rewrite.number == number) {
        return become(rewrite.to, left_, function_.constant(compared, 0));
      }
    }
    return {};
  }

  Value compareFloats() {
    if (instruction_.floatCondition() == FloatCondition::False) return constant(0);
    return instruction_.floatCondition() == FloatCondition::True ? constant(1) : Value();
  }

  Value select() {
    auto& [condition, ifTrue, ifFalse] = instruction_.operands;
    if (constantOperand(condition, Xor) == 1) {
      condition = inner(condition);
      std::swap(ifTrue, ifFalse);
    }
    if (isConstant(condition)) return equals(condition, 0) ? ifFalse : ifTrue;
    if (ifTrue == ifFalse || is(ifFalse, Undefined)) return ifTrue;
    if (is(ifTrue, Undefined)) return ifFalse;
    if (type() == kI1) return selectBoolean(condition, ifTrue, ifFalse);
    if (!type().isInteger()) return {};
    const bool isInverted = equals(ifTrue, 0);
    const Value other = isInverted ? ifFalse : ifTrue;
    if ((!isInverted && !equals(ifFalse, 0)) || (!equals(other, 1) && !equals(other, -1)))
      return {};
    const Opcode extension = equals(other, 1) ? ZeroExtend : SignExtend;
    return become(extension, isInverted ? invert(condition) : condition);
  }

  Value selectBoolean(Value condition, Value ifTrue, Value ifFalse) {
    if (equals(ifFalse, 0)) return become(And, condition, ifTrue);
    if (equals(ifTrue, -1)) return become(Or, condition, ifFalse);
    if (equals(ifTrue, 0)) return become(And, invert(condition), ifFalse);
    if (equals(ifFalse, -1)) return become(Or, invert(condition), ifTrue);
    return {};
  }

  Builder& builder_;
  Function& function_;
  Instruction& instruction_;
  Value& left_;
  Value& right_;
  int rewrites_ = 0;
};

}  // namespace

/// No rule applies to two unrelated values, or to one and a constant that is not special.
bool mayFold(const Function& function, Value value) {
  // What the rules look into on the left of a variable, and of the everyday constants.
  static constexpr OpcodeSet kTelling{Constant, WideConstant, Undefined,  Alias,
                                      Sub,      ZeroExtend,   SignExtend, Truncate,
                                      Bitcast,  FNeg,         ByteSwap,   JoinHalves};
  static constexpr OpcodeSet kAlwaysTried{Sub, Select, FCompare};
  const Instruction& instruction = function[value];
  if (!instruction.has(trait::kPure)) return mayTakeOffset(function, instruction);
  const Instruction& left = function[instruction.operands[0]];
  const Instruction& right = function[operandOrNone(instruction, 1)];
  const bool isEveryday = (instruction.is(Compare) & isEquality(instruction.condition())) |
                          (instruction.is(Add) & (right.bits() != 0));
  const bool hasParts = left.has(trait::kPure | trait::kUnplaced);
  return kTelling.contains(left.opcode) | kAlwaysTried.contains(instruction.opcode) |
         (left.type == kI1) | left.type.isVector() | (&left == &right) | right.is(Sub) |
         (right.is(Constant) & !right.type.isVoid() & (hasParts | !isEveryday));
}

Value fold(Builder& builder, Instruction& instruction) {
  if (instruction.has(trait::kPure)) return Folder(builder, instruction).run();
  Function& function = builder.function();
  if (mayTakeOffset(function, instruction)) takeOffset(function, instruction);
  return {};
}

Value foldAmongAddresses(Function& function, const Instruction& instruction) {
  const Instruction left = function[instruction.operands[0]];
  if (!isAddress(left)) return foldConstants(function, instruction);
  const Instruction right = function[operandOrNone(instruction, 1)];
  if (instruction.is(Add) && right.is(Constant) &&
      isSmallOffset(right.signedValue(), left.immediate))
    return displaced(function, instruction.operands[0], right.signedValue());
  if (!instruction.is(Compare)) return {};
  const Condition condition = instruction.condition();
  if (right.opcode == left.opcode && right.operands[0] == left.operands[0]) {
    const bool isOrdered = !isSigned(condition) && left.immediate >= 0 && right.immediate >= 0;
    if (!isEquality(condition) && !isOrdered) return {};
    return function.constant(kI1, holds(condition, left.immediate, right.immediate, 64));
  }
  if (!isEquality(condition) || !right.is(Constant) || right.bits() != 0) return {};
  const bool exists =
      left.is(LocalAddress) || function.module->symbols[left.symbol()].isDefined ||
      (function.hasPromises && function.module->symbols[left.symbol()].linkage != Linkage::Weak);
  return exists && left.immediate >= 0 ? function.constant(kI1, condition == Condition::Ne)
                                       : Value();
}

bool refold(Builder& builder, Value value) {
  Function& function = builder.function();
  if (!mayFold(function, value)) return false;
  const Instruction& instruction = function[value];
  Instruction copy = instruction;
  builder.insertBefore(value);
  if (const Value simpler = fold(builder, copy)) {
    function.replace(value, function.resolve(simpler));
    return true;
  }
  copy.previous = function[value].previous;
  const bool isUnlisted = value.index < function.notes.covered && !isNotable(function, value);
  function[value] = copy;
  if (isUnlisted && isNotable(function, value)) forgetNotes(function);
  return false;
}

}  // namespace tenon
