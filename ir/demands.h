// What a C compiler's flags, by way of the input, ask of all the code in a module. That includes
// the code which Tenon adds, such as bridges. What one file asks for holds for the others too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tenon/ir/machine/registers.h"

namespace tenon {

/// Pointer authentication of the return address, for as long as that may be in memory.
struct ReturnSigning {
  enum class Scope : uint8_t { None, NonLeaf, All };
  Scope scope = Scope::None;
  bool usesSecondKey = false;

  explicit operator bool() const { return scope != Scope::None; }
};

/// Where the stack protector finds its secret.
struct GuardPlace {
  enum class Base : uint8_t {
    Usual,
    Symbol,
    Thread,  ///< The thread pointer.
    Kernel,  ///< The register that a kernel has in its place: gs or sp_el0.
  };
  Base base = Base::Usual;
  std::optional<int32_t> offset;
  std::string symbol;  ///< Empty for the usual one.

  bool operator==(const GuardPlace&) const = default;
};

struct Demands {
  RegisterSet fixedRegisters;  ///< Generated code never touches these.
  bool isStrictlyAligned = false;
  bool avoidsFloatRegisters = false;  ///< They hold only floats, and never copy or count.
  bool avoidsPlt = false;
  /// Data of more bytes than this may lie any distance from the code.
  std::optional<uint64_t> largestNearData;
  bool marksBranchTargets = false;  ///< Wherever an indirect call or jump may arrive.
  bool suitsShadowStack = false;
  ReturnSigning signing;  ///< For functions that do not say.
  bool signsAnywhere = false;
  GuardPlace guard;

  bool restrictsTarget() const {
    return !fixedRegisters.empty() || isStrictlyAligned || avoidsFloatRegisters;
  }
};

}  // namespace tenon
