// Decides where each captured variable lives, and how each function finds those that it needs.
#pragma once

#include <functional>
#include <optional>

#include "tenon/frames/nesting/lifetimes.h"

namespace tenon::nesting {

enum class Home : uint8_t {
  Uncaptured,
  Constant,   ///< Nowhere: each use is the one constant that it is given.
  ByValue,    ///< Its owner's own business. Nested functions get a copy.
  ByAddress,  ///< A local of its owner. Nested functions get its address.
  Frame,      ///< In its owner's record in the frame.
  Heap,       ///< In its owner's record on the heap.
  Static,
};

/// The size of a record or a closure. Its last `references` words are references.
struct Extent {
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  uint32_t references = 0;
};

/// The variables of one call of a function that have one Home, Frame or Heap.
struct Record {
  Extent extent;
  std::vector<VariableId> variables;
  /// Where it holds the address of the next such record outwards, if anything follows that link.
  std::optional<int32_t> link;
  /// The ancestors whose such records the function needs, for itself or to pass on.
  Ancestors needed;
};

/// A hidden argument: a variable that is ByValue or ByAddress, or else the address of a record.
struct Input {
  Home home;
  VariableId variable;
  unsigned depth = 0;  ///< Of the record's owner.
  Type type;
  int32_t offset = 0;  ///< In a closure, whose first word is the address of its code.
};

struct ScopePlan {
  std::vector<Input> inputs;
  Record frameRecord;
  Record heapRecord;
  Extent closure;

  Record& record(Home home) { return home == Home::Heap ? heapRecord : frameRecord; }
  const Record& record(Home home) const { return home == Home::Heap ? heapRecord : frameRecord; }
};

struct Plan {
  NestingStrategy strategy;
  IdVector<VariableId, Home> homes;
  IdVector<VariableId, int32_t> offsets;  ///< In its record.
  IdVector<ScopeId, ScopePlan> scopes;

  /// If so, inputs travel in the display and not as arguments.
  bool usesDisplay() const { return strategy == NestingStrategy::Display; }
  /// Gives the input of `function` at which the way to the record at `depth` starts. Calls `visit`
  /// for each link from there, with the depth that it leads to and its offset.
  size_t followLinks(const Nest& nest, ScopeId function, Home home, unsigned depth,
                     const std::function<void(unsigned, int32_t)>& visit) const;
};

/// Throws if the strategy cannot express the program.
Plan makePlan(const Nest& nest, const Lifetimes& lifetimes, const NestingOptions& options);

/// The depth of the innermost of `ancestors`, which is not empty.
unsigned innermostOf(const Ancestors& ancestors);

/// The type of the address of a record or closure with this home.
Type addressTypeOf(Module& module, Home home);

}  // namespace tenon::nesting
