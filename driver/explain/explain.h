// Compiles a module as any command would, and watches one function go through the passes.
#pragma once

#include "tenon/driver/build.h"
#include "tenon/driver/explain/explanation.h"

namespace tenon {

/// Throws an Error that suggests other names if the inputs define no such function.
Explanation explain(std::span<const Input> inputs, BuildOptions options, const std::string& name);

}  // namespace tenon
