// The groups of types and operations that instruction sets tend to support together.
#pragma once

#include "tenon/ir/analysis/scan.h"

namespace tenon {

constexpr bool isWord(Type type) { return type == kI32 || type == kI64; }
constexpr bool isSingleOrDouble(Type type) { return type == kF32 || type == kF64; }

/// What every floating-point unit does with f32 and f64: arithmetic, comparison, and conversion
/// between them and with the integers from i32 to `widest`.
constexpr bool isBasicFloatOperation(const Instruction& instruction, Type operand, Type widest) {
  using enum Opcode;
  const auto converts = [&](Type integer) { return integer == kI32 || integer == widest; };
  const Type type = instruction.type;
  switch (instruction.opcode) {
    case FConvert: return isSingleOrDouble(type) && isSingleOrDouble(operand);
    case SignedToFloat:
    case UnsignedToFloat: return isSingleOrDouble(type) && converts(operand);
    case FloatToSigned:
    case FloatToUnsigned: return converts(type) && isSingleOrDouble(operand);
    case FCompare: return isSingleOrDouble(operand);
    default:
      constexpr OpcodeSet kArithmetic{FAdd, FSub, FMul, FDiv, FMulAdd, FNeg, FAbs, FSqrt};
      return kArithmetic.contains(instruction.opcode) && isSingleOrDouble(type);
  }
}

}  // namespace tenon
