// The table of steps that takes one function through the optimiser.
#pragma once

#include <span>

#include "tenon/ir/optimize/optimize.h"
#include "tenon/pipeline/optimizer/inlining.h"

namespace tenon {

/// One function on its way through the steps.
struct StepContext {
  Function function;
  const ModuleFacts& facts;
  /// What the function may know of a symbol: null unless it has waited for that one.
  CalleeLookup lookUp;
  bool keepsCalls = false;
  bool isExact = false;  ///< A call of its own name comes back to it.
  /// Whether a step has left something for simplify() to do.
  bool isUntidy = true;
};

struct Step {
  /// A function that must not be optimised gets only the steps that are `Required`.
  enum class When : uint8_t { Required, Optimizing, InLoops };
  std::string_view name;
  When when;
  void (*run)(StepContext& context);
};

/// Callers copy the function as these leave it.
std::span<const Step> stepsBeforeCallers();
/// Only a function that is still in use gets these.
std::span<const Step> stepsBeforeBackEnd();

}  // namespace tenon
