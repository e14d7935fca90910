// Arithmetic on integers that are held as several registers' worth of limbs, lowest first.
//
// It does not treat limbs that are zero specially: folding removes the work on those. Targets can
// match three shapes in what it emits for two limbs:
//
//   carry    zext(cmp ult sum, a)
//   borrow   zext(cmp ult a, b)
//   order    select(cmp eq aHigh, bHigh;  unsigned cmp aLow, bLow;  cmp aHigh, bHigh)
#pragma once

#include <span>

#include "tenon/ir/lower/lowering.h"

namespace tenon {

using Limbs = std::span<const Value>;

/// Add or Sub. Here and below `result` is as long as the operands, and is none of them.
void addLimbs(Lowering& b, Opcode opcode, Limbs x, Limbs y, std::span<Value> result);
void multiplyLimbs(Lowering& b, Limbs x, Limbs y, std::span<Value> result);
/// Shl, LShr or AShr, by an amount that has the type of one limb.
void shiftLimbs(Lowering& b, Opcode opcode, Limbs x, Value amount, std::span<Value> result);
Value compareLimbs(Lowering& b, Condition condition, Limbs x, Limbs y);

}  // namespace tenon
