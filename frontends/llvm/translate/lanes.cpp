#include "tenon/frontends/llvm/translate/lanes.h"

#include <algorithm>
#include <bit>

namespace tenon::ll {
namespace {

Carrier carrierByLane(LlType vector, Position position) {
  const Type lane = vector.scalar == kF16 ? kI16 : vector.scalar;
  const uint32_t bits = alignUp(lane.bits(), 64) * vector.lanes();
  if (!lane.isInteger() || position != Position::Argument || bits == 64 ||
      bits > Type::kMaxIntegerBits) {
    return {lane, lane, vector.lanes()};
  }
  const bool isSmall = lane.bits() * vector.lanes() <= 64;
  return {Type::integer(bits / vector.lanes()), Type::integer(bits), 1, uint16_t(isSmall ? 8 : 0)};
}

}  // namespace

Carrier carrierOf(LlType leaf, Position position, const CDialect& dialect, bool hasWideRegisters) {
  constexpr unsigned kWideBits = 256;
  using enum CDialect::Vectors;
  Type lane = leaf.scalar;
  const uint32_t lanes = leaf.lanes();
  if (lane == kF128 && dialect.passesQuadsAsIntegers) return {lane, kI32, 4 * lanes};
  if (leaf.isVector() && dialect.vectors == ByLane && lane != kF128)
    return carrierByLane(leaf, position);
  const Carrier asScalars{lane, lane, lanes};
  const bool isSse = dialect.vectors == Sse;
  if (leaf.isScalar() || lane.bits() > 64 || (lanes == 1 && (isSse || lane == kF16)))
    return asScalars;

  const uint32_t slots = std::bit_ceil(lanes);
  if (lane.isInteger()) lane = Type::integer(std::max(8U, std::bit_ceil(lane.bits())));
  // Some lanes are widened until they fill a register.
  const uint32_t filled = isSse && lane != leaf.scalar ? 128 : dialect.vectors == Widened ? 64 : 0;
  if (lane.isInteger() && lanes == slots && lanes > 1 && position != Position::ResultInMemory) {
    lane = Type::integer(std::max(lane.bits(), filled / lanes));
  }
  const uint32_t bits = lane.bits() * slots;
  // An odd number of lanes is padded only to one register.
  const bool isPadded =
      bits == 128 || (bits == 64 && !isSse) || (bits == kWideBits && hasWideRegisters);
  if (lanes != slots && !isPadded && dialect.vectors != Packed) {
    return lane == kI64 && !isSse ? Carrier{lane, kF64, lanes} : asScalars;
  }
  if (isSse && leaf.scalar == kI1 && bits > (hasWideRegisters ? kWideBits : 128)) return asScalars;
  if (hasWideRegisters && bits >= kWideBits)
    return {lane, Type::vector(kI64, kWideBits / 64), bits / kWideBits, kWideBits / 8};
  return {lane, bits <= 64 ? kF64 : kF128, std::max(bits / 128, 1U), uint16_t(isSse ? 16 : 0)};
}

bool carriesAsItIs(const Carrier& carrier, LlType vector) {
  return vector.isWhole() && carrier.lane == vector.scalar && carrier.type.isFloatOrVector() &&
         carrier.type.bits() > carrier.lane.bits();
}

std::vector<Value> packWhole(Builder& builder, Value vector, const Carrier& carrier) {
  const unsigned lanes = carrier.type.bits() / carrier.lane.bits();
  std::vector<Value> carriers(carrier.count);
  for (size_t i = 0; i < carriers.size(); ++i)
    carriers[i] =
        builder.convert(Opcode::Bitcast, builder.slice(vector, i * lanes, lanes), carrier.type);
  return carriers;
}

Value unpackWhole(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                  LlType vector) {
  const size_t half = carriers.size() / 2;
  const Type part = Type::vector(carrier.lane, carrier.type.bits() / carrier.lane.bits());
  const auto unpackHalf = [&](std::span<const Value> some) {
    LlType all = vector;
    all.index = half * part.lanes();
    return unpackWhole(builder, some, carrier, all);
  };
  Value padded = half == 0 ? builder.convert(Opcode::Bitcast, carriers[0], part)
                           : unpackHalf(carriers.first(half));
  if (half != 0) padded = builder.concatenate(padded, unpackHalf(carriers.last(half)));
  return builder.slice(padded, 0, vector.lanes());
}

std::vector<Value> pack(Builder& builder, std::span<const Value> lanes, const Carrier& carrier) {
  std::vector<Value> widened(lanes.begin(), lanes.end());
  for (Value& lane : widened) {
    if (builder.typeOf(lane) != carrier.lane)
      lane = builder.convert(Opcode::ZeroExtend, builder.asIntegers(lane), carrier.lane);
  }
  const unsigned each = carrier.type.lanes();
  const std::vector<Value> pieces =
      regroup(builder, widened, carrier.type.lane(), size_t{carrier.count} * each);
  std::vector<Value> carriers(carrier.count);
  for (size_t i = 0; i < carriers.size(); ++i)
    carriers[i] = builder.vectorOf(std::span(pieces).subspan(i * each, each));
  return carriers;
}

std::vector<Value> unpack(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                          LlType vector) {
  std::vector<Value> pieces;
  for (const Value each : carriers) {
    for (unsigned i = 0; i < carrier.type.lanes(); ++i)
      pieces.push_back(builder.extractLane(each, i));
  }
  std::vector<Value> lanes = regroup(builder, pieces, carrier.lane, vector.lanes());
  for (Value& lane : lanes) {
    if (carrier.lane == vector.scalar) break;
    lane = builder.convert(Opcode::Truncate, lane, Type::integer(vector.scalar.bits()));
    lane = builder.convert(Opcode::Bitcast, lane, vector.scalar);
  }
  return lanes;
}

}  // namespace tenon::ll
