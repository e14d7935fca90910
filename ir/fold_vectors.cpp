// The algebraic rules for instructions that take or give a vector. They also run after lowering, so
// they make only what every target with vectors selects.
#include <algorithm>

#include "tenon/ir/fold.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace {

using enum Opcode;

/// In unreachable code a value may be its own operand, and then the rules would never end.
constexpr int kMaxVectorRewrites = 16;

/// Each rule gives a simpler value, or none after perhaps rewriting the instruction.
class VectorFolder {
 public:
  VectorFolder(Function& function, Instruction& instruction)
      : function_(function),
        instruction_(instruction),
        left_(instruction.operands[0]),
        right_(instruction.operands[1]) {}

  Value run() {
    switch (instruction_.opcode) {
      case Splat:
        if (is(left_, Undefined)) return function_.undefined(type());
        return is(left_, Constant) ? function_.constant(type(), function_[left_].bits()) : Value();
      case ExtractLane: return extractLane();
      case InsertLane: return insertLane();
      case Shuffle: return shuffle();
      case Bitcast: return bitcast();
      case Select: return select();
      case Reduce:
      case SignBits:
      case Intrinsic: return {};
      default: break;
    }
    if (const Value result = foldEachLane()) return result;
    if (infoOf(instruction_.opcode).operandCount == 1) return convert();
    if (instruction_.has(trait::kCommutative) && isConstant(left_)) std::swap(left_, right_);
    const auto bits = uniformConstant(function_, right_);
    return bits ? withConstant(*bits) : Value();
  }

 private:
  Type type() const { return instruction_.type; }
  bool is(Value value, Opcode opcode) const { return function_[value].is(opcode); }
  bool isConstant(Value value) const { return isVectorConstant(function_, value); }
  Value inner(Value value, size_t index = 0) const { return function_[value].operands[index]; }
  Value laneOf(Value constant, unsigned lane) {
    return function_.constant(function_.typeOf(constant).lane(),
                              laneOfConstant(function_, constant, lane));
  }

  /// Rewrites the instruction, and folds what it has become.
  Value become(Opcode opcode, Value left, Value right = {}, int32_t immediate = 0) {
    instruction_.opcode = opcode;
    instruction_.detail = 0;
    instruction_.operands = {left, right};
    instruction_.immediate = immediate;
    return ++rewrites_ < kMaxVectorRewrites ? run() : Value();
  }

  Value foldEachLane() {
    const auto operands =
        std::span(instruction_.operands).first(infoOf(instruction_.opcode).operandCount);
    if (!std::ranges::all_of(operands, [&](Value each) { return isConstant(each); })) return {};
    const bool compares = instruction_.is(Compare) || instruction_.is(FCompare);
    Instruction scalar{instruction_.opcode, instruction_.detail, compares ? kI1 : type().lane()};
    std::vector<uint64_t> lanes;
    while (lanes.size() < type().lanes()) {
      for (size_t i = 0; i < operands.size(); ++i)
        scalar.operands[i] = laneOf(operands[i], lanes.size());
      const Value lane = foldConstants(function_, scalar);
      if (!lane) return {};
      lanes.push_back(function_[lane].signedValue());
    }
    return constantOfLanes(function_, type(), [&](unsigned lane) { return lanes[lane]; });
  }

  Value withConstant(uint64_t bits) {
    const bool isOnes = isAllOnes(function_, right_);
    switch (instruction_.opcode) {
      case Xor:
        if (isOnes && is(left_, Xor) && isAllOnes(function_, inner(left_, 1))) return inner(left_);
        [[fallthrough]];
      case Add:
      case Sub:
      case Or:
      case Shl:
      case LShr:
      case AShr: return bits == 0 ? left_ : Value();
      case And: return isOnes ? left_ : bits == 0 ? right_ : Value();
      default: return {};
    }
  }

  Value convert() {
    const Opcode first = function_[left_].opcode;
    const bool extends = instruction_.is(ZeroExtend) || instruction_.is(SignExtend);
    if (!extends && !instruction_.is(Truncate)) return {};
    if (first == Undefined) return function_.constant(type(), 0);
    if (first != ZeroExtend && first != SignExtend && first != Truncate) return {};
    const Value source = inner(left_);
    const Type from = function_.typeOf(source);
    if (instruction_.is(SignExtend) && first == Truncate && from == type()) {
      // So it is with a mask.
      const unsigned dropped = from.laneBits() - function_.typeOf(left_).laneBits();
      return knownSignBits(function_, source) > dropped ? source : Value();
    }
    if (extends || first == Truncate) return {};
    return from == type() ? source : become(from.bits() > type().bits() ? Truncate : first, source);
  }

  Value bitcast() {
    const Instruction source = function_[left_];
    if (source.is(Undefined)) return function_.undefined(type());
    if (source.is(Constant)) return function_.constant(type(), std::array{source.bits()});
    if (source.is(WideConstant)) return function_.constant(type(), function_.words(left_));
    if (!source.is(Bitcast)) return {};
    return function_.typeOf(inner(left_)) == type() ? inner(left_) : become(Bitcast, inner(left_));
  }

  Value select() {
    auto& [mask, ifTrue, ifFalse] = instruction_.operands;
    if (is(mask, Xor) && isAllOnes(function_, inner(mask, 1))) {
      mask = inner(mask);
      std::swap(ifTrue, ifFalse);
    }
    if (ifTrue == ifFalse || is(ifFalse, Undefined)) return ifTrue;
    if (is(ifTrue, Undefined)) return ifFalse;
    if (isConstant(mask)) {
      std::vector<Pick> picks(type().lanes());
      for (unsigned lane = 0; lane < picks.size(); ++lane)
        picks[lane] = lane + (laneOfConstant(function_, mask, lane) == 0 ? picks.size() : 0);
      return become(Shuffle, ifTrue, ifFalse, function_.addPicks(picks));
    }
    if (function_.typeOf(mask) != type()) return {};
    if (isAllZeros(function_, ifFalse)) return become(And, mask, ifTrue);
    return isAllOnes(function_, ifTrue) ? become(Or, mask, ifFalse) : Value();
  }

  Value extractLane() {
    int32_t& lane = instruction_.immediate;
    const unsigned lanes = function_.typeOf(left_).lanes();
    for (unsigned passed = 0; is(left_, InsertLane) && passed < lanes; ++passed) {
      if (function_[left_].immediate == lane) return inner(left_, 1);
      left_ = inner(left_);
    }
    if (is(left_, Splat)) return inner(left_);
    if (isConstant(left_)) return laneOf(left_, lane);
    const Pick pick = is(left_, Shuffle) ? function_.picksOf(function_[left_])[lane] : 0;
    if (is(left_, Undefined) || pick == kAnyLane) return function_.undefined(type());
    if (!is(left_, Shuffle)) return {};
    const auto each = static_cast<int>(function_.typeOf(inner(left_)).lanes());
    return become(ExtractLane, inner(left_, pick / each), {}, pick % each);
  }

  Value insertLane() {
    if (is(right_, Undefined)) return left_;
    if (!is(right_, Constant) || !(isConstant(left_) || is(left_, Undefined))) return {};
    const uint64_t bits = function_[right_].bits();
    return constantOfLanes(function_, type(), [&](int lane) {
      const bool isKept = lane != instruction_.immediate && isConstant(left_);
      return isKept ? laneOfConstant(function_, left_, lane) : bits;
    });
  }

  /// Afterwards the first operand is used, and the second is undefined unless it is used too.
  Value shuffle() {
    const Type from = function_.typeOf(left_);
    const auto lanes = static_cast<Pick>(from.lanes());
    std::vector<Pick> picks;
    std::array<bool, 2> uses{};
    for (Pick pick : function_.picksOf(instruction_)) {
      if (pick >= lanes && left_ == right_) pick -= lanes;
      if (pick != kAnyLane && is(instruction_.operands[pick / lanes], Undefined)) pick = kAnyLane;
      if (pick != kAnyLane) uses[pick / lanes] = true;
      picks.push_back(pick);
    }
    if (!uses[0] && !uses[1]) return function_.undefined(type());
    if (!uses[0] || (uses[1] && isConstant(left_))) {
      for (Pick& pick : picks) pick = pick == kAnyLane ? pick : (pick + lanes) % (2 * lanes);
      std::swap(left_, right_);
      std::swap(uses[0], uses[1]);
    }
    if (!uses[1]) right_ = function_.undefined(from);
    instruction_.immediate = function_.addPicks(picks);
    if (isConstant(left_) && (!uses[1] || isConstant(right_))) {
      const Pick filler = std::ranges::max(picks);
      return constantOfLanes(function_, type(), [&](unsigned lane) {
        const Pick pick = picks[lane] == kAnyLane ? filler : picks[lane];
        return laneOfConstant(function_, instruction_.operands[pick / lanes], pick % lanes);
      });
    }
    return uses[1] ? Value() : permute(picks);
  }

  /// Whether the picks are of consecutive lanes.
  static bool isRun(std::span<const Pick> picks, int start) {
    return std::ranges::all_of(picks,
                               [&](Pick pick) { return pick == start++ || pick == kAnyLane; });
  }

  Value permute(std::span<const Pick> picks) {
    if (function_.typeOf(left_) == type() && isRun(picks, 0)) return left_;
    const Instruction source = function_[left_];
    const auto isInserted = [&](Pick pick) { return pick == source.immediate || pick == kAnyLane; };
    if (source.is(Splat)) return source.type == type() ? left_ : become(Splat, inner(left_));
    if (source.is(InsertLane) && std::ranges::all_of(picks, isInserted))
      return become(Splat, inner(left_, 1));
    if (!source.is(Shuffle)) return {};
    // Two shuffles can be cheaper than one, unless one of them only takes or joins whole runs.
    const auto earlier = function_.picksOf(source);
    std::vector<Pick> composed;
    for (const Pick pick : picks) composed.push_back(pick == kAnyLane ? pick : earlier[pick]);
    if (!isRun(earlier, earlier[0]) && !isRun(composed, composed[0])) return {};
    return become(Shuffle, inner(left_), inner(left_, 1), function_.addPicks(composed));
  }

  Function& function_;
  Instruction& instruction_;
  Value& left_;
  Value& right_;
  int rewrites_ = 0;
};

}  // namespace

Value foldVectors(Function& function, Instruction& instruction) {
  return VectorFolder(function, instruction).run();
}

}  // namespace tenon
