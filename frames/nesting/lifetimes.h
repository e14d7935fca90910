// Escape analysis: which function values may outlive the call that made them, and so which
// variables may be used after their function has returned.
#pragma once

#include <algorithm>

#include "tenon/frames/nesting/lower_nesting.h"
#include "tenon/frames/nesting/nest.h"

namespace tenon::nesting {

/// Why a frame may be gone while it is still needed.
struct Escape {
  enum class How : uint8_t { Returned, Stored, Captured, Passed, Computed, InTailCall, TailCalled };
  How how = How::Returned;
  ScopeId function;  ///< The one that is a value, or is tail-called. None if nothing escapes.
  ScopeId place;     ///< Where that happens.

  explicit operator bool() const { return static_cast<bool>(function); }
};

struct Lifetimes {
  /// A function value may use the variable, at a time that its owner does not choose.
  IdVector<VariableId, Flag> isDeferred;
  IdVector<VariableId, Escape> outlives;
  /// Some value of the function is among `escapingValues`.
  IdVector<ScopeId, Flag> mayOutliveMaker;
  /// For each function, in rising order, the Closure instructions whose values may outlive it.
  IdVector<ScopeId, std::vector<Value>> escapingValues;

  bool escapes(ScopeId scope, Value closure) const {
    return std::ranges::binary_search(escapingValues[scope], closure);
  }
};

Lifetimes findLifetimes(const Nest& nest, const Surroundings& surroundings);

/// A phrase that follows the name of `escape.function`.
std::string explain(const Nest& nest, const Escape& escape);

}  // namespace tenon::nesting
