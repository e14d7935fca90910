#include "tenon/frontends/llvm/translate/lanes.h"

#include <algorithm>
#include <bit>

namespace tenon::ll {
namespace {

/// The value of type `to` that starts at bit `low` of `pieces`.
Value extract(Builder& builder, std::span<const Value> pieces, uint64_t low, Type to) {
  const uint64_t width = builder.typeOf(pieces[0]).bits();
  const Type bits = Type::integer(to.bits());
  Value sum;
  for (size_t index = low / width; index < pieces.size() && index * width < low + to.bits();
       ++index) {
    // One undefined lane must not make its neighbours undefined.
    if (builder.function()[pieces[index]].is(Opcode::Undefined)) continue;
    const auto distance = static_cast<int64_t>(index * width - low);
    Value part = asInteger(builder, pieces[index]);
    if (distance < 0) part = builder.binary(Opcode::LShr, part, -distance);
    part = builder.resize(part, bits, Extension::Zero);
    if (distance > 0) part = builder.binary(Opcode::Shl, part, distance);
    sum = sum ? builder.binary(Opcode::Or, sum, part) : part;
  }
  return builder.convert(Opcode::Bitcast, sum ? sum : builder.constant(bits, 0), to);
}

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

std::vector<Value> regroup(Builder& builder, std::span<const Value> pieces, Type to, size_t count) {
  const Type from = builder.typeOf(pieces[0]);
  if (from == to && count == pieces.size()) return {pieces.begin(), pieces.end()};
  // Going by way of words keeps most shifts narrow.
  if (std::min(from.bits(), to.bits()) < 64 && std::max(from.bits(), to.bits()) > 64) {
    const size_t words = (pieces.size() * from.bits() + 63) / 64;
    return regroup(builder, regroup(builder, pieces, kI64, words), to, count);
  }
  std::vector<Value> result(count);
  for (size_t index = 0; index < count; ++index) {
    result[index] = extract(builder, pieces, index * to.bits(), to);
  }
  return result;
}

Carrier carrierOf(LlType leaf, Position position, const CDialect& dialect) {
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
  const bool isPadded = bits == 128 || (bits == 64 && !isSse);
  if (lanes != slots && !isPadded && dialect.vectors != Packed) {
    return lane == kI64 && !isSse ? Carrier{lane, kF64, lanes} : asScalars;
  }
  if (isSse && leaf.scalar == kI1 && bits > 128) return asScalars;
  return {lane, bits <= 64 ? kF64 : kF128, std::max(bits / 128, 1U), uint16_t(isSse ? 16 : 0)};
}

std::vector<Value> pack(Builder& builder, std::span<const Value> lanes, const Carrier& carrier) {
  std::vector<Value> widened(lanes.begin(), lanes.end());
  for (Value& lane : widened) {
    if (builder.typeOf(lane) != carrier.lane)
      lane = builder.convert(Opcode::ZeroExtend, asInteger(builder, lane), carrier.lane);
  }
  return regroup(builder, widened, carrier.type, carrier.count);
}

std::vector<Value> unpack(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                          LlType vector) {
  std::vector<Value> lanes = regroup(builder, carriers, carrier.lane, vector.lanes());
  for (Value& lane : lanes) {
    if (carrier.lane == vector.scalar) break;
    lane = builder.convert(Opcode::Truncate, lane, Type::integer(vector.scalar.bits()));
    lane = builder.convert(Opcode::Bitcast, lane, vector.scalar);
  }
  return lanes;
}

}  // namespace tenon::ll
