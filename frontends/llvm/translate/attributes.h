// The attributes of parameters, results, functions and calls.
//
// Each is obeyed, listed as harmless because it cannot change what a program means, or refused by
// name. One that is in no list is refused too.
#pragma once

#include <algorithm>
#include <cstdint>
#include <forward_list>
#include <string>

#include "tenon/ir/signature.h"
#include "tenon/ir/system.h"

namespace tenon::ll {

struct ValueAttributes {
  Extension extension = Extension::None;
  Passing passing = Passing::Value;
  Type element = kVoid;         ///< What an operand of assembly points to, if that is a scalar.
  uint32_t alignment = 0;       ///< Of what a pointer points to; 0 if unknown.
  uint32_t stackAlignment = 0;  ///< Of the value itself, where it travels on the stack.
  uint64_t copiedBytes = 0;

  bool changePassing() const { return extension != Extension::None || passing != Passing::Value; }
};

namespace attribute {
/// A set of call::Flags fills the low byte.
enum : uint32_t {
  kFramePointer = 1 << 8,
  kFramePointerUnlessLeaf = 1 << 9,
  kNoRedZone = 1 << 10,
  kNoTailCalls = 1 << 11,
  kNoInlining = 1 << 12,
  kNoJumpTables = 1 << 13,
  kProtectBuffers = 1 << 14,
  kProtectStrongly = 1 << 15,
  kProtectAlways = 1 << 16,
  kNoBuiltins = 1 << 17,
  kBuiltin = 1 << 18,  ///< Of a call: overrides the callee's kNoBuiltins.
  kStrictFloat = 1 << 19,
  // See System::wideVectorFeature.
  kWideVectors = 1 << 20,
  kWideProcessor = 1 << 21,
  kListsFeatures = 1 << 22,
};
}  // namespace attribute

/// Why an attribute cannot be obeyed.
struct Refusal {
  /// What cannot be compiled. A function that is only declared, or only called, often can.
  enum class Scope : uint8_t { Definitions, Calls, DefinitionsAndCalls, Everything };
  Scope scope;
  std::string cause;

  bool concernsDefinitions() const { return scope != Scope::Calls; }
  bool concernsCalls() const { return scope != Scope::Definitions; }
};

struct FunctionAttributes {
  uint32_t flags = 0;
  /// The smallest array of characters that plain `ssp` protects; 0 for the default.
  uint32_t protectedBufferBytes = 0;
  const Refusal* refusal = nullptr;  ///< The one with the widest scope.

  bool has(uint32_t flag) const { return (flags & flag) != 0; }
  bool passesWideVectors() const {
    return has(attribute::kWideVectors) ||
           (has(attribute::kWideProcessor) && !has(attribute::kListsFeatures));
  }
  void add(const FunctionAttributes& other) {
    flags |= other.flags;
    protectedBufferBytes = std::max(protectedBufferBytes, other.protectedBufferBytes);
    if (other.refusal && (!refusal || other.refusal->scope > refusal->scope))
      refusal = other.refusal;
  }
};

/// Says what each attribute of a function or a call means, and keeps what the answers point to.
class AttributeRules {
 public:
  explicit AttributeRules(const System* system) : system_(system) {}
  FunctionAttributes meaningOf(std::string_view name, std::string_view value);

 protected:
  const System* system_;

 private:
  FunctionAttributes ofFeatures(std::string_view features);
  FunctionAttributes ofProcessor(std::string_view name);
  FunctionAttributes refuse(Refusal::Scope scope, std::string cause);

  std::forward_list<Refusal> refusals_;
  /// Nearly every group of a file has the same, and RISC-V's lists hundreds.
  std::pair<std::string, FunctionAttributes> latestFeatures_;
};

}  // namespace tenon::ll
