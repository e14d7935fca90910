// What the pure operations compute. This is their definition, and shares no code with the folder.
#pragma once

#include <optional>

#include "tenon/ir/instruction.h"
#include "tenon/ir/support/wide_int.h"

namespace tenon {

/// Each gives nothing where the IR allows any value, and throws an Error where the program traps.
std::optional<WideInt> computeInteger(const Instruction& instruction,
                                      std::span<const WideInt> operands);
/// For an instruction that takes or gives a float. `from` is the type of its first operand.
std::optional<WideInt> computeFloat(const Instruction& instruction, Type from,
                                    std::span<const WideInt> operands, bool fusesMultiplyAdd);

}  // namespace tenon
