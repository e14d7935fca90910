// Moves lanes: among vectors, and between vectors and scalars.
#include "tenon/ir/vectors.h"
#include "tenon/targets/aarch64/selector.h"

namespace tenon::aarch64 {
namespace {

constexpr int kVectorBytes = 16;

Type vectorOfBytes(int width, int laneBytes) {
  // A vector of one lane does not exist, and its instructions do not either.
  return Type::vector(Type::integer(8 * laneBytes), std::max(width / laneBytes, 2));
}

}  // namespace

/// A register whose low bits are `value`.
VirtualId Selector::moveToVector(Value value) {
  if (at(value).type.isFloatOrVector()) return use(value);
  const VirtualId vector = temporary(kF128);
  if (isFoldableLoad(value) && !isDemanded(value)) {
    emitLoad(kLdr, vector, value);
  } else {
    emitConversion(kFmovIn, vector, widthOf(value), use(value), widthOf(value));
  }
  return vector;
}

VirtualId Selector::moveFromLane(VirtualId vector, Type lane, unsigned number) {
  const Type whole = Type::vector(lane, kVectorBytes / lane.bytes());
  if (lane.isFloat()) return number == 0 ? vector : emitVector(kVDupLane, whole, {vector}, number);
  return emitVector(kVUmov, whole, {vector}, number, temporary());
}

VirtualId Selector::selectSplat(Value value) {
  const Value lane = at(value).operands[0];
  if (at(lane).type.isFloat()) return emitVector(kVDupLane, at(value).type, {use(lane)});
  return emitVector(kVDup, at(value).type, {use(lane)});
}

VirtualId Selector::selectInsertLane(Value value) {
  const auto [vector, lane, unused] = at(value).operands;
  const int32_t number = at(value).immediate;
  const Type whole = vectorOfBytes(kVectorBytes, static_cast<int>(at(lane).type.bytes()));
  if (number == 0 && at(vector).is(Opcode::Undefined)) return moveToVector(lane);
  if (!isFoldable(lane, Opcode::ExtractLane))
    return emitVector(at(lane).type.isFloat() ? kVInsLane : kVIns, whole, {use(vector), use(lane)},
                      number);
  const VirtualId result =
      emitVector(kVInsLane, whole, {use(vector), use(at(lane).operands[0])}, number);
  machine_.instructions.back().scale = at(lane).immediate;
  return result;
}

/// One instruction that does not need a table, for sources of as many bytes as there are picks.
VirtualId Selector::emitPermutation(Value a, Value b, const Picks& bytes) {
  const int width = bytes.count();
  // With one source, a pick of the second means the same lane of the first.
  const int period = a == b ? width : 2 * width;
  for (int size = width / 2; size >= 1; size /= 2) {
    const auto units = bytes.inUnits(size);
    if (!units) continue;
    const int count = units->count();
    const Type type = vectorOfBytes(width, size);
    const auto are = [&](auto pickFor) {
      return units->are([&](int lane) { return pickFor(lane) % (period / size); });
    };
    const int first = (*units)[units->firstPlace()];
    if (first < count && are([&](int) { return first; }))
      return emitVector(kVDupLane, type, {use(a)}, first);
    for (const int odd : {0, 1}) {
      MachineOpcode row = 0;
      if (are([&](int lane) { return lane % 2 * count + (lane + odd * count) / 2; })) row = kVZip1;
      if (are([&](int lane) { return lane % 2 * count + lane / 2 * 2 + odd; })) row = kVTrn1;
      if (are([&](int lane) { return 2 * lane + odd; })) row = kVUzp1;
      if (row != 0) return emitVector(row + odd, type, {use(a), use(b)});
    }
    for (const auto& [row, run] : {std::pair(kVRev64, 8), {kVRev32, 4}, {kVRev16, 2}}) {
      if (run > size && are([&](int lane) { return lane ^ (run / size - 1); }))
        return emitVector(row, type, {use(a)});
    }
    const Picks moved =
        units->map([](int lane, int pick) { return pick == lane ? kAnyLane : pick; });
    if (std::ranges::count(moved, kAnyLane) == count - 1) {
      const int pick = moved[moved.firstPlace()];
      const VirtualId result = emitVector(kVInsLane, vectorOfBytes(kVectorBytes, size),
                                          {use(a), use(pick < count ? a : b)}, moved.firstPlace());
      machine_.instructions.back().scale = pick % count;
      return result;
    }
  }
  const int distance = (bytes[bytes.firstPlace()] - bytes.firstPlace() + period) % period;
  if (distance >= width || !bytes.are([&](int place) { return (place + distance) % period; }))
    return {};
  return emitVector(kVExt, vectorOfBytes(width, 1), {use(a), use(b)}, distance);
}

VirtualId Selector::selectShuffle(Value value) {
  const Value a = at(value).operands[0];
  const Picks picks = Picks::bytesOf(function_, at(value), kVectorBytes);
  const Value b = picks.uses(1) ? at(value).operands[1] : a;
  const bool isShort = at(value).type.bytes() <= 8 && at(a).type.bytes() <= 8;
  for (int width = isShort ? 8 : kVectorBytes; width <= kVectorBytes; width *= 2) {
    const Picks own = Picks::bytesOf(function_, at(value), width);
    if (const VirtualId result = emitPermutation(a, b, own)) return result;
    if (const VirtualId result = a == b ? VirtualId() : emitPermutation(b, a, own.swapped()))
      return result;
  }
  // An index that is out of range gives zero, or with `tbx` leaves the byte as it was.
  const auto indices = [&](const Picks& own) {
    Literal contents{.bytes = kVectorBytes};
    for (int place = 0; place < kVectorBytes; ++place)
      contents.words[place / 8] |= uint64_t{static_cast<uint8_t>(own[place])} << place % 8 * 8;
    return constant(contents);
  };
  const Type type = vectorOfBytes(kVectorBytes, 1);
  const bool keepsFirst =
      picks.from(0).are([](int place) { return place; }) && !isAllZeros(function_, b);
  const VirtualId first =
      keepsFirst ? use(a) : emitVector(kVTbl, type, {use(a), indices(picks.from(0))});
  if (!picks.uses(1) || isAllZeros(function_, b)) return first;
  return emitVector(kVTbx, type, {first, use(b), indices(picks.from(1))});
}

}  // namespace tenon::aarch64
