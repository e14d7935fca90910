// The run-time support of a counted program, which Tenon compiles from its own IR.
//
// Each thread, on first reaching counted code, appends a block of zeros to a file and maps it. So
// the counters need no lock, and are in the file however the program ends. A child process
// inherits its parent's blocks, so each of libc's ways to make one is followed by taking a new
// block.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tenon/targets/emit/probes.h"
#include "tenon/toolchain/linker.h"

namespace tenon {

/// The counters with which every block starts.
enum RuntimeCounter : uint8_t { kDeepestStack, kOverflows, kUnderflows, kRuntimeCounters };

/// The size of a block that holds this many counters.
size_t blockBytesFor(size_t counters);

/// Adds to `module` what its probes refer to.
ProbeSymbols declareCountingRuntime(Module& module, bool modelsWindows);

/// Adds what defines those symbols to a program's `items`. `file` is the absolute path of the
/// counters, which must exist when the program starts.
void addCountingRuntime(std::vector<LinkItem>& items, const Target& target, size_t blockBytes,
                        unsigned windows, std::string_view file);

/// The items of a constant in IR text that holds `text` as a C string.
std::string cStringItems(std::string_view text);

}  // namespace tenon
