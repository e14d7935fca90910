// Folds constants and puts instructions in canonical form.
//
// Afterwards a constant operand of a commutative operation or of a comparison is on the right;
// `x - c` is `x + -c`; multiplying, or dividing unsigned, by a power of two is a shift or a mask;
// and constant offsets have moved into the address or the load or store that uses them.
#pragma once

#include "tenon/ir/builder.h"

namespace tenon {

/// A quick test that most instructions fail. If this one does, fold() would leave it as it is.
bool mayFold(const Function& function, Value value);

/// A value that does the job of `instruction`; or none, after perhaps rewriting it in place.
/// Whatever else that needs is added through `builder`. `instruction` is a copy, not an element of
/// the function's array, and has no list of operands.
Value fold(Builder& builder, Instruction& instruction);

/// Folds `value`, which is in a block, once more. Says whether it was replaced by another value.
bool refold(Builder& builder, Value value);

/// fold(), for a pure instruction that takes or gives a vector.
Value foldVectors(Function& function, Instruction& instruction);

/// The result of `instruction` if its operands are constants and it cannot trap; otherwise none.
Value foldConstants(Function& function, const Instruction& instruction);

/// The same, but it also adds to addresses, and compares those in one object.
Value foldAmongAddresses(Function& function, const Instruction& instruction);

/// What a Query gives when no more can be learnt of its operand.
Value lastAnswerTo(Function& function, const Instruction& query);

/// Whether `condition` holds between two integers of `bits` bits, given zero-extended.
bool holds(Condition condition, uint64_t left, uint64_t right, unsigned bits);

}  // namespace tenon
