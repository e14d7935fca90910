// Tells debuggers where captured variables have gone: in their owner, and in each function inside
// it that uses them, by way of the same links that the code follows.
#pragma once

#include "tenon/frames/nesting/support.h"

namespace tenon::nesting {

/// The source's variable whose home each one is, if any; as the bodies were read.
using VariableHomes = IdVector<VariableId, SourceVariable>;
VariableHomes findVariableHomes(const Nest& nest);

/// What a function has at hand once it is entered.
struct Reach {
  Nest& nest;
  const Plan& plan;
  Support& support;
  ScopeId function;
  std::span<const Value> inputs;
  Value frameRecord;
  Value heapRecord;
};

/// `builder` points to where it has that.
void describeCaptures(const Reach& reach, const VariableHomes& homes, Builder& builder);

}  // namespace tenon::nesting
