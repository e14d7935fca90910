// Finds cheaper forms of what vectorisers write, while each vector is still whole.
//
// C widens every operand to `int`, so a loop over bytes arrives as arithmetic on 32-bit lanes:
//
//   abs(zext a - zext b)     becomes   zext(distance(a, b))     in a quarter of the registers
//   trunc(zext x)            folds to  x
//
// Each rewrite has that form: it moves the extension outwards, where the next one can meet it.
#include <unordered_map>

#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/lower/expansions.h"
#include "tenon/ir/lower/idioms.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace {

using enum Opcode;

class IdiomFinder {
 public:
  explicit IdiomFinder(Lowering& b) : b_(b), function_(b.function()), idioms_(b) {}

  void run() {
    rewriteEach(&IdiomFinder::recognise);
    summed_ = findSummedVectors(function_);
    rewriteEach(&IdiomFinder::narrow);
    rewriteEach(&IdiomFinder::suitTarget);
  }

 private:
  /// A rule gives what replaces the instruction, or none.
  void rewriteEach(Value (IdiomFinder::*rule)(Value, const Instruction&)) {
    const auto holdsIntegers = [](Type type) {
      return type.isVector() && type.lane().isInteger() && std::has_single_bit(type.lanes());
    };
    IdVector<BlockId, Flag> hasWork(function_.blocks.size());
    for (const Value value : notableInstructions(function_)) {
      const Instruction& each = function_[value];
      if (each.block && (each.type.isVector() || each.is(Reduce))) hasWork[each.block] = true;
    }
    for (const BlockId block : function_.blocks.ids()) {
      if (!hasWork[block]) continue;
      for (const Value value : function_.instructionsOf(block)) {
        if (!holdsIntegers(typeOf(value)) && !function_[value].is(Reduce)) continue;
        for (Value& operand : function_.operands(value)) operand = function_.resolve(operand);
        const Instruction instruction = function_[value];
        if (instruction.is(Reduce) && !holdsIntegers(typeOf(instruction.operands[0]))) continue;
        b_.insertBefore(value);
        const Value better = (this->*rule)(value, instruction);
        if (better && function_.resolve(better) != value) function_.replace(value, better);
      }
    }
  }

  // Questions.

  Type typeOf(Value value) const { return function_.typeOf(value); }
  unsigned widthOf(Value value) const { return typeOf(value).laneBits(); }
  bool is(Value value, Opcode opcode) const { return function_[value].is(opcode); }
  Value inner(Value value, size_t index = 0) const {
    return function_.resolve(function_[value].operands[index]);
  }
  bool isExtension(Value value) const { return is(value, ZeroExtend) || is(value, SignExtend); }

  /// Whether the low `bits` of each lane, so extended, are the whole.
  bool fits(Value value, unsigned bits, Extension extension) const {
    return extension == Extension::Sign
               ? knownSignBits(function_, value) + bits > widthOf(value)
               : knownLeadingZeros(function_, value) + bits >= widthOf(value);
  }
  /// Whether to truncate it to `bits` takes no work in a loop.
  bool narrowsFreely(Value value, unsigned bits) const {
    return isExtension(value) ? widthOf(inner(value)) <= bits
                              : is(value, Splat) || is(value, WideConstant);
  }
  Value truncated(Value value, unsigned bits) {
    const Type type = typeOf(value).withLane(Type::integer(bits));
    return is(value, Splat) ? b_.splat(b_.fit(inner(value), type.lane()), type.lanes())
                            : b_.fit(value, type);
  }
  bool selects(Opcode opcode, unsigned bits, uint8_t detail = 0) const {
    const Type type = Type::vector(Type::integer(bits), kBasicBits / bits);
    return b_.selects(opcode, type, type, detail);
  }

  struct NarrowPair {
    Value left, right;
    Extension extension;
  };
  /// The narrowest vectors of which `left` and `right` are extensions of one kind.
  std::optional<NarrowPair> narrowPair(Value left, Value right) {
    if (!isExtension(left) && !isExtension(right)) return {};
    for (unsigned bits = 8; bits < widthOf(left); bits *= 2) {
      if (!narrowsFreely(left, bits) || !narrowsFreely(right, bits)) continue;
      for (const Extension extension : {Extension::Zero, Extension::Sign}) {
        if (fits(left, bits, extension) && fits(right, bits, extension))
          return {{truncated(left, bits), truncated(right, bits), extension}};
      }
    }
    return {};
  }
  /// The same for the operands of `value`, if it is `opcode`.
  std::optional<NarrowPair> narrowOperands(Value value, Opcode opcode) {
    return value && is(value, opcode) ? narrowPair(inner(value), inner(value, 1)) : std::nullopt;
  }

  // First: whole idioms.

  Value recognise(Value /*value*/, const Instruction& instruction) {
    const auto [x, y, z] = instruction.operands;
    switch (instruction.opcode) {
      case Abs: return distance(x);
      case LShr:
      case AShr: {
        const uint64_t amount = uniformConstant(function_, y).value_or(0);
        return amount == 1 ? average(x, instruction) : highHalf(x, amount, instruction);
      }
      case UMin: return saturatedSum(x, y);
      case USubSat: return saturatedDifference(x, y);
      case Add:
        // To count where a mask is set, subtract it.
        for (const auto& [sum, one] : {std::pair(x, y), std::pair(y, x)}) {
          const Value mask = besideConstant(function_, one, LShr, widthOf(one) - 1);
          if (mask && fits(mask, 1, Extension::Sign)) return b_.sub(sum, mask);
        }
        return {};
      case Select:
        if (typeOf(x) != typeOf(y) || !is(y, Add) || inner(y) != z) return {};
        return b_.add(z, b_.bitAnd(x, inner(y, 1)));
      default: return {};
    }
  }

  Value distance(Value difference) {
    const auto pair = narrowOperands(difference, Sub);
    if (!pair) return {};
    const auto [x, y, extension] = *pair;
    const bool isSigned = extension == Extension::Sign;
    Value result = idioms_.apply(isSigned ? Idiom::SignedDistance : Idiom::Distance, x, y);
    if (!result) {
      const Value greater = b_.binary(isSigned ? SMax : UMax, x, y);
      result = b_.sub(greater, b_.binary(isSigned ? SMin : UMin, x, y));
    }
    if (!isSigned) distances_[result.index] = {x, y};
    return b_.fit(result, typeOf(difference));
  }

  /// (x + y) >> 1, or with 1 added anywhere.
  Value average(Value sum, const Instruction& shift) {
    if (!is(sum, Add)) return {};
    Value left = inner(sum), right = inner(sum, 1);
    bool roundsUp = true;
    if (const Value rest = besideConstant(function_, sum, Add, 1); rest && is(rest, Add)) {
      left = inner(rest);
      right = inner(rest, 1);
    } else if (const Value first = besideConstant(function_, left, Add, 1)) {
      left = first;
    } else if (const Value second = besideConstant(function_, right, Add, 1)) {
      right = second;
    } else {
      roundsUp = false;
    }
    const auto pair = narrowPair(left, right);
    if (!pair || (pair->extension == Extension::Sign && shift.is(LShr))) return {};
    const auto [x, y, extension] = *pair;
    const bool isSigned = extension == Extension::Sign;
    Value result =
        isSigned ? Value() : idioms_.apply(roundsUp ? Idiom::AverageUp : Idiom::AverageDown, x, y);
    if (!result) {
      const Value half = b_.binary(isSigned ? AShr : LShr, b_.bitXor(x, y), 1);
      result = roundsUp ? b_.sub(b_.bitOr(x, y), half) : b_.add(b_.bitAnd(x, y), half);
    }
    return b_.resize(result, shift.type, extension);
  }

  Value highHalf(Value product, uint64_t amount, const Instruction& shift) {
    if (2 * amount != widthOf(product) || amount != 16) return {};
    const auto pair = narrowOperands(product, Mul);
    if (!pair || widthOf(pair->left) != amount) return {};
    const Value high = b_.binary(pair->extension == Extension::Sign ? SMulHigh : UMulHigh,
                                 pair->left, pair->right);
    return b_.resize(high, shift.type, shift.is(AShr) ? Extension::Sign : Extension::Zero);
  }

  Value saturatedSum(Value sum, Value limit) {
    const auto pair = narrowOperands(sum, Add);
    if (!pair || pair->extension != Extension::Zero ||
        uniformConstant(function_, limit) != lowMask(widthOf(pair->left)))
      return {};
    return b_.fit(b_.binary(UAddSat, pair->left, pair->right), typeOf(sum));
  }

  Value saturatedDifference(Value x, Value y) {
    if (!is(x, ZeroExtend) || !is(y, Splat)) return {};
    const Type narrow = typeOf(inner(x));
    const Value amount = b_.fit(b_.binary(UMin, y, lowMask(narrow.laneBits())), narrow);
    return b_.fit(b_.binary(USubSat, inner(x), amount), typeOf(x));
  }

  // Second: fewer bits, and sums in any order.

  Value narrow(Value value, const Instruction& instruction) {
    const auto [x, y, unused] = instruction.operands;
    if (instruction.is(Truncate)) return narrowTruncation(x, instruction.type);
    if (isExtension(value) && (is(x, instruction.opcode) || is(x, ZeroExtend)))
      return b_.convert(function_[x].opcode, inner(x), instruction.type);
    if (instruction.is(Reduce)) {
      if (Reduction(instruction.detail) == Reduction::Add) regroupOperand(value, 0);
    } else if (instruction.is(Add) && value.index < summed_.size() && summed_[value]) {
      regroupOperand(value, 0);
      regroupOperand(value, 1);
    } else if (instruction.has(trait::kPure) && infoOf(instruction.opcode).operandCount == 2 &&
               (isExtension(x) || isExtension(y))) {
      for (unsigned bits = 8; bits < widthOf(value); bits *= 2) {
        if (!narrowsFreely(x, bits) || !narrowsFreely(y, bits)) continue;
        if (const Value result = computeIn(bits, value, instruction)) return result;
      }
    }
    return {};
  }

  Value computeIn(unsigned bits, Value value, const Instruction& instruction) {
    const auto [x, y, unused] = instruction.operands;
    const Opcode opcode = instruction.opcode;
    const bool shifts = opcode == Shl || opcode == LShr || opcode == AShr;
    if (shifts && uniformConstant(function_, y).value_or(bits) >= bits) return {};
    if ((shifts || opcode == Mul) && !selects(opcode, bits, shifts ? kUniform : 0)) return {};
    for (const Extension extension : {Extension::Zero, Extension::Sign}) {
      const bool isSigned = extension == Extension::Sign;
      const bool operandsFit = fits(x, bits, extension) && fits(y, bits, extension);
      Opcode own = opcode;
      // clang-format off
      switch (opcode) {
        case Add: case Sub: case Mul: case Shl: case And: case Or: case Xor:
          if (!fits(value, bits, extension)) continue;
          break;
        case SMin: case SMax: case AShr:
          if (!operandsFit) continue;
          if (!isSigned) own = opcode == SMin ? UMin : opcode == SMax ? UMax : LShr;
          break;
        case UMin: case UMax: case LShr:
          if (!operandsFit || isSigned) continue;
          break;
        default: return {};
      }
      // clang-format on
      const Value left = truncated(x, bits);
      return b_.resize(b_.binary(own, left, truncated(y, bits)), instruction.type, extension);
    }
    return {};
  }

  Value narrowTruncation(Value x, Type to) {
    if (isExtension(x)) return b_.fit(x, to);
    if (const Value packed = saturate(x, to)) return packed;
    // Only the low bits of a shifted sum matter.
    const bool isShift = is(x, LShr) || is(x, AShr);
    const uint64_t amount = isShift ? uniformConstant(function_, inner(x, 1)).value_or(64) : 0;
    if (amount >= widthOf(x)) return {};
    const Value sum = isShift ? inner(x) : x;
    const unsigned bits = std::max<unsigned>(std::bit_ceil(amount + to.laneBits()), 16);
    if (bits >= widthOf(x) || !hasCheapLowBits(sum, bits)) return {};
    return b_.fit(b_.lshr(lowBits(sum, bits), amount), to);
  }

  bool hasCheapLowBits(Value value, unsigned bits, unsigned depth = 4) const {
    static constexpr OpcodeSet kCarriesUpwards{Add, Sub, Mul, And, Or, Xor};
    if (narrowsFreely(value, bits)) return true;
    return depth > 0 && kCarriesUpwards.contains(function_[value].opcode) &&
           hasCheapLowBits(inner(value), bits, depth - 1) &&
           hasCheapLowBits(inner(value, 1), bits, depth - 1);
  }
  Value lowBits(Value value, unsigned bits) {
    if (narrowsFreely(value, bits)) return truncated(value, bits);
    const Value left = lowBits(inner(value), bits);
    return b_.binary(function_[value].opcode, left, lowBits(inner(value, 1), bits));
  }

  /// Truncates by instructions that saturate, if `x` is clamped to the range of `to`.
  Value saturate(Value x, Type to) {
    for (const Extension extension : {Extension::Zero, Extension::Sign}) {
      Value source = unclamped(function_, x, to.laneBits(), extension == Extension::Sign);
      if (!source && idioms_.packsInPairs() && fits(x, to.laneBits(), extension)) source = x;
      if (const Value packed = idioms_.pack(source, to, extension)) return packed;
    }
    return {};
  }

  /// Only the sum of its lanes matters, so the operand may be any vector with the same sum.
  void regroupOperand(Value user, size_t index) {
    const Value terms = inner(user, index);
    Value sums = sumOfBytes(terms);
    if (!sums) sums = sumOfProducts(terms);
    if (!sums && isExtension(terms)) {
      sums = idioms_.sumByPairs(inner(terms), typeOf(terms),
                                is(terms, SignExtend) ? Extension::Sign : Extension::Zero);
    }
    if (sums) function_.operands(user)[index] = sums;
  }

  /// Whether to extend `narrow` costs no more than any idiom would.
  bool extendsFreely(Value narrow) const {
    return b_.target.widening(function_.features) == Widening::InLoads && is(narrow, Load) &&
           typeOf(narrow).bits() < kBasicBits;
  }

  Value sumOfBytes(Value terms) {
    if (!is(terms, ZeroExtend) || widthOf(inner(terms)) != 8 || extendsFreely(inner(terms)))
      return {};
    const auto found = distances_.find(inner(terms).index);
    const auto [x, y] = found != distances_.end()
                            ? found->second
                            : std::pair(inner(terms), b_.constant(typeOf(inner(terms)), 0));
    return idioms_.sum(Idiom::SumOfDistances, function_.resolve(x), function_.resolve(y),
                       typeOf(terms));
  }

  Value sumOfProducts(Value terms) {
    const Type type = typeOf(terms);
    if (type.lane() != kI32) return {};
    Value x = terms, y = b_.constant(type, 1);
    if (isExtension(terms) && extendsFreely(inner(terms))) return {};
    if (const Value product = isExtension(terms) ? inner(terms) : terms; is(product, Mul)) {
      // One that was narrowed must be exact.
      const Extension extension = is(terms, SignExtend) ? Extension::Sign : Extension::Zero;
      if (product == terms || (widthOf(product) == 16 && fits(inner(product), 8, extension) &&
                               fits(inner(product, 1), 8, extension))) {
        x = inner(product);
        y = inner(product, 1);
      }
    }
    const auto isShort = [&](Value each) {
      return widthOf(each) == 16 || (narrowsFreely(each, 16) && fits(each, 16, Extension::Sign));
    };
    if (!isShort(x) || !isShort(y) || is(x, Splat) || is(x, WideConstant)) return {};
    const Value left = truncated(x, 16);
    return idioms_.sum(Idiom::SumOfProducts, left, truncated(y, 16), type);
  }

  // Third: what suits one kind of vector unit.

  Value suitTarget(Value value, const Instruction& instruction) {
    const auto [x, y, unused] = instruction.operands;
    const Type type = instruction.type;
    const Widening widening = b_.target.widening(function_.features);
    switch (instruction.opcode) {
      case ZeroExtend:
      case SignExtend:
        if (widening == Widening::InArithmetic) return {};
        if (is(x, Shuffle)) return extendInPlace(x, instruction);
        return widening == Widening::InLoads ? extendWhileLoading(x, instruction) : Value();
      case Mul: return multiply(value, widening);
      case LShr:
      case AShr:
        if (is(y, WideConstant) && isUniform(function_, y)) return {};
        return idioms_.has(Idiom::ShiftEitherWay, type)
                   ? idioms_.apply(
                         instruction.is(AShr) ? Idiom::SignedShiftEitherWay : Idiom::ShiftEitherWay,
                         x, negated(y))
                   : Value();
      case Popcount: return type.lane() == kI8 ? Value() : countOnes(x);
      case FloatToSigned:
      case FloatToUnsigned:
        // What is out of range may give any value.
        if (type.laneBits() >= 32 || !idioms_.packsInPairs()) return {};
        return idioms_.pack(b_.convert(FloatToSigned, x, type.withLane(kI32)), type,
                            instruction.is(FloatToSigned) ? Extension::Sign : Extension::Zero);
      default: return {};
    }
  }

  Value negated(Value value) {
    return is(value, Splat) ? b_.splat(b_.negate(inner(value)), typeOf(value).lanes())
                            : b_.negate(value);
  }

  /// Every Nth lane, made N times as wide, already lies in its new lane.
  Value extendInPlace(Value shuffle, const Instruction& extension) {
    const Type type = extension.type;
    const unsigned bits = widthOf(shuffle), stride = type.laneBits() / bits;
    const auto picks = function_.picksOf(function_[shuffle]);
    const Pick first = picks[0];
    if (typeOf(inner(shuffle)).bits() != type.bits() || first == kAnyLane) return {};
    for (unsigned lane = 0; lane < picks.size(); ++lane) {
      if (picks[lane] != static_cast<Pick>(lane * stride + first % stride)) return {};
    }
    const Value whole = b_.as(type, inner(shuffle));
    const unsigned below = first * bits, rest = type.laneBits() - bits;
    if (extension.is(SignExtend)) return b_.ashr(b_.shl(whole, rest - below), rest);
    return below == rest ? b_.lshr(whole, rest) : b_.bitAnd(b_.lshr(whole, below), lowMask(bits));
  }

  Value extendWhileLoading(Value load, const Instruction& extension) {
    if (!isPlainLoad(function_, load) || b_.fitsRegister(extension.type)) return {};
    const unsigned lanes = b_.vectorBits / extension.type.laneBits();
    return idioms_.inPieces(extension.type.lanes(), lanes, [&](unsigned first) {
      const Value piece = idioms_.loadAgain(load, first, typeOf(load).withLanes(lanes));
      return b_.convert(extension.opcode, piece, extension.type.withLanes(lanes));
    });
  }

  Value multiply(Value product, Widening widening) {
    const Type type = typeOf(product);
    const Value x = inner(product);
    const uint64_t factor = uniformConstant(function_, inner(product, 1)).value_or(0);
    const bool isSlow = type.laneBits() >= (widening == Widening::InArithmetic ? 64 : 32);
    if (isSlow && factor > 2 && std::has_single_bit(factor - 1))
      return b_.add(b_.shl(x, std::countr_zero(factor - 1)), x);
    if (isSlow && factor > 2 && factor != lowMask(type.laneBits()) &&
        std::has_single_bit(factor + 1))
      return b_.sub(b_.shl(x, std::countr_zero(factor + 1)), x);
    if (widening != Widening::ByShuffles || type.lane() != kI32 || std::has_single_bit(factor))
      return {};
    const auto pair = narrowOperands(product, Mul);
    if (!pair || widthOf(pair->left) != 16 || 2 * type.bits() > Type::kMaxVectorBits) return {};
    const auto [left, right, extension] = *pair;
    const Value low = b_.mul(left, right);
    const Value high = b_.binary(extension == Extension::Sign ? SMulHigh : UMulHigh, left, right);
    const auto interleaved =
        picksBy(2 * type.lanes(), [&](unsigned n) { return n % 2 * type.lanes() + n / 2; });
    return b_.as(type, b_.shuffle(low, high, interleaved));
  }

  /// Counts in each byte, and adds those up.
  Value countOnes(Value x) {
    const Type type = typeOf(x), bytes = Type::vector(kI8, type.bytes());
    const bool addsEight = type.lane() == kI64 && idioms_.has(Idiom::SumOfDistances, bytes);
    if (!addsEight && !idioms_.has(Idiom::SumOfPair, bytes)) return {};
    Value counts = b_.unary(Popcount, b_.as(bytes, x));
    if (addsEight) return idioms_.apply(Idiom::SumOfDistances, counts, b_.constant(bytes, 0));
    while (typeOf(counts) != type) counts = idioms_.apply(Idiom::SumOfPair, counts);
    return counts;
  }

  Lowering& b_;
  Function& function_;
  Idioms idioms_;
  IdVector<Value, Flag> summed_;
  /// The operands of each unsigned distance.
  std::unordered_map<uint32_t, std::pair<Value, Value>> distances_;
};

}  // namespace

void findVectorIdioms(Lowering& b) { IdiomFinder(b).run(); }

}  // namespace tenon
