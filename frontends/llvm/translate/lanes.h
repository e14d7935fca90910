// Moves bits between the lanes of a vector and the scalars that hold or carry it.
#pragma once

#include <span>
#include <vector>

#include "tenon/frontends/llvm/translate/types.h"
#include "tenon/ir/vectors.h"

namespace tenon::ll {

/// Where a value stands in a signature.
enum class Position : uint8_t { Argument, Result, ResultInMemory };

/// How a scalar or a vector is passed and returned, as llc does it: as `count` values of `type`.
/// Up to 16 bytes of a vector are a float, so that conventions put them in a vector register.
struct Carrier {
  Type lane;  ///< The value's own, or a wider integer.
  Type type;
  uint32_t count;
  uint16_t alignment = 0;  ///< On the stack; 0 for that of `type`.
};
Carrier carrierOf(LlType leaf, Position position, const CDialect& dialect, bool hasWideRegisters);

inline bool isVectorOver(unsigned bits, LlType type) {
  return type.isVector() && type.scalar.bits() * type.lanes() > bits;
}
inline constexpr std::string_view kWideVectorRefusal =
    "with AVX-512, a vector of over 32 bytes is not supported as an argument or a result, except "
    "in a direct call of an internal function; nor is one of over 16 bytes, for a processor whose "
    "features are not listed";

/// Whether the carriers hold the vector's own bits, so that its lanes need not be taken apart.
bool carriesAsItIs(const Carrier& carrier, LlType vector);
std::vector<Value> packWhole(Builder& builder, Value vector, const Carrier& carrier);
Value unpackWhole(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                  LlType vector);

std::vector<Value> pack(Builder& builder, std::span<const Value> lanes, const Carrier& carrier);
std::vector<Value> unpack(Builder& builder, std::span<const Value> carriers, const Carrier& carrier,
                          LlType vector);

}  // namespace tenon::ll
