// Turns a function's final instructions into bytes, or into assembly text.
#pragma once

#include <string>
#include <vector>

#include "tenon/targets/emit/encoding.h"
#include "tenon/targets/target.h"

namespace tenon {

/// One function, encoded. It refers to nothing of the MachineFunction that it came from.
struct FunctionCode {
  template <class T>
  struct At {
    uint32_t offset;
    T what;
  };

  SymbolId symbol;
  Location sourceLocation;
  bool isCold = false;
  bool signsWithSecondKey = false;
  uint32_t alignment = 1;
  std::vector<uint8_t> bytes;
  std::vector<CodeRelocation> relocations;
  std::vector<At<SymbolId>> labels;
  std::vector<At<UnwindRule>> unwindRules;
  RegisterSet savedSeparately;  ///< Those that the rules mention, but the prologue does not save.
  std::vector<At<Location>> lines;
  std::vector<uint32_t> offsets;  ///< If it is described: of each operation, and of the end.
  std::vector<At<std::vector<int32_t>>> stackMaps;
  ExceptionTable exceptions;
  std::string exceptionTableStart;  ///< Its bytes, up to the types.
  IdVector<LiteralId, Literal> literals;
  /// The offset in `bytes` of each entry's target.
  IdVector<TableId, std::vector<uint32_t>> tables;
};

/// Also lengthens the branches in `code` that need it. With inline assembly it gives no bytes.
FunctionCode assemble(CodeList& code, const Target& target);

/// The function, with its literals and tables, for GNU as. `number` is its index in the module.
std::string printAssembly(CodeList& code, const Target& target, uint32_t number);

}  // namespace tenon
