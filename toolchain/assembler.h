// Finishes a module that has inline assembly, with the target's own assembler.
#pragma once

#include <string>

#include "tenon/toolchain/build.h"

namespace tenon {

/// Replaces the assembly text in `result` by an object. An error or a warning about the user's own
/// text points at the statement that it came from.
void assembleModule(CompileResult& result, const Module& module, const BuildOptions& options);

}  // namespace tenon
