// A statement of GNU inline assembly, once its constraints are resolved.
//
// Tenon never looks inside the text. It knows where each operand may be, and what else is written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tenon/ir/machine/registers.h"
#include "tenon/ir/module.h"

namespace tenon {

struct AssemblyOperand {
  enum class Kind : uint8_t {
    Register,
    Memory,      ///< Its input is the address.
    Immediate,   ///< Its input is a Constant or an Address.
    Label,       ///< Way `number` out of an `asm goto`, counting from 1.
    Condition,   ///< Its result says whether the flags end up meeting the condition `number`.
    FloatStack,  ///< At depth `number` of the x87 stack.
  };
  Kind kind;
  /// Its place among the instruction's operands, and among its results. A tied operand has both.
  std::optional<uint32_t> input;
  std::optional<uint32_t> result;
  RegisterSet allowed;
  /// With 2 it takes two inputs or results, and a pair: members 2n and 2n + 1 of `allowed`.
  uint8_t parts = 1;
  uint8_t bytes = 0;  ///< Of its type in the source, which a register's name may show.
  uint32_t number = 0;
  bool isEarly = false;  ///< It is written while inputs are still needed.
};

struct InlineAssembly {
  /// Text to copy, and then what to put after it.
  struct Piece {
    std::string text;
    std::optional<uint32_t> operand;
    char modifier = 0;
    bool endsInUniqueNumber = false;
  };
  /// None if there is no instruction, and so no need of an assembler.
  std::vector<Piece> pieces;
  std::vector<AssemblyOperand> operands;
  RegisterSet clobbers;
  /// Of an `asm goto`: the operand whose result is the way that it took, or 0 if it fell through.
  std::optional<uint32_t> exit;
  uint32_t labelCount = 0;
  unsigned floatsLeft = 0;  ///< Inputs that stay on the x87 stack, beneath the results.
  bool mayCall = false;     ///< It needs the stack as a call would find it.
  Location origin;          ///< In Tenon's own input, for errors.
};

}  // namespace tenon
