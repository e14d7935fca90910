// Moves between exact numbers and the bits of each floating-point type, without the host's help.
#pragma once

#include "tenon/ir/support/wide_int.h"
#include "tenon/ir/type.h"

namespace tenon {

/// The number `significand * 2^exponent`, or an infinity or a NaN.
struct ExactFloat {
  enum class Kind : uint8_t { Finite, Infinite, NaN };
  Kind kind = Kind::Finite;
  bool isNegative = false;
  WideInt significand = WideInt(1);
  int exponent = 0;
};

/// How many bits a significand of `type` has, its leading one included.
unsigned precisionOf(Type type);

/// Rounds to the nearest number of `type`, and a tie to the even one. A NaN is quiet.
WideInt encodeFloat(const ExactFloat& number, Type type);
/// Drops the payload of a NaN. The significand has the width of `type`.
ExactFloat decodeFloat(const WideInt& bits, Type type);

}  // namespace tenon
