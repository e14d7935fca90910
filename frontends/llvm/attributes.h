// The attributes of parameters, results, functions and calls, cut down to what changes the code.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "tenon/frontends/llvm/scanner.h"
#include "tenon/frontends/llvm/types.h"
#include "tenon/ir/signature.h"

namespace tenon::ll {

struct ValueAttributes {
  Extension extension = Extension::None;
  Passing passing = Passing::Value;
  uint32_t alignment = 0;       ///< Of what a pointer points to; 0 if unknown.
  uint32_t stackAlignment = 0;  ///< Of the value itself, where it travels on the stack.
  uint64_t copiedBytes = 0;
};

/// Reads the attributes of a parameter, an argument or a result.
ValueAttributes readValueAttributes(Scanner& in, TypeTable& types);

/// Reads a calling convention if there is one.
ConventionName readConvention(Scanner& in);

/// A set of call::Flags in the low byte, and of these above it.
using FunctionAttributes = uint32_t;
namespace attribute {
enum : FunctionAttributes {
  kFramePointer = 1 << 8,
  kNoRedZone = 1 << 9,
  kNoTailCalls = 1 << 10,
  kNaked = 1 << 11,
  kProtectBuffers = 1 << 12,
  kProtectStrongly = 1 << 13,
  kProtectAlways = 1 << 14,
  kFramePointerUnlessLeaf = 1 << 15,
  kNoInlining = 1 << 16,
};
}

class AttributeGroups {
 public:
  /// Reads `#0 = { ... }`.
  void readDefinition(Scanner& in);
  /// Adds the function attribute or the `#0` here to `attributes`. False if there is neither.
  bool readAttribute(Scanner& in, FunctionAttributes& attributes) const;

 private:
  std::unordered_map<uint64_t, FunctionAttributes> groups_;
};

}  // namespace tenon::ll
