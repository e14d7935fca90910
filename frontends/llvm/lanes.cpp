#include "tenon/frontends/llvm/lanes.h"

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

Carrier carrierOf(LlType vector, const CDialect& dialect) {
  using enum CDialect::Vectors;
  Type lane = vector.scalar;
  if (lane.bits() > 64 || dialect.vectors == ByLane ||
      (dialect.vectors == PackedUnlessAlone && vector.lanes() == 1)) {
    return {lane, lane, vector.lanes()};
  }
  const uint32_t slots = std::bit_ceil(vector.lanes());
  if (lane.isInteger()) {
    const uint32_t least = dialect.vectors == Widened && slots > 1 ? std::max(64 / slots, 8U) : 8;
    lane = Type::integer(std::max(least, std::bit_ceil(lane.bits())));
  }
  const uint32_t bits = lane.bits() * slots;
  if (bits <= 64) return {lane, kF64, 1};

  return {lane, kF128, bits / 128};
}

std::vector<Value> pack(Builder& builder, std::span<const Value> lanes, const Carrier& carrier) {
  std::vector<Value> widened(lanes.begin(), lanes.end());
  for (Value& lane : widened) lane = builder.convert(Opcode::ZeroExtend, lane, carrier.lane);
  return regroup(builder, widened, carrier.type, carrier.count);
}

std::vector<Value> unpack(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                          LlType vector) {
  std::vector<Value> lanes = regroup(builder, carriers, carrier.lane, vector.lanes());
  for (Value& lane : lanes) lane = builder.convert(Opcode::Truncate, lane, vector.scalar);
  return lanes;
}

}  // namespace tenon::ll
