// The expansions that the table of intrinsics refers to. Each may assume the table's types.
#pragma once

#include "tenon/frontends/llvm/translate/intrinsics.h"

namespace tenon::ll {

struct Results {
  Results(Value one = {}, Value other = {}) : first(one), second(other) {}
  Value first;
  Value second;
};

/// What tells apart the intrinsics that share an expansion.
struct Variant {
  Opcode opcode = Opcode::Undefined;
  uint8_t detail = 0;
  const char* function = nullptr;  ///< In libm, if its name is not the intrinsic's.
};
// Details of a Variant.
inline constexpr uint8_t kSigned = 1;
inline constexpr uint8_t kSignaling = 1;

/// One lane of a call, with shorthands for building its code.
struct Expansion {
  Builder& builder;
  const IntrinsicCall& call;
  std::string_view name;
  Variant variant;

  Value operator[](size_t index) const { return call.arguments[index]; }
  /// Of the first argument.
  Type type() const { return builder.typeOf(call.arguments[0]); }
  Type result() const { return call.results[0]; }
  Type pointer() const { return builder.function().pointerType(); }
  const CDialect& dialect() const { return builder.function().module->dialect; }
  bool isSigned() const { return variant.detail == kSigned; }
  /// Of an argument that must be a constant.
  uint64_t number(size_t index) const { return builder.function()[call.arguments[index]].bits(); }
  /// An integer of any width, with the bits from `low` up to but not including `high` set.
  Value mask(Type integer, unsigned low, unsigned high) const;
};

namespace expansion {

// integer_expansions.cpp
Results derived(const Expansion& x);
Results countZeros(const Expansion& x);
Results notAnd(const Expansion& x);
Results withOverflow(const Expansion& x);
Results saturatingShift(const Expansion& x);
Results funnelShift(const Expansion& x);
Results threeWayCompare(const Expansion& x);

// float_expansions.cpp
Results libm(const Expansion& x);
Results minOrMaxNumber(const Expansion& x);
Results roundByLibm(const Expansion& x);
Results integerPower(const Expansion& x);
Results splitByLibm(const Expansion& x);
Results sineAndCosine(const Expansion& x);
Results copySign(const Expansion& x);
Results minimumOrMaximum(const Expansion& x);
Results isOfFloatClass(const Expansion& x);
Results saturatingToInteger(const Expansion& x);
Results roundingMode(const Expansion& x);
Results setRoundingMode(const Expansion& x);
Results compareFloats(const Expansion& x);
Results canonicalize(const Expansion& x);

}  // namespace expansion
}  // namespace tenon::ll
