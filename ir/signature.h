// What a function takes and returns, in the detail that calling conventions need.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tenon/ir/support/id.h"
#include "tenon/ir/type.h"

namespace tenon {

/// A C struct or union as conventions see it: its scalars, flattened.
struct Aggregate {
  struct Field {
    uint32_t offset;
    Type type;
  };
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  std::vector<Field> fields;
  /// No part of it is a union or a pointer, and `fields` lists all its scalars.
  bool isPlainlyNumeric = true;
};
using AggregateId = Id<Aggregate>;

enum class Extension : uint8_t { None, Zero, Sign };

enum class Passing : uint8_t {
  Value,
  /// The value is an address, and the callee gets the address of a copy of `bytes` bytes that was
  /// made in the argument area. LLVM's `byval`.
  Copy,
  /// The value is the address of an `aggregate`, which travels as the platform's C would pass it.
  /// As a result: the callee returns an address, and the caller gets the address of a copy.
  Struct,
  /// The value is where the callee puts its result. LLVM's `sret`.
  ResultAddress,
};

/// One parameter or result.
struct Parameter {
  Type type;
  Extension extension = Extension::None;
  Passing passing = Passing::Value;
  /// An array or struct value is one Parameter for each scalar. If conventions may keep them
  /// together as a group, the first holds their number and the others 0. A lone scalar holds 1.
  uint16_t members = 1;
  /// Of a Copy or a group; 0 for the type's own. A float that is aligned to 16 carries a vector.
  uint16_t alignment = 0;
  /// Of a Copy. Of a result: the distance to the next, should they travel in memory; 0 in all of
  /// them lays them out as a struct.
  uint32_t bytes = 0;
  AggregateId aggregate;

  /// Whether the value is the address of what travels.
  bool isInMemory() const { return passing == Passing::Copy || passing == Passing::Struct; }
  bool operator==(const Parameter&) const = default;
};

/// A convention that the source asks for by name.
enum class ConventionName : uint8_t {
  Platform,
  /// The platform's, but with floating-point values in general registers: ARM's base standard.
  SoftFloat,
  Win64,
  PreserveMost,
  PreserveAll,
  PreserveNone,
  /// The platform's, but it changes no register except those of its results. For definitions.
  NoCallerSaved,
  /// Of a call whose callee is a function value, which Opcode::Closure makes, and not an address.
  Closure,
};

/// A view. The signature of a variadic call lists every argument that the call passes.
struct Signature {
  static constexpr uint32_t kNotVariadic = UINT32_MAX;
  std::span<const Parameter> parameters;
  std::span<const Parameter> results;
  /// How many parameters come before the "...".
  uint32_t fixedCount = kNotVariadic;
  ConventionName convention = ConventionName::Platform;

  bool isVariadic() const { return fixedCount != kNotVariadic; }
};
using SignatureId = Id<Signature>;

}  // namespace tenon
