// The operations that move lanes, and those on vectors of i1.
//
// Such a vector is a mask. Its lanes stay as wide as those of the comparison that made it, until a
// use needs them otherwise.

#include "tenon/frontends/llvm/translate/translator.h"

namespace tenon::ll {

/// Of two masks, the one that is not free to change its width; or else the first.
Type Translator::commonMask(Operand left, Operand right) const {
  return function_.typeOf((function_[left.value()].has(trait::kUnplaced) ? right : left).value());
}

Operand Translator::combineMasks(Opcode opcode, Operand left, Operand right) {
  using enum Opcode;
  if (opcode == Add || opcode == Sub) opcode = Xor;
  if (opcode == Mul) opcode = And;
  // Nothing else is defined but a shift by 0 or a division by 1.
  if (opcode == SRem || opcode == URem)
    return whole(left.type, function_.constant(left.type.whole(), 0));
  if (opcode != And && opcode != Or && opcode != Xor) return left;
  const Type type = commonMask(left, right);
  const Value first = maskFor(left, type);
  return whole(left.type, builder_.binary(opcode, first, maskFor(right, type)));
}

Operand Translator::blend(Operand mask, Operand ifTrue, Operand ifFalse) {
  const LlType type = ifTrue.type;
  if (!mask.type.isWhole() || !type.isWhole()) {
    return mapLanes(type, [&](uint32_t i) {
      const std::array lanes{laneOf(mask, i), laneOf(ifTrue, i), laneOf(ifFalse, i)};
      return builder_.select(lanes[0], lanes[1], lanes[2]);
    });
  }
  const Type chosen = type.isMask() ? commonMask(mask, ifTrue) : type.whole();
  const auto choice = [&](Operand each) {
    return type.isMask() ? maskFor(each, chosen) : each.value();
  };
  const std::array operands{maskFor(mask, chosen), choice(ifTrue), choice(ifFalse)};
  return whole(type, builder_.select(operands[0], operands[1], operands[2]));
}

Value Translator::widenMask(Operand mask, Opcode conversion, Type to) {
  const bool isSigned = conversion == Opcode::SignExtend || conversion == Opcode::SignedToFloat;
  const Value ones = maskFor(mask, to);
  if (to.lane().isInteger())
    return isSigned ? ones : builder_.binary(Opcode::LShr, ones, to.laneBits() - 1);
  const Value unit =
      builder_.convert(Opcode::SignedToFloat, builder_.constant(to.truth(), isSigned ? -1 : 1), to);
  return builder_.select(ones, unit, function_.constant(to, 0));
}

Operand Translator::recast(Operand from, LlType to) {
  if (from.type.isIdenticalTo(to)) return from;
  const bool keepsSize =
      from.type.scalar.bits() * from.type.lanes() == to.scalar.bits() * to.lanes();
  if (keepsSize && from.type.isMask() && to.isScalar() && to.holdsIntegers())
    return whole(to, builder_.emit({Opcode::SignBits, 0, to.scalar, {from.value()}}));
  if (keepsSize && from.type.isWhole() && to.isWhole() && !from.type.isMask() && !to.isMask())
    return whole(to, builder_.convert(Opcode::Bitcast, from.value(), to.whole()));
  return fromLanes(to, regroup(builder_, lanesOf(from), to.scalar, to.lanes()));
}

Value Translator::isLane(Value index, uint32_t lane) {
  if (!fitsUnsigned(lane, function_.typeOf(index).bits())) return function_.constant(kI1, 0);
  return builder_.compare(Condition::Eq, index, lane);
}

/// Stores a whole vector in a new local. Gives that, and the address of lane `index` in it.
std::pair<Value, Value> Translator::spillForIndexing(Value vector, Value index) {
  const Type type = function_.typeOf(vector);
  const unsigned lanes = std::bit_ceil(type.lanes());
  const Value local = builder_.local(uint64_t{lanes} * type.lane().bytes(), type.lane().bytes());
  builder_.store(local, 0, vector, aligned(type.lane().bytes()));
  const Value inRange = builder_.binary(
      Opcode::And, builder_.resize(index, function_.pointerType(), Extension::Zero), lanes - 1);
  return {local, builder_.binary(Opcode::Add, local,
                                 builder_.binary(Opcode::Mul, inRange, type.lane().bytes()))};
}

Operand Translator::extractElement(Operand vector, Value index) {
  const LlType type = vector.type;
  if (function_[index].is(Opcode::Constant) && function_[index].bits() < type.lanes())
    return whole(type.lane(), laneOf(vector, function_[index].bits()));
  if (type.isWhole() && !type.isMask()) {
    const Value place = spillForIndexing(vector.value(), index).second;
    return whole(type.lane(), builder_.load(type.scalar, place, 0, aligned(type.scalar.bytes())));
  }
  Value chosen = laneOf(vector, 0);
  for (uint32_t lane = 1; lane < type.lanes(); ++lane) {
    const Value candidate = laneOf(vector, lane);
    chosen = builder_.select(isLane(index, lane), candidate, chosen);
  }
  return whole(type.lane(), chosen);
}

Operand Translator::insertElement(Operand vector, Value element, Value index) {
  const LlType type = vector.type;
  const bool isKnown = function_[index].is(Opcode::Constant);
  const uint64_t number = function_[index].bits();
  if (type.isWhole() && isKnown && number < type.lanes()) {
    const Value lane =
        builder_.convert(Opcode::SignExtend, element, function_.typeOf(vector.value()).lane());
    return whole(type, builder_.insertLane(vector.value(), number, lane));
  }
  if (type.isWhole() && !type.isMask()) {
    const auto [local, place] = spillForIndexing(vector.value(), index);
    builder_.store(place, 0, element, aligned(type.scalar.bytes()));
    return whole(type, builder_.load(type.whole(), local, 0, aligned(type.scalar.bytes())));
  }
  return mapLanes(type, [&](uint32_t lane) {
    const Value old = laneOf(vector, lane);
    if (isKnown) return number == lane ? element : old;
    return builder_.select(isLane(index, lane), element, old);
  });
}

int32_t Translator::pickOf(Value lane, uint32_t lanes, const char* at) const {
  const Instruction& choice = function_[lane];
  if (choice.is(Opcode::Undefined)) return kAnyLane;
  if (!choice.is(Opcode::Constant) || choice.bits() >= lanes)
    in_.failAt(at, "a shuffle's mask must hold constants that name lanes");
  return static_cast<int32_t>(choice.bits());
}

Operand Translator::shuffle(Operand first, Operand second, std::span<const int32_t> picks) {
  LlType type = first.type;
  const auto lanes = static_cast<int32_t>(std::exchange(type.index, picks.size()));
  if (!first.type.isWhole() || !type.isWhole()) {
    return mapLanes(type, [&](uint32_t i) {
      if (picks[i] == kAnyLane) return function_.undefined(type.scalar);
      return laneOf(picks[i] < lanes ? first : second, picks[i] % lanes);
    });
  }
  const auto source = [&](Operand each) {
    return type.isMask() ? maskFor(each, commonMask(first, second)) : each.value();
  };
  const Value low = source(first);
  return whole(
      type, builder_.shuffle(low, source(second), std::vector<Pick>(picks.begin(), picks.end())));
}

}  // namespace tenon::ll
