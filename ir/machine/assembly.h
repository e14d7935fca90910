// A statement of inline assembly on its way from selection to the printer.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tenon/ir/inline_assembly.h"
#include "tenon/ir/machine/operation.h"

namespace tenon {

struct MachineAssembly {
  /// One for each operand of the source.
  struct Binding {
    /// Where each part is in MachineFunction::operandPool, as it is read and as it is written.
    std::array<std::optional<uint32_t>, 2> inputs;
    std::array<std::optional<uint32_t>, 2> results;
    /// Those that the text sees. Selection leaves them none. If they are outside allocation, the
    /// operands above only carry their values.
    std::array<Register, 2> registers;
    Symbolic symbolic;
    int64_t number = 0;  ///< An immediate's value, or an offset.
  };

  const InlineAssembly* source;
  std::vector<Binding> bindings;
  /// Tenon's own instructions around the text. They are part of it, so nothing comes in between.
  std::vector<Operation> before;
  std::vector<Operation> after;
};

}  // namespace tenon
