// The run-time support of a counted program, which Tenon compiles from its own IR.
//
// Each thread, on first reaching counted code, appends a block of zeros to a file and maps it. So
// the counters need no lock, and are in the file however the program ends.
#pragma once

#include <string>
#include <string_view>

#include "tenon/targets/emit/probes.h"

namespace tenon {

/// The file is the executable's path with this added. It must exist when the program starts.
inline constexpr std::string_view kCounterFileSuffix = ".counts";

/// The counters with which every block starts.
enum RuntimeCounter : uint8_t { kDeepestStack, kOverflows, kUnderflows, kRuntimeCounters };

/// The size of a block that holds this many counters.
size_t blockBytesFor(size_t counters);

/// Adds to `module` what its probes refer to.
ProbeSymbols declareCountingRuntime(Module& module, bool modelsWindows);

/// An object file that defines those symbols.
std::string compileCountingRuntime(const Target& target, size_t blockBytes, unsigned windows);

}  // namespace tenon
