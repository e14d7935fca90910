// What C and C++ promise beyond the meaning of each instruction. Only the optimiser relies on
// these. Readers leave them out unless it will run, and it removes them when it is done.
#pragma once

#include <cstdint>
#include <vector>

#include "tenon/ir/support/id.h"

namespace tenon {

/// Details of scalar arithmetic.
inline constexpr uint8_t kNoSignedWrap = 2;  ///< Of an Add, a Sub, a Mul or a Shl.
inline constexpr uint8_t kWithinObject = 4;  ///< An Add points into its first operand's object.

/// The type of an access, for type-based alias analysis: the way from the outermost struct that it
/// names, through members, to its scalar, and on through the types that may alias that one.
struct AliasPath {
  struct Step {
    uint32_t type;
    uint64_t offset;  ///< Of the access, within that type.
  };
  std::vector<Step> steps;
  uint32_t scalar;
};
using AliasTag = Id<AliasPath>;

namespace call {
enum Promises : uint8_t {
  kNeverUnwinds = 1,
  kFinishes = 2,  ///< It returns or unwinds.
  kReadsNothing = 4,
  kAlwaysInline = 8,
  kNeverInline = 16,
};
}

struct ParameterPromise {
  bool isUnaliased = false;    ///< C's `restrict`.
  uint32_t readableBytes = 0;  ///< At the address that it holds, as for a reference in C++.
  uint32_t alignment = 1;      ///< Of that address.
};

/// What a Query asks of its operand. It stays open for as long as inlining may bring an answer.
enum class Question : uint8_t { IsConstant, MostBytesLeft, LeastBytesLeft };

}  // namespace tenon
