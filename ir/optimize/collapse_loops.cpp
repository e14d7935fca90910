// Loop idiom recognition and loop deletion. A loop of one block that only counts, or that fills or
// copies an array, runs just its last trip, and one instruction does the work of them all:
//
//   for (i = 0; i != n; i++) a[i] = 0;        becomes        memset(a, 0, 4 * n);  i = n;
#include <algorithm>
#include <optional>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/optimize/aliases.h"
#include "tenon/ir/optimize/optimize.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr int kDeepestLinearValue = 5;

class Collapser {
 public:
  Collapser(Function& function, const ModuleFacts& facts)
      : function_(function),
        facts_(facts),
        flow_(function),
        aliases_(function, facts),
        builder_(function) {}

  bool run() {
    bool hasChanged = false;
    for (const LoopId loop : flow_.loops.ids()) {
      loop_ = loop;
      block_ = flow_.loops[loop].header;
      preheader_ = preheaderOf(flow_, loop);
      if (preheader_ && flow_.loops.blocksOf(loop).size() == 1 && findAccesses())
        hasChanged |= collapse();
    }
    return hasChanged;
  }

 private:
  bool isFixed(Value value) const { return isInvariant(function_, flow_, loop_, value); }

  /// What each trip adds to `value`, if that is a constant.
  std::optional<int64_t> strideOf(Value value, int depth = kDeepestLinearValue) const {
    if (isFixed(value)) return 0;
    const Instruction& step = function_[value];
    if (depth == 0 || !step.type.isInteger() || step.type.bits() > 64) return {};
    const auto secondOf = [&](Value user) -> std::optional<int64_t> {
      const Instruction& second = function_[function_[user].operands[1]];
      if (!second.is(Constant) || !fitsSigned(second.signedValue(), 8)) return {};
      return second.signedValue();
    };
    if (step.is(Phi)) {
      const Value increment = incrementOf(function_, flow_, value);
      return increment ? secondOf(increment) : std::nullopt;
    }
    if (!step.is(Add) && !step.is(Shl)) return {};
    const auto left = strideOf(step.operands[0], depth - 1);
    const auto right = step.is(Add) ? strideOf(step.operands[1], depth - 1) : secondOf(value);
    if (!left || !right || (step.is(Shl) && !fitsUnsigned(*right, 2))) return {};
    return step.is(Add) ? *left + *right : *left * (1 << *right);
  }

  /// Of a value that has a stride.
  Value onFirstTrip(Value value) {
    if (isFixed(value)) return value;
    const Instruction step = function_[value];
    if (step.is(Phi)) return phiInput(function_, value, preheader_);
    const Value left = onFirstTrip(step.operands[0]);
    return builder_.binary(step.opcode, left, onFirstTrip(step.operands[1]));
  }

  bool findAccesses() {
    load_ = store_ = {};
    for (const Value value : function_.instructionsOf(block_)) {
      const Instruction& each = function_[value];
      if ((each.is(Load) || each.is(Store)) && each.access().isPlain()) {
        if (std::exchange(each.is(Load) ? load_ : store_, value)) return false;
      } else if (each.is(Phi) ? !strideOf(value) : !each.has(trait::kPure) && !each.is(Branch)) {
        return false;
      }
    }
    return store_ ? isArrayFill() : !load_;
  }

  bool isArrayFill() {
    // The library's own function may run this loop, and must not call itself.
    if (!function_.hasPromises || function_.forbidsBuiltins || facts_.definesFills()) return false;
    const Value stored = function_[store_].operands[1];
    const Type type = function_.typeOf(stored);
    const auto stride = strideOf(function_[store_].operands[0]);
    if (!stride || std::abs(*stride) * 8 != type.bits()) return false;
    if (!load_) {
      const Instruction& bits = function_[stored];
      return bits.is(Constant)
                 ? bits.bits() == (repeated(bits.bits() & 0xFF, 8) & lowMask(type.bits()))
                 : type == kI8 && isFixed(stored);
    }
    if (stored != load_ || strideOf(function_[load_].operands[0]) != stride) return false;
    // The loop's other trips reach further than these two accesses, but stay in their objects.
    return aliases_.areInDifferentObjects(placeOf(function_, load_), placeOf(function_, store_));
  }

  /// How many trips follow the first, as wide as a pointer; or none.
  Value countLaterTrips() {
    const Instruction test = function_[function_[function_.blocks[block_].last].operands[0]];
    if (!test.is(Compare)) return {};
    const bool isOnLeft = isFixed(test.operands[1]);
    const Value counter = test.operands[isOnLeft ? 0 : 1], bound = test.operands[isOnLeft ? 1 : 0];
    Condition goesOn = isOnLeft ? test.condition() : swapped(test.condition());
    if (function_.edges(block_)[0].target != block_) goesOn = negated(goesOn);
    const int64_t stride = strideOf(counter).value_or(0);
    const Type type = function_.typeOf(counter);
    if (stride == 0 || !isFixed(bound) || type.bits() < 32 ||
        type.bits() > function_.pointerType().bits())
      return {};
    const auto step = static_cast<uint64_t>(std::abs(stride));
    const bool approaches = withoutSign(goesOn) == (stride > 0 ? Condition::Ult : Condition::Ugt);
    // A longer step might miss the bound, but the loop would then write all of memory.
    const bool meets =
        goesOn == Condition::Ne &&
        (step == 1 || (store_ && std::has_single_bit(step) && type == function_.pointerType()));
    if (!meets && !(approaches && step == 1)) return {};
    const Value first = onFirstTrip(counter);
    Value distance = builder_.binary(Sub, stride > 0 ? bound : first, stride > 0 ? first : bound);
    if (!meets) {
      const Value repeats = builder_.compare(goesOn, first, bound);
      distance = builder_.select(repeats, distance, function_.constant(type, 0));
    }
    return builder_.resize(builder_.binary(LShr, distance, std::countr_zero(step)),
                           function_.pointerType(), Extension::Zero);
  }

  Value lowestAddress(Value access, Value laterTrips) {
    const Instruction each = function_[access];
    const Value first = builder_.binary(Add, onFirstTrip(each.operands[0]), each.immediate);
    const int64_t stride = strideOf(each.operands[0]).value_or(0);
    return stride > 0 ? first
                      : builder_.binary(Add, first, builder_.binary(Mul, laterTrips, stride));
  }

  bool collapse() {
    builder_.insertBefore(function_.blocks[preheader_].last);
    const Value laterTrips = countLaterTrips();
    if (!laterTrips) return false;
    if (store_) {
      const Value stored = function_[store_].operands[1];
      const Value to = lowestAddress(store_, laterTrips);
      const Value source = load_ ? lowestAddress(load_, laterTrips)
                           : function_[stored].is(Constant)
                               ? function_.constant(kI8, function_[stored].bits())
                               : stored;
      const Value bytes = builder_.binary(Mul, builder_.binary(Add, laterTrips, 1),
                                          function_.typeOf(stored).bytes());
      builder_.fill(load_ ? MemCopy : MemSet, to, source, bytes, {});
      function_.remove(store_);
    }
    forEachPhi(function_, block_, [&](Value phi) {
      const Value trips = builder_.resize(laterTrips, function_.typeOf(phi), Extension::Zero);
      const Value gain = builder_.binary(Mul, trips, strideOf(phi).value_or(0));
      const Value last = builder_.binary(Add, onFirstTrip(phi), gain);
      std::ranges::fill(function_.operands(phi), last);
    });
    // What is left of the loop runs at the end of all its trips.
    for (const Value value : function_.instructionsOf(block_)) {
      Location location = function_.locationOf(value);
      location.isDisplaced = true;
      function_.setLocation(value, location);
    }
    turnIntoJump(function_, block_, function_.edges(block_)[0].target == block_ ? 1 : 0);
    return true;
  }

  Function& function_;
  const ModuleFacts& facts_;
  const LoopNest flow_;
  const Aliases aliases_;
  Builder builder_;
  LoopId loop_;
  BlockId block_;
  BlockId preheader_;
  Value load_;
  Value store_;
};

}  // namespace

bool collapseLoops(Function& function, const ModuleFacts& facts) {
  const auto isLoop = [&](BlockId block) {
    return std::ranges::count(function.edges(block), block, &Edge::target) == 1 &&
           function[function.blocks[block].last].is(Branch);
  };
  for (const BlockId block : function.blocks.ids()) {
    if (isLoop(block)) return Collapser(function, facts).run();
  }
  return false;
}

}  // namespace tenon
