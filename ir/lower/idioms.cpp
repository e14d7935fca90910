#include "tenon/ir/lower/idioms.h"

#include <algorithm>

#include "tenon/ir/analysis/notes.h"
#include "tenon/ir/vectors.h"

namespace tenon {
namespace {

using enum Opcode;

/// How many lanes of an operand make one of the result.
unsigned groupOf(Idiom idiom) {
  if (idiom == Idiom::SumOfDistances) return 8;
  return idiom == Idiom::SumOfProducts || idiom == Idiom::SumOfPair ||
                 idiom == Idiom::SignedSumOfPair
             ? 2
             : 1;
}

}  // namespace

std::optional<Idioms::Found> Idioms::find(Idiom idiom, Type operand) const {
  const System* system = b_.target.dialect.system;
  if (system == nullptr) return {};
  const auto row = std::ranges::find_if(system->idioms, [&](const IdiomRow& each) {
    return each.idiom == idiom && (each.laneBytes & operand.lane().bytes()) != 0;
  });
  if (row == system->idioms.end()) return {};
  for (unsigned bits = b_.vectorBits; bits >= kBasicBits; bits /= 2) {
    const Type type = operand.withLanes(bits / operand.laneBits());
    if (b_.selects({Intrinsic, 0, type, {}, row->intrinsic}, type)) return {{row->intrinsic, bits}};
  }
  return {};
}

Value Idioms::emit(Found found, Type result, Value x, Value y) {
  const Value unused = b_.constant(kI32, 0);
  return b_.emit({Intrinsic, 0, result, {x, y ? y : unused, unused}, found.intrinsic});
}

Value Idioms::apply(Idiom idiom, Value x, Value y) {
  const Type type = b_.typeOf(x);
  const auto found = find(idiom, type);
  if (!found) return {};
  const unsigned step = std::min(type.lanes(), found->bits / type.laneBits());
  const unsigned group = groupOf(idiom);
  const Type result = Type::vector(Type::integer(group * type.laneBits()), step / group);
  return inPieces(type.lanes(), step, [&](unsigned first) {
    const Value left = b_.slice(x, first, step);
    return emit(*found, result, left, y ? b_.slice(y, first, step) : y);
  });
}

bool Idioms::packsInPairs() const {
  const auto found = find(Idiom::PackSigned, Type::vector(kI16, 8));
  return found && b_.target.dialect.system->intrinsics[found->intrinsic].types == "v:vv";
}

Value Idioms::halve(Value x, Idiom idiom) {
  const Type type = b_.typeOf(x);
  const auto found = find(idiom, type);
  if (!found) return {};
  const Type half = Type::integer(type.laneBits() / 2);
  const unsigned basic = kBasicBits / type.laneBits();
  if (!packsInPairs() || type.lanes() <= basic) {
    const Type result = Type::vector(half, packsInPairs() ? 2 * basic : basic);
    return inPieces(type.lanes(), basic, [&](unsigned first) {
      const Value piece = b_.slice(x, first, basic);
      return b_.slice(emit(*found, result, piece, packsInPairs() ? piece : Value()), 0,
                      std::min(basic, type.lanes()));
    });
  }
  const unsigned step = std::min(type.lanes() / 2, found->bits / type.laneBits());
  return inPieces(type.lanes(), 2 * step, [&](unsigned first) {
    const Value low = b_.slice(x, first, step);
    const Value packed =
        emit(*found, Type::vector(half, 2 * step), low, b_.slice(x, first + step, step));
    // It packs each 128 bits by themselves.
    const auto picks = picksBy(2 * step, [&](unsigned n) {
      return n % step / basic * 2 * basic + n / step * basic + n % basic;
    });
    return b_.shuffle(packed, packed, picks);
  });
}

Value Idioms::pack(Value x, Type to, Extension range) {
  while (x && b_.typeOf(x) != to) {
    const bool isLast = b_.typeOf(x).laneBits() == 2 * to.laneBits();
    x = halve(x, isLast && range == Extension::Zero ? Idiom::PackUnsigned : Idiom::PackSigned);
  }
  return x;
}

Value Idioms::loadAgain(Value load, unsigned first, Type type) {
  const Instruction whole = b_.function()[load];
  Lowering there(b_.function(), b_.target);
  there.insertBefore(load);
  return there.loadPart(type, b_.function().resolve(whole.operands[0]), whole.immediate,
                        first * whole.type.lane().bytes(), whole.access());
}

Value Idioms::withZeros(Value x, unsigned lanes) {
  const Type type = b_.typeOf(x), whole = type.withLanes(lanes);
  if (type.lanes() >= lanes) return x;
  // A load of a scalar clears the rest of its register for nothing.
  if (isPlainLoad(b_.function(), x) && (type.bits() == 32 || type.bits() == 64)) {
    const Type scalar = Type::integer(type.bits());
    const Value zeros = b_.constant(Type::vector(scalar, whole.bits() / type.bits()), 0);
    return b_.as(whole, b_.insertLane(zeros, 0, loadAgain(x, 0, scalar)));
  }
  const auto picks = picksBy(lanes, [&](unsigned lane) { return std::min(lane, type.lanes()); });
  return b_.shuffle(x, b_.constant(type, 0), picks);
}

Value Idioms::sum(Idiom idiom, Value x, Value y, Type type) {
  const Type operand = b_.typeOf(x);
  if (!has(idiom, operand) || type.bits() < kBasicBits) return {};
  const unsigned basic = kBasicBits / operand.laneBits();
  const Value left = withZeros(x, basic);
  const Value sums = apply(idiom, left, withZeros(y, basic));
  // A sum of eight distances has 11 bits, so it lies in the lowest of any narrower lanes.
  const Type own = type.withLanes(b_.typeOf(sums).bits() / type.laneBits());
  return withZeros(b_.as(own, sums), type.lanes());
}

Value Idioms::sumByPairs(Value x, Type type, Extension extension) {
  const Idiom idiom = extension == Extension::Sign ? Idiom::SignedSumOfPair : Idiom::SumOfPair;
  if (!has(idiom, b_.typeOf(x)) || b_.typeOf(x).bits() < kBasicBits) return {};
  while (b_.typeOf(x).lane() != type.lane()) x = apply(idiom, x);
  return withZeros(x, type.lanes());
}

IdVector<Value, Flag> findSummedVectors(Function& function) {
  const auto notable = notableInstructions(function);
  const auto passesSumOn = [&](const Instruction& each) {
    return each.type.isVector() && (each.is(Add) || each.is(Phi));
  };
  if (std::ranges::none_of(notable, [&](Value value) { return passesSumOn(function[value]); }))
    return {};
  IdVector<Value, Flag> summed(function.instructions.size());
  std::vector<Value> lost;
  const auto loseOperands = [&](Value user) {
    for (const Value each : function.operands(user)) {
      if (std::exchange(summed[function.resolve(each)], false))
        lost.push_back(function.resolve(each));
    }
  };
  for (const Value value : notable)
    summed[value] = function[value].block && passesSumOn(function[value]);
  for (const Value value : notable) {
    const Instruction& user = function[value];
    const bool isSum = user.is(Reduce) && Reduction(user.detail) == Reduction::Add;
    if (user.block && !isSum && !passesSumOn(user)) loseOperands(value);
  }
  while (!lost.empty()) {
    const Value user = lost.back();
    lost.pop_back();
    loseOperands(user);
  }
  return summed;
}

}  // namespace tenon
