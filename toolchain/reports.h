// What a back end owes a C programmer besides code: warnings, and the sizes of frames.
#pragma once

#include <span>

#include "tenon/toolchain/build.h"

namespace tenon {

/// Gives each to `options.warn`, as the -W flags allow. Throws the first that they make an error.
void reportWarnings(std::span<const Warning> warnings, const Module& module,
                    std::span<const Input> texts, const BuildOptions& options);

/// Writes the .su file of -fstack-usage, in GCC's format.
void writeStackUsage(std::span<const StackUse> uses, const Module& module,
                     std::span<const Input> texts, const BuildOptions& options);

}  // namespace tenon
