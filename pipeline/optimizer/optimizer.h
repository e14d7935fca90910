// Tenon's own optimiser. It takes a module's functions callees first, so that each is simple by
// the time that its callers weigh it for inlining, and then drops what nothing uses any more.
//
// It runs before any convention is chosen, so all conventions get the same code to compile.
#pragma once

#include "tenon/pipeline/pipeline.h"

namespace tenon {

/// Gives how long each step took, if the options ask.
std::vector<PassTime> optimize(Module& module, const CompileOptions& options);

}  // namespace tenon
