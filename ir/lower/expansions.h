// The rewrites that legalize() chooses among, by the file that holds them.
//
// Each builds at the insertion point and gives the value that does the job of `instruction`, whose
// operands are free of aliases. It may use any type and any operation, as long as they are simpler
// than what it replaces: they are lowered in their turn. One that takes `at`, the instruction's own
// id, may split the block there.
#pragma once

#include <span>

#include "tenon/ir/lower/lowering.h"

namespace tenon {

// integer_operations.cpp

/// Does the operation in the integer type `wide`, and narrows its result again.
Value widen(Lowering& b, const Instruction& instruction, Type wide);
/// Arithmetic or a comparison on i1.
Value expandBooleanOperation(Lowering& b, const Instruction& instruction);
Value expandMulHigh(Lowering& b, const Instruction& instruction);
Value expandRotate(Lowering& b, const Instruction& instruction);
/// Popcount, LeadingZeros, TrailingZeros, ByteSwap or BitReverse.
Value expandBitOperation(Lowering& b, const Instruction& instruction);

// division.cpp

/// Whether expandDivision() turns a division by `divisor` into multiplications and shifts.
bool isReciprocalKnown(const Function& function, Value divisor);
/// A division or a remainder.
Value expandDivision(Lowering& b, const Instruction& instruction, Value at);

// float_operations.cpp

/// Arithmetic or a comparison.
Value expandFloatOperation(Lowering& b, const Instruction& instruction);
/// Bitcast, FloatHalf or JoinHalves.
Value expandReinterpretation(Lowering& b, const Instruction& instruction);
/// The two letters by which libgcc's helpers name a type: "si", "df".
const char* modeName(Type type);
const char* libmName(Rounding rounding);

// float_conversions.cpp

Value expandFloatResize(Lowering& b, const Instruction& instruction);
Value expandIntegerToFloat(Lowering& b, const Instruction& instruction);
Value expandFloatToInteger(Lowering& b, const Instruction& instruction);

// float_selects.cpp

bool isRefusedSelect(const Lowering& b, const Instruction& instruction);
/// Also replaces the refused selects on the same condition that come shortly before.
Value expandSelect(Lowering& b, Value at);

// memory_operations.cpp

constexpr bool isUnderAligned(Access access, Type type) {
  return 1U << access.alignmentLog2 < type.bytes();
}
/// A Load or Store that is not atomic. A Store gives no value.
Value expandAccess(Lowering& b, const Instruction& instruction);
/// MemCopy, MemMove or MemSet.
void expandFill(Lowering& b, const Instruction& instruction, Value at);
/// An i1 that says whether two runs of bytes differ; or none, if they are too long for a few loads.
Value compareBytes(Lowering& b, Value left, Value right, uint64_t count);

// atomics.cpp

/// An atomic Load or Store, AtomicUpdate or CompareExchange.
Value expandAtomic(Lowering& b, const Instruction& instruction, Value at);

// library_calls.cpp

/// A quick test that passes every call that inlineLibraryCalls() could improve, and few others.
bool mayBeInlinedLibraryCall(const Function& function, Value call);
/// Replaces those of `calls` whose work in libc or libm the target does in a few instructions.
void inlineLibraryCalls(Lowering& b, std::span<const Value> calls);

// stack_protector.cpp

void protectStack(Lowering& b);
Value expandStackGuard(Lowering& b);

// vector_operations.cpp

/// Rewrites whatever the target cannot do with vectors, among the instructions from id `first` on.
/// Gives the id up to which that is done.
size_t lowerVectors(Lowering& b, size_t first);

// vector_idioms.cpp

/// Rewrites vectorised arithmetic to use narrower lanes, and the target's idioms.
void findVectorIdioms(Lowering& b);

// split_vectors.cpp

/// Rewrites every vector that fits no register as several that do, or as scalars.
void splitVectors(Lowering& b);
/// Does an instruction whose vectors all fit, `step` lanes at a time.
Value expandInSteps(Lowering& b, const Instruction& instruction, unsigned step);

// limbs.cpp

/// Rewrites every value of a type that the target lacks as one or more integers that it has. Such
/// values must meet only the operations that every target selects.
void splitIntoLimbs(Lowering& b);

}  // namespace tenon
