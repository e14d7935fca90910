// How a target's GNU inline assembly asks for operands, and how their places are spelled.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>

#include "tenon/ir/inline_assembly.h"
#include "tenon/ir/support/word_list.h"

namespace tenon {

/// Where an operand has ended up.
struct AssemblyPlace {
  AssemblyOperand::Kind kind;
  uint8_t bytes = 0;
  std::array<Register, 2> registers;  ///< Its parts, or the base of its address.
  std::string symbol;                 ///< Or the label.
  int64_t number = 0;                 ///< Its value, its offset or its depth.

  bool is(AssemblyOperand::Kind other) const { return kind == other; }
  bool isNumber() const { return is(AssemblyOperand::Kind::Immediate) && symbol.empty(); }
  /// `symbol` + `number`, as an expression.
  std::string sum() const;
  /// What a modifier that all targets share makes of an immediate or a label.
  std::optional<std::string> spellConstant(char modifier) const;
};

struct AssemblyDialect {
  struct Constraint {
    WordList codes;
    AssemblyOperand::Kind kind;
    RegisterSet registers;
    bool (*fits)(int64_t value) = nullptr;  ///< An Immediate that has none is a symbol's address.
  };
  /// What makes GNU as accept the instructions of a function that has all these target features.
  struct Directive {
    const char* features;
    std::string_view text;
  };

  /// Beyond `m`, `i` and the others that all targets share. The first is `r`, and the second is for
  /// any float register.
  std::span<const Constraint> constraints;
  /// Empty for a register that Tenon has no use for, and nothing for a name that is not known.
  std::optional<RegisterSet> (*registersNamed)(std::string_view name);
  /// Nothing if the modifier does not apply. It is 0 where there is none.
  std::optional<std::string> (*spell)(const AssemblyPlace& place, char modifier);
  /// Null if flags cannot be outputs.
  std::optional<uint8_t> (*conditionNamed)(std::string_view name) = nullptr;
  std::span<const Directive> directives;
  WordList partialRegisters;  ///< They may be clobbered, but can hold no operand.
  std::string_view comment;
  unsigned floatRegisterBytes;
  bool pairsRegisters = false;
  /// Whether every instruction's memory operand can have any offset, or be a symbol.
  bool foldsAddresses = false;

  RegisterSet general() const { return constraints[0].registers; }
  /// The lines of `directives` that `features`, a list of LLVM's, calls for.
  std::string directivesFor(std::string_view features) const;
};

/// The n of a name such as "r12", which is `prefix` and then n, if that is below `count`.
std::optional<unsigned> numberAfter(std::string_view prefix, std::string_view name, unsigned count);

/// For AssemblyDialect::Constraint::fits.
template <int64_t Least, int64_t Most>
bool isWithin(int64_t value) {
  return value >= Least && value <= Most;
}

}  // namespace tenon
