// Induction variable widening. C counts in `int` and indexes in 64 bits, so each access extends its
// index. Where the source promises that nothing wraps, the extension moves to the operands, and so
// out of the loop:
//
//   i = phi 0, i + 1;  a[sext(i * n + k)]        I = phi 0, I + 1;  a[I * sext(n) + sext(k)]
//
// Strength reduction can then see that the address is linear. It wants `!=` as the test of the end,
// which is the same as `<` for a counter that starts below its bound and goes up by one.
#include <algorithm>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/analysis/known_bits.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/builder.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/optimize/conditions.h"
#include "tenon/ir/optimize/optimize.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr int kDeepestIndex = 6;

class Widener {
 public:
  Widener(Function& function, const LoopNest& flow)
      : function_(function),
        flow_(flow),
        builder_(function),
        wide_(function.pointerType()),
        twins_(function.instructions.size()),
        kinds_(function.instructions.size()) {}

  bool run() {
    Conditions conditions(function_, flow_);
    for (const BlockId block : flow_.dominators.preorder(flow_.graph)) {
      conditions.enter(block);
      const LoopId loop = flow_.loops.loopOf(block);
      if (loop && flow_.loops[loop].header == block && preheaderOf(flow_, loop)) {
        for (const Induction& variable : findInductions(function_, flow_, loop))
          classify(loop, variable, conditions);
      }
    }
    static constexpr OpcodeSet kExtensions{SignExtend, ZeroExtend}, kCompare{Compare};
    const Vector<Value> tests = instructionsWith(function_, kCompare);
    for (const Value value : instructionsWith(function_, kExtensions)) {
      const Value narrow = function_[value].operands[0];
      loop_ = flow_.loops.loopOf(function_[value].block);
      if (!loop_ || function_.typeOf(value) != wide_ || function_.typeOf(narrow) != kI32) continue;
      if (function_[value].is(SignExtend) ? follows(narrow, kDeepestIndex)
                                          : isNonNegative(narrow)) {
        function_.replace(value, widen(narrow));
        hasChanged_ = true;
      }
    }
    for (const Value test : tests) widenTest(test);
    for (const Value narrow : widened_) {
      builder_.insertBefore(
          function_[narrow].is(Phi) ? firstOrdinary(function_, function_[narrow].block) : narrow);
      function_.replace(narrow, builder_.convert(Truncate, twins_[narrow], kI32));
    }
    return hasChanged_;
  }

 private:
  /// Of a counter that never wraps as a signed number.
  enum class Kind : uint8_t { Other, Signed, NonNegative };

  void classify(LoopId loop, const Induction& variable, const Conditions& conditions) {
    const Instruction step = function_[variable.step];
    if (step.is(Constant) && function_.typeOf(variable.phi).isInteger())
      useEquality(loop, variable, conditions);
    if (function_.typeOf(variable.phi) != kI32 || wide_ != kI64 ||
        (function_[variable.increment].detail & kNoSignedWrap) == 0)
      return;
    const bool rises = step.is(Constant) && step.signedValue() > 0 &&
                       possibleBits(function_, variable.start) >> 31 == 0;
    kinds_[variable.phi] = kinds_[variable.increment] = rises ? Kind::NonNegative : Kind::Signed;
  }

  void useEquality(LoopId loop, const Induction& variable, const Conditions& conditions) {
    const BlockId header = flow_.loops[loop].header;
    const auto sources = flow_.graph.predecessors(header);
    const Value branch = function_.blocks[sources.back()].last;
    if (sources.size() != 2 || !function_[branch].is(Branch)) return;
    const Instruction test = function_[function_[branch].operands[0]];
    const bool isOnLeft = test.operands[0] == variable.increment;
    if (!test.is(Compare) || (!isOnLeft && test.operands[1] != variable.increment)) return;
    const Value bound = test.operands[isOnLeft ? 1 : 0];
    const bool goesOnIfTrue = function_.edges(sources.back())[0].target == header;
    Condition goesOn = isOnLeft ? test.condition() : swapped(test.condition());
    if (!goesOnIfTrue) goesOn = negated(goesOn);
    const int64_t step = function_[variable.step].signedValue();
    const bool approaches = withoutSign(goesOn) == (step > 0 ? Condition::Ult : Condition::Ugt);
    if (!approaches || !isInvariant(function_, flow_, loop, bound) ||
        !startsShort(variable, goesOn, bound, conditions))
      return;
    builder_.insertBefore(branch);
    const Value equality =
        builder_.compare(goesOnIfTrue ? Condition::Ne : Condition::Eq, variable.increment, bound);
    function_[branch].operands[0] = equality;
    hasChanged_ = true;
  }

  /// Whether the counter starts a whole number of steps short of `bound`.
  bool startsShort(const Induction& variable, Condition goesOn, Value bound,
                   const Conditions& conditions) const {
    const Instruction &start = function_[variable.start], &end = function_[bound];
    const int64_t step = function_[variable.step].signedValue();
    if (start.is(Constant) && end.is(Constant)) {
      const uint64_t distance = (step > 0 ? end.bits() - start.bits() : start.bits() - end.bits()) &
                                lowMask(start.type.bits());
      return step != 0 && holds(goesOn, start.bits(), end.bits(), start.type.bits()) &&
             distance % (step > 0 ? step : -uint64_t(step)) == 0;
    }
    if (step != 1 && step != -1) return false;
    return (start.is(Constant) ? conditions.decide(swapped(goesOn), bound, variable.start)
                               : conditions.decide(goesOn, variable.start, bound))
        .value_or(false);
  }

  Kind kindOf(Value value) const {
    return value.index < kinds_.size() ? kinds_[value] : Kind::Other;
  }
  bool isNonNegative(Value value) const { return kindOf(value) == Kind::NonNegative; }
  Value twinOf(Value value) const { return value.index < twins_.size() ? twins_[value] : Value(); }

  /// Whether `value` is made from counters and invariants of the loop, by steps that never wrap.
  bool follows(Value value, int depth) const {
    if (kindOf(value) != Kind::Other || twinOf(value)) return true;
    const Instruction& step = function_[value];
    if (depth == 0 || (promisesOf(step) & kNoSignedWrap) == 0 ||
        (step.is(Shl) && !function_[step.operands[1]].is(Constant)))
      return false;
    const auto isFixed = [&](Value operand) { return canLeave(operand, depth - 1); };
    const bool left = follows(step.operands[0], depth - 1),
               right = follows(step.operands[1], depth - 1);
    return (left || right) && (left || isFixed(step.operands[0])) &&
           (right || isFixed(step.operands[1]));
  }

  /// Whether the back end can take it out of the loop.
  bool canLeave(Value value, int depth) const {
    if (isInvariant(function_, flow_, loop_, value)) return true;
    return depth > 0 && function_[value].has(trait::kPure) &&
           !function_[value].has(trait::kMayTrap) &&
           std::ranges::all_of(function_.operands(value),
                               [&](Value operand) { return canLeave(operand, depth - 1); });
  }

  /// Its extension, made before `user` or, if it is invariant there, before the loop.
  Value extended(Value narrow, Value user) {
    if (const Value twin = twinOf(narrow)) return twin;
    const LoopId loop = flow_.loops.loopOf(function_[user].block);
    const BlockId preheader =
        loop && isInvariant(function_, flow_, loop, narrow) ? preheaderOf(flow_, loop) : BlockId();
    builder_.insertBefore(preheader ? function_.blocks[preheader].last : user);
    return builder_.convert(SignExtend, narrow, wide_);
  }

  Value widen(Value narrow) {
    if (twins_[narrow]) return twins_[narrow];
    widened_.push_back(narrow);
    if (function_[narrow].is(Phi)) return widenCounter(narrow);
    const Instruction step = function_[narrow];
    std::array<Value, 2> operands;
    for (size_t i = 0; i < 2; ++i)
      operands[i] = follows(step.operands[i], kDeepestIndex) ? widen(step.operands[i])
                                                             : extended(step.operands[i], narrow);
    if (twins_[narrow]) return twins_[narrow];  // An increment comes with its phi.
    builder_.insertBefore(narrow);
    return twins_[narrow] = builder_.binary(step.opcode, operands[0], operands[1], kNoSignedWrap);
  }

  Value widenCounter(Value phi) {
    const Value increment = incrementOf(function_, flow_, phi);
    const Value step =
        function_[increment].operands[function_[increment].operands[0] == phi ? 1 : 0];
    const BlockId preheader = preheaderOf(flow_, flow_.loops.loopOf(function_[phi].block));
    builder_.insertBefore(phi);
    const Value twin = twins_[phi] = builder_.phi(wide_);
    const Value first = phiInput(function_, phi, preheader);
    const Value start = follows(first, 2) && twinOf(first)
                            ? twinOf(first)
                            : extended(first, function_.blocks[preheader].last);
    const Value stride = extended(step, function_.blocks[preheader].last);
    builder_.insertBefore(increment);
    twins_[increment] = builder_.emitUnfolded({Add, kNoSignedWrap, wide_, {twin, stride}});
    if (std::ranges::count(widened_, increment) == 0) widened_.push_back(increment);
    const Vector<BlockId> sources(function_.phiBlocks(phi).begin(), function_.phiBlocks(phi).end());
    Vector<Value> inputs;
    for (const BlockId source : sources)
      inputs.push_back(source == preheader ? start : twins_[increment]);
    function_.setPhiInputs(twin, inputs, sources);
    return twin;
  }

  /// Extending both sides keeps their order, even as unsigned numbers.
  void widenTest(Value test) {
    const Value left = function_[test].operands[0], right = function_[test].operands[1];
    loop_ = flow_.loops.loopOf(function_[test].block);
    const auto isCounter = [&](Value value) {
      return twinOf(value) && kindOf(value) != Kind::Other;
    };
    const auto isCheap = [&](Value value) {
      return twinOf(value) || isInvariant(function_, flow_, loop_, value);
    };
    if (!loop_ || !(isCounter(left) || isCounter(right)) || !isCheap(left) || !isCheap(right))
      return;
    const Value first = extended(left, test), second = extended(right, test);
    function_[test].operands = {first, second};
  }

  Function& function_;
  const LoopNest& flow_;
  Builder builder_;
  const Type wide_;
  LoopId loop_;
  IdVector<Value, Value> twins_;
  IdVector<Value, Kind> kinds_;
  Vector<Value> widened_;
  bool hasChanged_ = false;
};

}  // namespace

bool widenCounters(Function& function) {
  const LoopNest flow(function);
  return flow.loops.size() != 0 && Widener(function, flow).run();
}

}  // namespace tenon
