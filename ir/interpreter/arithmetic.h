// What the pure operations compute. This is their definition, and shares no code with the folder.
#pragma once

#include <optional>

#include "tenon/ir/function.h"
#include "tenon/ir/support/wide_int.h"

namespace tenon {

/// Each gives nothing where the IR allows any value, and throws an Error where the program traps.
std::optional<WideInt> computeInteger(const Instruction& instruction,
                                      std::span<const WideInt> operands);
/// For an instruction that takes or gives a float. `from` is the type of its first operand.
std::optional<WideInt> computeFloat(const Instruction& instruction, Type from,
                                    std::span<const WideInt> operands, bool fusesMultiplyAdd);

/// For any of them, on scalars or vectors. Where it may be anything, it has the bits of
/// `arbitrary`.
WideInt computePure(const Function& function, const Instruction& instruction,
                    std::span<const WideInt> operands, bool fusesMultiplyAdd,
                    const WideInt& arbitrary);

inline WideInt laneOf(const WideInt& vector, Type type, unsigned lane) {
  return (vector >> lane * type.laneBits()).zeroExtended(type.laneBits());
}
/// The vector whose lanes are `makeLane(index)`.
WideInt joinLanes(Type type, auto makeLane) {
  WideInt vector(type.bits());
  for (unsigned lane = 0; lane < type.lanes(); ++lane)
    vector = vector | makeLane(lane).zeroExtended(type.bits()) << lane * type.laneBits();
  return vector;
}

}  // namespace tenon
