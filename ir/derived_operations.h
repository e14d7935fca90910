// Integer operations in terms of simpler ones, for scalars and vectors alike.
#pragma once

#include "tenon/ir/builder.h"

namespace tenon {

/// The result of an Add, a Sub, a Shl or a Mul of scalars, and whether it overflowed.
std::pair<Value, Value> withOverflow(Builder& builder, Opcode opcode, bool isSigned, Value x,
                                     Value y);
/// The same result, or else the nearest that fits.
Value saturated(Builder& builder, Opcode opcode, bool isSigned, Value x, Value y);
/// For an SMin, an SMax, a UMin, a UMax, an Abs or a saturating instruction.
Value derive(Builder& builder, Opcode opcode, Value x, Value y);

}  // namespace tenon
