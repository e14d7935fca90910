// Moves bits between the lanes of a vector and the scalars that hold or carry it.
#pragma once

#include <span>
#include <vector>

#include "tenon/frontends/llvm/translate/types.h"
#include "tenon/ir/builder.h"

namespace tenon::ll {

/// The bits of `value`, as an integer.
inline Value asInteger(Builder& builder, Value value) {
  return builder.convert(Opcode::Bitcast, value, Type::integer(builder.typeOf(value).bits()));
}

/// Lays `pieces`, which have one type, end to end from the lowest bit, and cuts the bits into
/// `count` values of type `to`. Missing bits are zero, and spare ones are dropped.
std::vector<Value> regroup(Builder& builder, std::span<const Value> pieces, Type to, size_t count);

/// Where a value stands in a signature.
enum class Position : uint8_t { Argument, Result, ResultInMemory };

/// How a scalar or a vector is passed and returned, as llc does it: as `count` values of `type`.
/// For a whole vector that is a float, so that conventions put it in a vector register.
struct Carrier {
  Type lane;  ///< The value's own, or a wider integer.
  Type type;
  uint32_t count;
  uint16_t alignment = 0;  ///< On the stack; 0 for that of `type`.
};
Carrier carrierOf(LlType leaf, Position position, const CDialect& dialect);

inline bool isWideVector(LlType type) {
  return type.isVector() && type.scalar.bits() * type.lanes() > kF128.bits();
}
inline constexpr std::string_view kWideVectorRefusal =
    "with AVX, a vector of over 16 bytes is not supported as an argument or a result, except in a "
    "direct call of an internal function";

std::vector<Value> pack(Builder& builder, std::span<const Value> lanes, const Carrier& carrier);
std::vector<Value> unpack(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                          LlType vector);

}  // namespace tenon::ll
