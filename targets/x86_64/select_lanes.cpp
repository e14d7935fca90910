// Moves lanes: among vectors, between vectors and scalars, and to other sizes.
#include "tenon/ir/vectors.h"
#include "tenon/targets/x86_64/shuffler.h"

namespace tenon::x86_64 {

/// A register whose first lane is `scalar`.
VirtualId Selector::moveToVector(Value scalar) {
  const Type type = at(scalar).type;
  const bool isLoaded = type.bytes() >= 4 && isFoldableLoad(scalar);
  if (type.isFloat() && !isLoaded) return use(scalar);
  const VirtualId vector = temporary(kF128);
  isLoaded ? emit(op::LoadFloat, type.bytes(), {vector}, memoryOf(scalar))
           : emit(op::MovToXmm, widthOf(type), {vector, use(scalar)});
  return vector;
}

VirtualId Selector::selectVectorBitcast(Value value) {
  const Value x = at(value).operands[0];
  if (!at(x).type.isVector()) return moveToVector(x);
  const Type to = at(value).type;
  return to.isInteger() ? emitPacked(op::MovFromXmm, widthOf(to), {x}, {.result = temporary()})
                        : use(x);
}

VirtualId Selector::selectSplat(Value value) {
  const Value scalar = at(value).operands[0];
  const unsigned width = floatRegisterBytes(at(value).type), bytes = at(scalar).type.bytes();
  if (has(op::Pbroadcastb) && isFoldableLoad(scalar))
    return emitPacked(op::Pbroadcastb + std::countr_zero(bytes), width, {scalar},
                      {.readBytes = bytes});
  const VirtualId first = moveToVector(scalar);
  const bool isInHalves = width == kYmmBytes && !has(op::Pbroadcastb);
  const int filled = static_cast<int>(isInHalves ? kXmmBytes : width);
  const auto wanted = static_cast<int>(at(value).type.bytes());
  Shuffler shuffler(*this, filled);
  const Input all =
      shuffler.shuffle(first, first, Picks::made(filled, [&](int place) {
                         return place < wanted ? place % static_cast<int>(bytes) : kAnyLane;
                       }));
  return isInHalves ? shuffler.join(all, all) : inRegister(all);
}

VirtualId Selector::selectShuffle(Value value) {
  const auto [a, b, unused] = at(value).operands;
  const unsigned own = floatRegisterBytes(at(value).type);
  const auto width = static_cast<int>(std::max(own, floatRegisterBytes(at(a).type)));
  const Picks picks = Picks::bytesOf(function_, at(value), width);
  Shuffler shuffler(*this, width);
  // An xmm register has no upper half to load.
  const bool joinsHalves =
      picks.are([](int place) { return place + place / kXmmBytes * kXmmBytes; });
  if (width == kYmmBytes && at(a).type.bytes() == kXmmBytes && picks.uses(1)) {
    // Whatever writes an xmm register clears its upper half.
    if (isAllZeros(function_, b) && picks.all([](int place, int pick) {
          return place < kXmmBytes ? pick == place : pick >= kYmmBytes;
        }))
      return emitPacked(op::Por, kXmmBytes, {use(a), use(a)},
                        {.result = temporary(at(value).type)});
    if (joinsHalves) return shuffler.join(a, b);
  }
  return inRegister(own == unsigned(width) ? shuffler.shuffle(a, b, picks)
                                           : shuffler.shuffleToHalf(a, b, picks));
}

VirtualId Selector::extractLane(Value vector, unsigned lane) {
  const Type type = at(vector).type.lane();
  const auto bytes = static_cast<int>(type.bytes());
  Shuffler shuffler(*this, kXmmBytes);
  const int start = static_cast<int>(lane) * bytes % kXmmBytes;
  Input source = shuffler.halfOf(vector, static_cast<int>(lane) * bytes / kXmmBytes);
  if (type.isInteger() && start != 0) {
    const MachineOpcode row =
        std::array{op::Pextrb, op::Pextrw, op::Pextrd, op::Pextrq}[std::countr_zero(type.bytes())];
    if (has(row)) return emitPacked(row, kXmmBytes, {source}, {start / bytes, 0, temporary()});
    if (bytes == 1) {
      const VirtualId word =
          emitPacked(op::Pextrw, kXmmBytes, {source}, {start / 2, 0, temporary()});
      if (start % 2 == 0) return word;
      const VirtualId byte = temporary();
      emit(op::ShrImm, 4, {byte, word}).immediate = 8;
      return byte;
    }
  }
  source = shuffler.shuffle(source, source, Picks::made(kXmmBytes, [&](int place) {
                              return place < bytes ? start + place : kAnyLane;
                            }));
  return type.isFloat()
             ? inRegister(source)
             : emitPacked(op::MovFromXmm, widthOf(type), {source}, {.result = temporary()});
}

/// Takes a whole chain of insertions, so that each half of a ymm register is built by itself.
VirtualId Selector::selectInsertLane(Value value) {
  const Type type = at(value).type;
  std::vector<Value> lanes(type.lanes());
  Value base = value;
  do {
    Value& lane = lanes[at(base).immediate];
    if (!lane) lane = at(base).operands[1];
    base = at(base).operands[0];
  } while (isFoldable(base, Opcode::InsertLane));

  Shuffler shuffler(*this, kYmmBytes);
  const unsigned count = std::min(type.lanes(), kXmmBytes / type.lane().bytes());
  const auto build = [&](int half) -> Input {
    const auto own = std::span(lanes).subspan(half * count, count);
    const bool keepsSome = !at(base).is(Opcode::Undefined) && std::ranges::count(own, Value()) != 0;
    // To move an integer in clears the other lanes.
    if (own[0] && type.lane().isInteger() && type.laneBits() >= 32 && isAllZeros(function_, base) &&
        std::cmp_equal(std::ranges::count(own, Value()), count - 1))
      return moveToVector(own[0]);
    std::optional<Input> vector;
    if (keepsSome) vector = shuffler.halfOf(base, half);
    for (unsigned lane = 0; lane < count; ++lane) {
      if (own[lane]) vector = insertLane(vector, keepsSome ? count : lane, lane, own[lane]);
    }
    return vector.value_or(repeating(0, kXmmBytes));
  };
  const Input low = build(0);
  return count == type.lanes() ? inRegister(low) : shuffler.join(low, build(1));
}

/// Only the first `filled` lanes of `vector` matter.
VirtualId Selector::insertLane(std::optional<Input> vector, unsigned filled, unsigned lane,
                               Value scalar) {
  const Type type = at(scalar).type;
  if (!vector && lane == 0) return moveToVector(scalar);
  const Input old = vector.value_or(repeating(0, kXmmBytes));
  const MachineOpcode row =
      std::array{op::Pinsrb, op::Pinsrw, op::Pinsrd, op::Pinsrq}[std::countr_zero(type.bytes())];
  if (has(row) && (type.isInteger() || isFoldableLoad(scalar)))
    return emitPacked(row, kXmmBytes, {old, scalar}, {lane, type.bytes()});
  if (lane == 1 && type.bytes() == 8 && isFoldableLoad(scalar)) {
    const VirtualId both = temporary(kF128);
    emit(op::Movhps, kXmmBytes, {both, inRegister(old)}, memoryOf(scalar));
    return both;
  }
  const VirtualId moved = moveToVector(scalar);
  if (type == kF32 && has(op::Insertps))
    return emitPacked(op::Insertps, kXmmBytes, {old, moved}, lane << 4);
  return inRegister(
      Shuffler(*this, kXmmBytes).shuffle(old, moved, Picks::made(kXmmBytes, [&](unsigned place) {
                                           const unsigned own = place / type.bytes();
                                           return own == lane
                                                      ? kXmmBytes + int(place % type.bytes())
                                                  : own < filled ? int(place)
                                                                 : kAnyLane;
                                         })));
}

VirtualId Selector::selectPackedExtend(Value value) {
  Value x = at(value).operands[0];
  const Type to = at(value).type, from = at(x).type;
  const bool isSigned = at(value).is(Opcode::SignExtend);
  const unsigned first = std::countr_zero(from.lane().bytes()),
                 last = std::countr_zero(to.lane().bytes());
  const unsigned width = floatRegisterBytes(to);
  const bool isHigh = isUpperHalf(x) && isAbsorbable(x) && from.bytes() == 8;
  if (has(op::Pmovsxbw) && !(isHigh && !isSigned && width == kXmmBytes)) {
    constexpr std::array kFirstRows{op::Pmovsxbw, op::Pmovsxwd, op::Pmovsxdq};
    return emitPacked(kFirstRows[first] + 2 * (last - first - 1) + !isSigned, width, {x},
                      {.readBytes = width >> (last - first)});
  }
  // Each step interleaves with zeros or with signs. Below 64 bits, copies will do until the end.
  const bool isMask = isSigned && knownSignBits(function_, x) == from.laneBits();
  VirtualId lanes = use(isHigh ? at(x).operands[0] : x);
  for (unsigned size = first; size < last; ++size) {
    VirtualId filler = isSigned ? lanes : repeating(0, width);
    if (isSigned && !isMask && size == 2) filler = emitPacked(op::PsradImm, width, {lanes}, 31);
    lanes = emitPacked((isHigh && size == first ? op::Punpckhbw : op::Punpcklbw) + size, width,
                       {lanes, filler});
    if (isSigned && !isMask && size + 1 == std::min(last, 2U))
      lanes = emitPacked(size == 0 ? op::PsrawImm : op::PsradImm, width, {lanes},
                         (16 << size) - from.laneBits());
  }
  return lanes;
}

VirtualId Selector::selectPackedTruncate(Value value) {
  const Value x = at(value).operands[0];
  const auto lanes = static_cast<int>(at(x).type.lanes()),
             wanted = static_cast<int>(at(value).type.lane().bytes());
  auto bytes = static_cast<int>(at(x).type.lane().bytes());
  const bool fits = knownSignBits(function_, x) > 8U * (bytes - wanted);
  const bool isPositive = knownLeadingZeros(function_, x) >= 8U * (bytes - wanted);
  Shuffler shuffler(*this, kXmmBytes);
  Input low = x, high = x;
  if (lanes * bytes == kYmmBytes) {
    low = shuffler.halfOf(x, 0);
    high = shuffler.halfOf(x, 1);
  }
  while (bytes > wanted) {
    const int kept = has(op::Pshufb) && lanes * bytes <= kXmmBytes ? wanted : bytes / 2;
    if (bytes <= 4 && kept == bytes / 2 && (fits || (isPositive && wanted == 1))) {
      low = inRegister(low);
      low = emitPacked(bytes == 4 ? op::Packssdw
                       : fits     ? op::Packsswb
                                  : op::Packuswb,
                       kXmmBytes, {low, inRegister(high)});
    } else {
      low = shuffler.shuffle(low, high, Picks::made(kXmmBytes, [&](int place) {
                               return place / kept < lanes ? place / kept * bytes + place % kept
                                                           : kAnyLane;
                             }));
    }
    high = low;
    bytes = kept;
  }
  return inRegister(low);
}

}  // namespace tenon::x86_64
