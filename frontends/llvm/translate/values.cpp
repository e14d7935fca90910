#include "tenon/frontends/llvm/translate/values.h"

#include <fmt/core.h>

#include "tenon/ir/analysis/dominators.h"

namespace tenon::ll {

void Values::reserveNames(size_t count) {
  numbered_.resize(count);
  distantUses_.reserve(count / 2);
}

void Values::failType(const char* at, LlType found, std::string_view wanted) const {
  in_.failAt(at,
             fmt::format("expected {}, found a value of type {}", wanted, types_.describe(found)));
}

void Values::failUndefined(const char* at) const {
  in_.failAt(at, fmt::format("'{}' is not defined", in_.nameAt(at)));
}

Values::Slot& Values::checkedSlot(LocalName name, LlType type, const char* at) {
  if (!type.isScalar()) requireSplittable(type);
  if (slotOf(name).state == Slot::State::Unseen) {
    const Operand standIn = fill(type, [&](Type part) { return function_.placeholder(part); });
    slotOf(name) = {standIn, Slot::State::Awaited};
    awaited_.push_back({name, at});
  }
  const Operand known = slotOf(name).operand;
  if (!types_.areEqual(known.type, type)) {
    in_.failAt(at, fmt::format("'{}' has type {}, but is used as {}", in_.nameAt(at),
                               types_.describe(known.type), types_.describe(type)));
  }
  return slotOf(name);
}

void Values::addOffset(Slot& slot) {
  Value before = slot.after ? function_[slot.after].next : function_.blocks[slot.block].first;
  while (before && function_[before].is(Opcode::Phi)) before = function_[before].next;
  Builder builder = builder_;
  before ? builder.insertBefore(before) : builder.appendTo(slot.block);
  const Value base = function_.resolve(slot.operand.value());
  slot.operand = whole(slot.operand.type, builder.binary(Opcode::Add, base, slot.operand.offset));
}

void Values::fulfil(Slot& slot, Operand operand, const char* at) {
  const Operand standIn = slot.operand;
  if (slot.state == Slot::State::Defined) {
    in_.failAt(at, fmt::format("'{}' is defined more than once", in_.nameAt(at)));
  }
  if (!types_.areEqual(standIn.type, operand.type)) {
    in_.failAt(at, fmt::format("'{}' has type {}, but was used as {}", in_.nameAt(at),
                               types_.describe(operand.type), types_.describe(standIn.type)));
  }
  if (operand.offset != 0) operand = whole(operand.type, offsetBy(operand.value(), operand.offset));
  for (uint32_t index = 0; index < types_.partCount(operand.type); ++index) {
    const Value placeholder = partOf(standIn, index);
    Value value = function_.resolve(partOf(operand, index));
    // Unreachable code may define a value as itself.
    if (value == placeholder) value = function_.undefined(function_.typeOf(value));
    function_.replace(placeholder, value);
  }
  slot = {operand, Slot::State::Defined, here_};
}

void Values::requireAwaitedNames() {
  for (const auto& [name, firstUse] : awaited_) {
    if (slotOf(name).state != Slot::State::Defined) failUndefined(firstUse);
  }
}

void Values::requireDominance() {
  if (distantUses_.empty()) return;
  const FlowGraph graph(function_);
  const Dominators dominators(graph);
  for (const auto& [key, block, isBeforeDefinition, at] : distantUses_) {
    const BlockId home = slotOf(LocalName::withKey(key)).home;
    const bool isDominated = graph.isReachable(home) & dominators.dominates(home, block) &
                             !(isBeforeDefinition & (home == block));
    if (isDominated || !graph.isReachable(block)) continue;
    in_.failAt(at,
               fmt::format("the definition of '{}' does not dominate this use", in_.nameAt(at)));
  }
}

void Values::requireSplittable(LlType type) const {
  if (!type.isData()) in_.fail(fmt::format("a value cannot have type {}", types_.describe(type)));
  if (types_.partCount(type) > TypeTable::kMaxParts) {
    in_.fail(fmt::format("a value of over {} scalars or vectors is not supported",
                         TypeTable::kMaxParts));
  }
}

Operand Values::allocate(LlType type) {
  requireSplittable(type);
  const Operand operand{type, static_cast<uint32_t>(parts_.size())};
  parts_.resize(parts_.size() + types_.partCount(type));
  return operand;
}

Value Values::laneOf(Operand leaf, uint32_t index) {
  if (leaf.type.isScalar() || !leaf.type.isWhole()) return partOf(leaf, index);
  const Value lane = builder_.extractLane(function_.resolve(leaf.value()), index);
  return builder_.convert(Opcode::Truncate, lane, leaf.type.scalar);
}

std::vector<Value> Values::lanesOf(Operand operand) {
  std::vector<Value> lanes;
  forEachLeaf(operand, [&](Operand leaf, uint64_t /*offset*/) {
    for (uint32_t index = 0; index < leaf.type.lanes(); ++index)
      lanes.push_back(laneOf(leaf, index));
  });
  return lanes;
}

Operand Values::fromLanes(LlType leaf, std::span<const Value> lanes) {
  if (!leaf.isWhole()) return gather(leaf, lanes);
  std::vector<Value> widened(lanes.begin(), lanes.begin() + leaf.lanes());
  for (Value& lane : widened)
    lane = builder_.convert(Opcode::SignExtend, lane, leaf.whole().lane());
  return whole(leaf, builder_.vectorOf(widened));
}

}  // namespace tenon::ll
