// Selects comparisons, and the branches and selects that use them.
//
// The flags live only within the code of one IR instruction: each user of a comparison in the same
// block compares again, and improve() drops the repeats. An And or Or of comparisons becomes a
// chain of conditional compares.
#include <bit>
#include <cstdlib>

#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {
namespace {

constexpr unsigned kLongestChain = 6;
constexpr int64_t kLargestChainedImmediate = 31;

/// Flags, as a conditional compare sets them, under which `cond` holds.
constexpr int32_t flagsFor(Cond cond) {
  constexpr int32_t kN = 8, kZ = 4, kC = 2, kV = 1;
  constexpr std::array kFlags{kZ, 0, kC, 0, kN, 0, kV, 0, kC, 0, 0, kN, 0, kZ};
  return kFlags[cond];
}

}  // namespace

// Integer comparisons.

VirtualId Selector::useCompared(Value value, Extension extension) {
  if (extension != Extension::Sign || !isFoldableLoad(value) || isDemanded(value)) {
    return useExtended(value, extension);
  }
  const VirtualId extended = temporary();
  emitLoad(kLdrsW, extended, value);
  return extended;
}

/// Sets Z by whether `value` is zero, if tst can do that without computing or extending it.
bool Selector::emitMaskTest(Value value) {
  const unsigned width = widthOf(value), bits = at(value).type.bits();
  if (isFoldable(value, Opcode::And)) {
    const Value left = at(value).operands[0], right = at(value).operands[1];
    const auto mask = constantOperand(value, Opcode::And);
    if (mask && encodeLogical(*mask, width)) {
      emitImmediate(kTstImm, width, {use(left)}, static_cast<int64_t>(*mask));
      return true;
    }
    if (mask || bits >= 32) {
      const Modified last = matchShifted(right);
      emitImmediate(kTst, width, {use(left), use(last.value)}, last.amount, last.modifier);
      return true;
    }
  }
  if (isExtended(value, Extension::Zero, 32) || isExtended(value, Extension::Sign, 32))
    return false;
  emitImmediate(kTstImm, 4, {use(value)}, static_cast<int64_t>(lowMask(bits)));
  return true;
}

std::optional<Cond> Selector::emitCompareImmediate(VirtualId left, Condition condition,
                                                   int64_t right, unsigned width) {
  using enum Condition;
  if (!fitsSigned(right, 26)) return std::nullopt;
  if (!isAddImmediate(magnitudeOf(right)) && !isEquality(condition)) {
    // x < 4097 is x <= 4096. No constant that gets here is at either end of its range.
    constexpr std::array kNeighbours{Eq, Ne, Sle, Sgt, Sge, Slt, Ule, Ugt, Uge, Ult};
    const bool goesDown =
        condition == Slt || condition == Sge || condition == Ult || condition == Uge;
    right += goesDown ? -1 : 1;
    condition = kNeighbours[static_cast<size_t>(condition)];
  }
  if (!isAddImmediate(magnitudeOf(right))) return std::nullopt;
  emitImmediate(right < 0 ? kCmnImm : kCmpImm, width, {left}, std::abs(right));
  return condOf(condition);
}

Cond Selector::emitCompare(const Instruction& compare) {
  Value left = compare.operands[0], right = compare.operands[1];
  Condition condition = compare.condition();
  const unsigned width = widthOf(left), bits = at(left).type.bits();
  const Extension extension = extensionToCompare(compare);
  if (isEquality(condition) && isConstant(right, 0) && emitMaskTest(left)) return condOf(condition);

  if (const auto known = comparedConstant(right, extension)) {
    const VirtualId compared = useCompared(left, extension);
    if (const auto cond = emitCompareImmediate(compared, condition, *known, width)) return *cond;
    emit(kCmp, width, {compared, useExtended(right, extension)});
    return condOf(condition);
  }

  const auto matchLast = [&](Value value) -> Modified {
    if (bits >= 32) return matchShiftedOrExtended(value);
    if (isExtended(value, extension, 32)) return {value};
    const unsigned extend = (extension == Extension::Sign ? kSxtB : kUxtB) + (bits == 16 ? 1 : 0);
    return {value, static_cast<uint8_t>(extend), 0, true};
  };
  Modified last = matchLast(right);
  if (const Modified other = last.isPlain() ? matchLast(left) : Modified(); !other.isPlain()) {
    left = right;
    last = other;
    condition = swapped(condition);
  }
  if (isEquality(condition) && bits >= 32 && isFoldable(last.value, Opcode::Sub) &&
      last.isPlain() && isConstant(at(last.value).operands[0], 0)) {
    emit(kCmn, width, {use(left), use(at(last.value).operands[1])});
  } else {
    emitImmediate(last.isExtended ? kCmpExt : kCmp, width,
                  {useCompared(left, extension), use(last.value)}, last.amount, last.modifier);
  }
  return condOf(condition);
}

Cond Selector::emitFloatCompare(const Instruction& compare) {
  const FloatCondition condition = compare.floatCondition();
  const Value left = compare.operands[0], right = compare.operands[1];
  const unsigned width = widthOf(left);
  if (condition == FloatCondition::False || condition == FloatCondition::True) {
    emit(kCmp, 4, {kZero, kZero});
  } else if (hasCond(condition) && at(right).is(Opcode::Constant) && at(right).bits() == 0) {
    emit(kFcmpZero, width, {use(left)});
  } else {
    emit(kFcmp, width, {use(left), use(right)});
    if (hasCond(condition)) return condOf(condition);
    // Comparing again makes "unordered" look like "equal".
    emit(kFccmp, width, {use(left), use(right)}).modifier = condElseFlags(kVc, flagsFor(kEq));
  }
  return condOf(condition);
}

// Chains.

Value Selector::chainableOperand(Value andOr) const {
  // What a conditional compare loses against a plain one.
  enum Cost : uint8_t { kNothing, kAnInstruction, kImpossible };
  const auto costOf = [&](Value test) {
    if (!isAbsorbable(test)) return kImpossible;
    if (at(test).is(Opcode::FCompare)) {
      return hasCond(at(test).floatCondition()) ? kNothing : kImpossible;
    }
    if (!at(test).is(Opcode::Compare)) return kImpossible;
    const auto right = constantOf(at(test).operands[1]);
    const bool isSimple = (!right || magnitudeOf(*right) <= kLargestChainedImmediate) &&
                          !isFoldable(at(test).operands[0], Opcode::And);
    return isSimple ? kNothing : kAnInstruction;
  };
  const Value left = at(andOr).operands[0], right = at(andOr).operands[1];
  if (costOf(left) < costOf(right)) return left;
  return costOf(right) == kImpossible ? Value() : right;
}

Cond Selector::emitChain(Value andOr, Value last, unsigned depth) {
  const auto& operands = at(andOr).operands;
  const Cond before = emitTest(operands[0] == last ? operands[1] : operands[0], depth + 1);
  const Instruction& compare = at(last);
  const Value left = compare.operands[0], right = compare.operands[1];
  const unsigned width = widthOf(left);
  const bool isFloat = compare.is(Opcode::FCompare);
  if (isFloat) {
    emit(kFccmp, width, {use(left), use(right)});
  } else {
    const Extension extension = extensionToCompare(compare);
    const auto known = comparedConstant(right, extension);
    if (known && magnitudeOf(*known) <= kLargestChainedImmediate) {
      emitImmediate(*known < 0 ? kCcmnImm : kCcmpImm, width, {useCompared(left, extension)},
                    std::abs(*known));
    } else {
      emit(kCcmp, width, {useCompared(left, extension), useCompared(right, extension)});
    }
  }
  // Where the first test settles the answer, the flags are set to give that answer.
  const Cond cond = isFloat ? condOf(compare.floatCondition()) : condOf(compare.condition());
  const bool isAnd = at(andOr).is(Opcode::And);
  machine_.instructions.back().modifier =
      condElseFlags(isAnd ? before : negated(before), flagsFor(isAnd ? negated(cond) : cond));
  return cond;
}

Cond Selector::emitTest(Value condition, unsigned depth) {
  const Instruction& test = at(condition);
  if (isInThisBlock(condition) && depth < kLongestChain) {
    switch (test.opcode) {
      case Opcode::Compare: return emitCompare(test);
      case Opcode::FCompare: return emitFloatCompare(test);
      case Opcode::Truncate: emitImmediate(kTstImm, 4, {use(test.operands[0])}, 1); return kNe;
      case Opcode::Xor:
        if (!constantOf(test.operands[1])) break;
        if (isConstant(test.operands[1], 0)) return emitTest(test.operands[0], depth + 1);
        return negated(emitTest(test.operands[0], depth + 1));
      case Opcode::And:
      case Opcode::Or:
        if (useCount(condition) > 1) break;
        if (const Value last = chainableOperand(condition))
          return emitChain(condition, last, depth);
        break;
      default: break;
    }
  }
  emitImmediate(kCmpImm, 4, {use(condition)}, 0);
  return kNe;
}

// Users of conditions.

void Selector::emitBitBranch(Value value, unsigned bit, bool ifSet) {
  const Field field = traceField({value, bit, 1}, 64);
  emit(ifSet ? kTbnz : kTbz, field.low < 32 ? 4 : 8, {use(field.source)}).modifier = field.low;
}

/// Tests for zero, for one bit or for the sign need no flags.
bool Selector::selectZeroBranch(const Instruction& compare, bool isNegated) {
  const Value left = compare.operands[0];
  const auto right = constantOf(compare.operands[1]);
  const Condition condition = isNegated ? negated(compare.condition()) : compare.condition();
  const bool ifNegative =
      (condition == Condition::Slt && right == 0) || (condition == Condition::Sle && right == -1);
  if (ifNegative || (condition == Condition::Sge && right == 0) ||
      (condition == Condition::Sgt && right == -1)) {
    emitBitBranch(left, at(left).type.bits() - 1, ifNegative);
    return true;
  }
  if (!isEquality(condition) || right != 0) return false;
  const auto mask = constantOperand(left, Opcode::And);
  if (mask && std::has_single_bit(*mask) && isAbsorbable(left)) {
    emitBitBranch(at(left).operands[0], std::countr_zero(*mask), condition == Condition::Ne);
  } else if (mask == lowMask(32) && isAbsorbable(left)) {
    emit(condition == Condition::Ne ? kCbnz : kCbz, 4, {use(at(left).operands[0])});
  } else if (emitMaskTest(left)) {
    emit(kBCond, 0).modifier = condOf(condition);
  } else {
    emit(condition == Condition::Ne ? kCbnz : kCbz, widthOf(left), {use(left)});
  }
  return true;
}

void Selector::selectBranch(Value condition) {
  const bool isNegated = constantOperand(condition, Opcode::Xor) == 1U && isAbsorbable(condition);
  if (isNegated) condition = at(condition).operands[0];
  const Instruction& test = at(condition);
  if (isAbsorbable(condition)) {
    if (test.is(Opcode::Truncate)) return emitBitBranch(test.operands[0], 0, !isNegated);
    if (test.is(Opcode::Compare) && selectZeroBranch(test, isNegated)) return;
    const bool isAndOr = isFoldable(condition, Opcode::And) || isFoldable(condition, Opcode::Or);
    if (test.is(Opcode::Compare) || test.is(Opcode::FCompare) ||
        (isAndOr && chainableOperand(condition))) {
      const Cond cond = emitTest(condition);
      emit(kBCond, 0).modifier = isNegated ? negated(cond) : cond;
      return;
    }
  }
  emit(isNegated ? kCbz : kCbnz, 4, {use(condition)});
}

void Selector::selectSet(Value value, Value condition, MachineOpcode opcode) {
  const Instruction& test = at(condition);
  if (test.is(Opcode::Compare) && test.condition() == Condition::Slt &&
      isConstant(test.operands[1], 0) && (opcode == kCset || widthOf(test.operands[0]) == 4)) {
    const Field sign{test.operands[0], at(test.operands[0]).type.bits() - 1, 1, opcode == kCsetm};
    return emitField(def(value), use(sign.source), sign, widthOf(value));
  }
  const bool isAndOr = test.is(Opcode::And) || test.is(Opcode::Or);
  const Cond cond =
      isAndOr ? emitChain(condition, chainableOperand(condition), 0) : emitTest(condition);
  emit(opcode, widthOf(value), {def(value)}).modifier = cond;
}

Selector::Choice Selector::matchChoice(Value value) const {
  const Instruction& instruction = at(value);
  const bool isBoolean = instruction.type == kI1;
  if (constantOf(value)) {
    if (instruction.bits() == 0) return {kCsel, {}};
    if (instruction.bits() == 1) return {kCsinc, {}};
    if (instruction.signedValue() == -1) return {kCsinv, {}};
  } else if (isAbsorbable(value) && !isBoolean) {
    const Value left = instruction.operands[0], right = instruction.operands[1];
    if (instruction.is(Opcode::Add) && isConstant(right, 1)) return {kCsinc, left};
    if (instruction.is(Opcode::Xor) && isConstant(right, -1)) return {kCsinv, left};
    if (instruction.is(Opcode::Sub) && isConstant(left, 0)) return {kCsneg, right};
  }
  return {kCsel, value};
}

/// The greater or the lesser of x and 0 is x under a mask made of its own sign.
bool Selector::selectClampAtZero(Value value) {
  const auto [condition, first, second] = at(value).operands;
  const Instruction& test = at(condition);
  if (!test.is(Opcode::Compare) || !isSigned(test.condition()) || !isConstant(second, 0) ||
      test.operands[0] != first || test.operands[1] != second || at(value).type.bits() < 32) {
    return false;
  }
  const bool keepsNegative =
      test.condition() == Condition::Slt || test.condition() == Condition::Sle;
  emitImmediate(keepsNegative ? kAnd : kBic, widthOf(value), {def(value), use(first), use(first)},
                at(value).type.bits() - 1, kShiftArithmetic);
  return true;
}

void Selector::selectSelect(Value value) {
  if (selectClampAtZero(value)) return;
  const unsigned width = widthOf(value);
  Value first = at(value).operands[1], second = at(value).operands[2];
  Cond cond = emitTest(at(value).operands[0]);
  if (at(value).type.isFloatOrVector()) {
    emit(kFcsel, width, {def(value), use(first), use(second)}).modifier = cond;
    return;
  }
  const auto follows = [&](Value next, Value previous) {
    return constantOf(next) && constantOf(previous) && at(next).bits() == at(previous).bits() + 1;
  };
  if (follows(first, second) || (matchChoice(second).opcode == kCsel && !follows(second, first) &&
                                 matchChoice(first).opcode != kCsel)) {
    std::swap(first, second);
    cond = negated(cond);
  }
  const Choice choice = follows(second, first) ? Choice{kCsinc, first} : matchChoice(second);
  const bool isFromZero = !choice.value || isConstant(choice.value, 0);
  if (isFromZero && isConstant(first, 0) && choice.opcode != kCsel && choice.opcode != kCsneg) {
    emit(choice.opcode == kCsinc ? kCset : kCsetm, width, {def(value)}).modifier = negated(cond);
    return;
  }
  const Operand other = isFromZero ? Operand(kZero) : Operand(use(choice.value));
  emit(choice.opcode, width, {def(value), useOrZero(first), other}).modifier = cond;
}

}  // namespace tenon::aarch64
