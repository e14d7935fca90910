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
};

/// The greatest value of each number that can be swept. The least is 0.
struct ConventionLimits {
  unsigned preservedGeneral;  ///< The N of split:N.
  unsigned preservedFloats;
  unsigned argumentRegisters;
};
ConventionLimits conventionLimitsOf(const Target& target);

/// Throws an Error that says why, if `options.target` cannot compile under these options.
ConventionChoice chooseConvention(const CompileOptions& options);

inline constexpr std::string_view kPerFunction = "per-function";
/// Whether a function may be compiled with knowledge of its callees.
bool looksAcrossCalls(const CompileOptions& options);
/// Whether it may then also get a convention of its own.
bool freesFunctions(const CompileOptions& options);

/// A bridge takes over its function's name, and the function's code gets this added to it.
inline constexpr std::string_view kBodySuffix = ".body";

}  // namespace tenon
