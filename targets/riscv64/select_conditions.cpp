// Selects comparisons, and the branches and selects that use them.
//
// There are no flags: a branch compares two registers itself. There is no conditional move either,
// so a Select is a branch over one instruction, which stays one pseudo-instruction until expansion.
#include <bit>
#include <utility>

#include "tenon/targets/riscv64/selector.h"

namespace tenon::riscv64 {
namespace {

/// Whether the hardware can ask `condition` only with its operands exchanged.
constexpr bool isBackwards(Condition condition) {
  return withoutSign(condition) == Condition::Ugt || withoutSign(condition) == Condition::Ule;
}

constexpr Cond condOf(Condition condition) {
  constexpr std::array kConds{kEq, kNe, kLt, kGe, kLt, kGe, kLtu, kGeu, kLtu, kGeu};
  return kConds[static_cast<size_t>(condition)];
}

constexpr bool holdsForNan(FloatCondition condition) { return condition >= FloatCondition::Uno; }

}  // namespace

Operand Selector::useCompared(Value value, Extension extension) {
  if (const auto known = comparedConstant(value, extension)) {
    return *known == 0 ? Operand(kZero) : Operand(constant(kI64, *known));
  }
  if (extension == Extension::Sign && isFoldableLoad(value)) {
    if (const VirtualId loaded = temporary(); foldLoad(kLoad, loaded, value)) return loaded;
  }
  return useExtended(value, extension);
}

/// Holds if `value` is not zero. One shift discards the bits that a mask or a narrow type would.
Selector::Test Selector::emitZeroTest(Value value) {
  const unsigned bits = at(value).type.bits();
  const uint64_t mask = constantOperand(value, Opcode::And).value_or(0);
  if (!isImmediate(static_cast<int64_t>(mask)) && isFoldable(value, Opcode::And)) {
    const Value source = at(value).operands[0];
    const int above = std::countl_zero(mask), below = std::countr_zero(mask);
    if (std::has_single_bit(mask)) {
      return {kLt, above == 0 ? useLow(source) : emitImmediate(kSlli, useLow(source), above)};
    }
    if (above != 0 && mask == lowMask(64 - above)) {
      return {kNe, emitImmediate(kSlli, useLow(source), above)};
    }
    if (bits >= 32 && mask == lowMask(bits) - lowMask(below)) {
      return {kNe, emitImmediate(kSrli, useLow(source), below, {}, widthOf(value))};
    }
  }
  if (isExtended(value, Extension::Zero, 32) || isExtended(value, Extension::Sign, 32)) {
    return {kNe, use(value)};
  }
  return {kNe, emitImmediate(kSlli, use(value), 64 - bits)};
}

Selector::Test Selector::emitComparison(const Instruction& compare) {
  using enum Condition;
  const auto [left, right, unused] = compare.operands;
  Condition condition = compare.condition();
  const Extension extension = extensionToCompare(compare);
  const auto known = comparedConstant(right, extension);
  if (isEquality(condition) && known == 0) return emitZeroTest(left).negatedIf(condition == Eq);

  // x > -1 is x >= 0, and x < 1 is x <= 0: those need no constant.
  const bool nearsZero = isSigned(condition) && known == (isBackwards(condition) ? -1 : 1);
  if (nearsZero) condition = swapped(tenon::negated(condition));
  const unsigned bits = at(left).type.bits();
  const bool needsOnlyItsTop = extension == Extension::Sign && (nearsZero || known == 0) &&
                               !isFoldableLoad(left) && !isExtended(left, extension, 32);
  Test test{
      condOf(condition),
      needsOnlyItsTop ? emitImmediate(kSlli, use(left), 64 - bits) : useCompared(left, extension),
      nearsZero ? kZero : useCompared(right, extension)};
  if (isBackwards(condition)) std::swap(test.left, test.right);
  return test;
}

Selector::Test Selector::emitTest(Value condition) {
  bool negates = false;
  for (; isAbsorbable(condition) && constantOperand(condition, Opcode::Xor) == 1U;
       negates = !negates) {
    condition = at(condition).operands[0];
  }
  const Instruction& test = at(condition);
  if (isAbsorbable(condition) && test.is(Opcode::Compare)) {
    return emitComparison(test).negatedIf(negates);
  }
  if (isAbsorbable(condition) && test.is(Opcode::FCompare) && holdsForNan(test.floatCondition())) {
    const FloatCondition opposite = tenon::negated(test.floatCondition());
    return Test{kEq, emitOrderedCompare(test, opposite, temporary())}.negatedIf(negates);
  }
  return Test{kNe, use(condition)}.negatedIf(negates);
}

bool Selector::selectCompareImmediate(const Instruction& compare, Condition condition,
                                      VirtualId to) {
  const Extension extension = extensionToCompare(compare);
  const auto known = comparedConstant(compare.operands[1], extension);
  if (!known || *known == 0 || *known == -1 || !fitsSigned(*known, 13)) return false;
  // x <= k is x < k + 1, and x == k is x - k == 0.
  const int64_t immediate = isEquality(condition) ? -*known : *known + isBackwards(condition);
  if (!isImmediate(immediate)) return false;
  const Operand left = useCompared(compare.operands[0], extension);
  if (condition == Condition::Eq) {
    emitImmediate(kSltiu, emitImmediate(kAddi, left, immediate), 1, to);
  } else if (condition == Condition::Ne) {
    emitBinary(kSltu, kZero, emitImmediate(kAddi, left, immediate), to);
  } else {
    const Condition order = withoutSign(condition);
    const bool isLess = order == Condition::Ult || order == Condition::Ule;
    const VirtualId less = emitImmediate(isSigned(condition) ? kSlti : kSltiu, left, immediate,
                                         isLess ? to : VirtualId());
    if (!isLess) emitImmediate(kXori, less, 1, to);
  }
  return true;
}

void Selector::selectCompare(Value value, VirtualId to, bool negates) {
  const Instruction& compare = at(value);
  if (compare.is(Opcode::FCompare)) {
    const FloatCondition condition =
        negates ? tenon::negated(compare.floatCondition()) : compare.floatCondition();
    if (holdsForNan(condition)) {
      emitImmediate(kXori, emitOrderedCompare(compare, tenon::negated(condition), temporary()), 1,
                    to);
    } else {
      emitOrderedCompare(compare, condition, to);
    }
    return;
  }
  const Condition condition = negates ? tenon::negated(compare.condition()) : compare.condition();
  if (selectCompareImmediate(compare, condition, to)) return;

  const auto [cond, left, right] = emitComparison(compare).negatedIf(negates);
  if (cond == kEq || cond == kNe) {
    const Operand difference = right.reg == kZero ? left : emitBinary(kXor, left, right);
    cond == kEq ? emitImmediate(kSltiu, difference, 1, to)
                : emitBinary(kSltu, kZero, difference, to);
    return;
  }
  const bool isLess = cond == kLt || cond == kLtu;
  const VirtualId less =
      emitBinary(cond <= kGe ? kSlt : kSltu, left, right, isLess ? to : VirtualId());
  if (!isLess) emitImmediate(kXori, less, 1, to);
}

void Selector::emitChoice(VirtualId to, const Test& test, VirtualId kept, Operand other,
                          int64_t amount, unsigned width) {
  MachineInstruction& choice = emit(kChoose, width, {to, kept, other, test.left, test.right});
  choice.modifier = test.cond;
  choice.immediate = amount;
}

void Selector::selectSelect(Value value) {
  auto [condition, kept, other] = at(value).operands;
  const auto amountIn = [&](Value choice) -> std::optional<int64_t> {
    const bool isSum = isFoldable(choice, Opcode::Add) && !isDemanded(choice);
    const auto amount = constantOf(isSum ? at(choice).operands[1] : choice);
    if (!amount || !isImmediate(*amount)) return std::nullopt;
    return at(choice).type == kI1 ? -*amount : *amount;
  };
  // The result takes over the register of the kept value, which therefore should have no later use.
  const auto meritOf = [&](Value choice) {
    return amountIn(choice) ? 0 : isDemanded(choice) || !isInThisBlock(choice) ? 1 : 2;
  };
  const bool swaps = meritOf(other) > meritOf(kept);
  if (swaps) std::swap(kept, other);
  const auto amount = amountIn(other);
  const Test test = emitTest(condition).negatedIf(swaps);
  const Operand from = !amount             ? use(other)
                       : constantOf(other) ? Operand(kZero)
                                           : useLow(at(other).operands[0]);
  emitChoice(def(value), test, use(kept), from, amount.value_or(0), widthOf(value));
}

}  // namespace tenon::riscv64
