// What differs between the targets' C, and still shows in code that a C front end has lowered.
#pragma once

#include <array>

#include "tenon/ir/support/id.h"
#include "tenon/ir/type.h"

namespace tenon {

class Builder;
struct System;
using Value = Id<struct Instruction>;

struct CDialect {
  // How LLVM passes the values that no ABI document covers.
  enum class Vectors : uint8_t {
    /// In vector registers of 16 bytes. One of a single lane is a scalar.
    Sse,
    Packed,   ///< In vector registers of 8 or 16 bytes.
    Widened,  ///< Likewise, with integer lanes widened until they fill 64 bits.
    ByLane,   ///< Each lane is an argument, but several integers travel as one, a word for each.
  };
  /// Which aggregates get registers together or not at all.
  enum class Groups : uint8_t {
    None,
    Arrays,  ///< Of one type, unless that is an integer of up to 32 bits.
    /// Arrays of integers, and anything with up to four floats or vectors of one type.
    IntegerArraysAndFewFloats,
  };
  /// Where `fegetround` gives the hardware's two bits, and FLT_ROUNDS for each of their values.
  struct RoundingField {
    uint8_t shift = 0;
    std::array<uint8_t, 4> meanings{1, 2, 3, 0};
  };

  /// Null for a module that is for no particular target.
  const System* system = nullptr;
  Type longDouble = kF64;
  Vectors vectors = Vectors::Packed;
  Groups groups = Groups::None;
  bool passesQuadsAsIntegers = false;
  RoundingField rounding;
  /// From the frame address to the caller's frame address, which the return address follows.
  int32_t frameRecordOffset = 0;
  /// Where the `ucontext_t` that a signal handler gets holds the stack pointer.
  uint32_t stackPointerInContext = 0;
  /// Whether every i32 is held with its sign extended through a 64-bit register, so that this
  /// extension costs nothing.
  bool keepsWordsSigned = false;
  bool hasArmUnwinder = false;  ///< That of ARM's Exception Handling ABI, in place of DWARF's.
  /// 0 if a `va_list` is only the address of the next argument.
  unsigned vaListBytes = 0;
  /// For any other: steps it past an argument of `type`, and gives that argument's address.
  Value (*takeArgument)(Builder& builder, Value list, Type type) = nullptr;

  /// What ends the name of libm's function for `type`. An f16 is computed as a double.
  const char* libmSuffix(Type type) const {
    if (type.bits() <= 64) return type == kF32 ? "f" : "";
    return type == longDouble ? "l" : "f128";
  }
};

}  // namespace tenon
