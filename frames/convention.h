// A calling convention, as plain data. The platform ABIs are ordinary instances.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tenon/frames/passing_rules.h"
#include "tenon/ir/machine/registers.h"

namespace tenon {

/// Which floats travel as integers of their size would.
enum class SoftFloats : uint8_t {
  None,
  Unnamed,              ///< The arguments that "..." stands for.
  OfVariadicFunctions,  ///< All that such a function takes and returns.
};

struct Convention {
  std::string name;
  PerClass<std::vector<Register>> arguments;
  PerClass<std::vector<Register>> results;
  /// What a callee leaves as it found it. Never the link register.
  RegisterSet preserved;
  /// Its general registers were given by their number, which a smaller machine then keeps.
  bool preservesByCount = false;
  /// How many of a preserved float register's low bytes survive.
  unsigned preservedFloatBytes = 8;
  /// What is kept out of allocation, beyond what the target itself keeps.
  RegisterSet reserved;

  PassingRules rules;
  unsigned wordBytes = 8;
  unsigned stackAlignment = 16;
  /// How far below the stack pointer a function that makes no call may keep data.
  unsigned redZoneBytes = 0;
  /// What a caller sets aside below its stack arguments, for the callee's own use.
  unsigned shadowBytes = 0;
  /// Carries a ResultAddress. If none, that is an ordinary first argument.
  Register resultAddress;
  /// Whether a callee also returns its ResultAddress, as its first result.
  bool returnsResultAddress = false;
  /// Two 32-bit floats share one float register, and a later one fills a half left empty.
  bool packsFloatHalves = false;
  SoftFloats softFloats = SoftFloats::None;
  /// Where a variadic call says how many float registers it uses; or none.
  Register floatCount;
  /// Holds the target of an indirect tail call: neither preserved nor an argument.
  Register tailCallTarget;
  /// The last parameter is a function's address, and travels in `tailCallTarget`. For bridges.
  bool passesCallee = false;

  bool operator==(const Convention&) const = default;
};

}  // namespace tenon
