// Turns what the options say about conventions into values.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tenon/pipeline/pipeline.h"

namespace tenon {

struct ConventionChoice {
  Convention convention;
  /// For the functions of these names.
  std::map<std::string, Convention, std::less<>> overrides;
  /// Where a file gives each of those, as "file:line:column".
  std::map<std::string, std::string> origins;
  /// The variant of the target that has as many registers as the options say; or null.
  std::shared_ptr<const Target> machine;

  /// How many of the machine's general registers the convention preserves.
  unsigned calleeSaved() const {
    return (convention.preserved.general() - (machine ? machine->registers.absent : RegisterSet()))
        .size();
  }
};

/// The greatest value of each number that can be swept. The least is 0.
struct ConventionLimits {
  unsigned preservedGeneral;  ///< The N of split:N.
  unsigned preservedFloats;
  unsigned argumentRegisters;
};
/// On the machine of that many `registers`, or with 0 on the real one.
ConventionLimits conventionLimitsOf(const Target& target, unsigned registers = 0);

/// Throws an Error that says why, if `options.target` cannot compile under these options.
ConventionChoice chooseConvention(const CompileOptions& options);

/// Whether they are the same, but for their names.
bool areAlike(Convention first, const Convention& second);

/// Whether the code is for a system that does not exist, and so needs pipeline/boundary/ to run.
bool isImagined(const CompileOptions& options);

inline constexpr std::string_view kPerFunction = "per-function";
/// Whether a function may be compiled with knowledge of its callees.
bool looksAcrossCalls(const CompileOptions& options);
/// Whether it may then also get a convention of its own.
bool freesFunctions(const CompileOptions& options);

/// A bridge takes over its function's name, and the function's code gets this added to it.
inline constexpr std::string_view kBodySuffix = ".body";

}  // namespace tenon
