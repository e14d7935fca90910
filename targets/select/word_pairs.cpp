// Recognises arithmetic on pairs of words in the operations that legalisation made of it.
#include <algorithm>

#include "tenon/targets/select/selector.h"

namespace tenon {
namespace {

/// How many instructions apart the two words' operations may be.
constexpr int kPairingWindow = 8;

}  // namespace

Value Selector::findEarlier(Value from, Opcode opcode, Value left, Value right) const {
  Value value = at(from).previous;
  for (int seen = 0; value && seen < kPairingWindow; ++seen, value = at(value).previous) {
    if (!at(value).is(opcode)) continue;
    if (at(value).operands[0] == left && at(value).operands[1] == right) return value;
    const bool commutes = at(value).has(trait::kCommutative);
    if (commutes && at(value).operands[0] == right && at(value).operands[1] == left) return value;
  }
  return {};
}

bool Selector::canComputeAt(Value earlier, Value later, Value reader) const {
  if (!earlier || isCovered(earlier)) return false;
  Value value = later;
  for (int seen = 0; value && seen <= kPairingWindow; ++seen, value = at(value).previous) {
    if (value == earlier) return true;
    const auto operands = function_.operands(value);
    if (value != reader && std::ranges::find(operands, earlier) != operands.end()) return false;
  }
  return false;
}

std::optional<Selector::LowWord> Selector::matchCarry(Value value, Value carry) const {
  const Type word = function_.pointerType();
  if (at(value).type != word || !isFoldable(carry, Opcode::ZeroExtend)) return {};
  const Value compare = at(carry).operands[0];
  if (!isFoldable(compare, Opcode::Compare) || at(compare).condition() != Condition::Ult) return {};
  const auto [left, right, unused] = at(compare).operands;
  if (at(left).type != word) return {};
  LowWord low{left, right};
  if (at(value).is(Opcode::Add)) {
    low = {at(left).operands[0], at(left).operands[1], left};
    if (!at(left).is(Opcode::Add) || (low.left != right && low.right != right)) return {};
  } else {
    low.result = findEarlier(value, Opcode::Sub, left, right);
  }
  // The next word's carry may have looked through `value`, and asked for this one in a register.
  if (isDemanded(carry) || isDemanded(compare) || !canComputeAt(low.result, value, compare))
    low.result = {};
  return low;
}

}  // namespace tenon
