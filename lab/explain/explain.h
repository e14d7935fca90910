// Compiles a module as any command would, and watches one function go through the passes.
#pragma once

#include "tenon/lab/counts/counts.h"
#include "tenon/lab/explain/explanation.h"
#include "tenon/toolchain/build.h"

namespace tenon {

/// Runs a program with counters.
using RunCounted = std::function<CountedRun(const CountedProgram&)>;

/// With `run`, frequencies are counts, which the compiler never sees.
/// Throws an Error that suggests other names if the inputs define no such function.
Explanation explain(std::span<const Input> inputs, BuildOptions options, const std::string& name,
                    const RunCounted& run = {});

}  // namespace tenon
