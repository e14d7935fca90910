// The ways in which ABI documents differ when they place arguments, as data. A target picks its
// own.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tenon/ir/machine/registers.h"
#include "tenon/ir/signature.h"

namespace tenon {

/// How bytes of memory travel.
enum class MemoryRoute : uint8_t {
  Block,    ///< Copied to the stack.
  Words,    ///< In general registers, as an integer of that size would be.
  Address,  ///< As the address of a copy. A result that would travel so is returned in memory.
};

/// How one struct travels: by the first of these that applies.
struct StructRoute {
  struct Part {
    Type carrier;
    uint32_t offset;
    uint32_t bytes;
  };

  /// Each in a register of its carrier's class, if all of them find one.
  std::optional<std::vector<Part>> parts;
  /// As a group of floats of this type, unless it is void.
  Type floats;
  MemoryRoute otherwise = MemoryRoute::Block;
  uint32_t alignment = 1;
};

/// Where a struct stands in a signature.
struct StructUse {
  bool isResult;
  bool isSoftFloat;
  /// Without any that is given to the whole and not to a member.
  uint32_t memberAlignment;
};

struct PassingRules {
  /// What becomes of an argument that needs more registers than are left.
  enum class Overflow : uint8_t {
    LeavesRegisters,  ///< It goes to the stack, and later arguments may still take them.
    ClosesClass,      ///< It goes to the stack, and so do all later ones of its class.
    StraddlesOnce,    ///< Likewise; but an integer takes what is left if the stack is still empty.
    Straddles,        ///< An integer always takes what is left.
  };
  /// Which arguments that are aligned to two words start in an even register.
  enum class EvenPairs : uint8_t { None, Unnamed, All };

  /// Argument n takes register n of its class, or stack word n, and whatever is not of 1, 2, 4 or 8
  /// bytes travels by address. Then no other rule applies.
  bool isPositional = false;
  StructRoute (*routeOf)(const Aggregate& aggregate, StructUse use) = nullptr;
  MemoryRoute copies = MemoryRoute::Block;  ///< For Passing::Copy.
  Overflow overflow = Overflow::LeavesRegisters;
  EvenPairs evenPairs = EvenPairs::None;
  /// A wider scalar travels by address.
  uint32_t widestScalarBytes = UINT32_MAX;
  /// A group of like scalars gets registers together, or none.
  bool keepsGroupsTogether = false;
  /// An argument on the stack gets all its alignment, and not at most two words'.
  bool alignsStackFully = false;
  /// A float that is wider than a word, or finds no register, travels as an integer.
  bool floatsFallBackToIntegers = false;
  /// An f16 in a float register has ones above it.
  bool boxesHalves = false;
  /// Results of both classes together take no more registers than there are general ones for them.
  bool countsResultsTogether = false;

  /// Beyond the ABI, LLVM returns one more integer and two more vectors in these, and further
  /// floats on x87's stack, before it turns to memory.
  Register spareResult;
  std::array<Register, 2> spareVectorResults;
  /// An array of wide integers need not start in an even register.
  bool pairsOnlyScalars = false;

  bool operator==(const PassingRules&) const = default;
};

/// The one float type that fills `aggregate`, if it does so with up to four members; else void.
Type homogeneousFloatOf(const Aggregate& aggregate);

}  // namespace tenon
