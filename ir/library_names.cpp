#include "tenon/ir/library_names.h"

#include <algorithm>
#include <array>

namespace tenon {

bool mayBeLibraryName(std::string_view name) {
  static constexpr auto kStems = std::to_array<std::string_view>(
      {"acos",      "asin",   "atan",  "atan2",     "ceil",  "copysign",   "cos",
       "cosh",      "exp",    "exp10", "exp2",      "fabs",  "fegetround", "floor",
       "fma",       "fmax",   "fmin",  "fmod",      "frexp", "ldexp",      "llrint",
       "llround",   "log",    "log10", "log2",      "lrint", "lround",     "memcpy",
       "memmove",   "memset", "modf",  "nearbyint", "pow",   "rint",       "round",
       "roundeven", "sin",    "sinh",  "sqrt",      "tan",   "tanh",       "trunc"});
  if (name.starts_with("__") || name == "_setjmp" || name == "_longjmp") return true;
  return std::ranges::any_of(
      std::to_array<std::string_view>({"", "f", "l", "f128"}), [&](std::string_view suffix) {
        return name.ends_with(suffix) &&
               std::ranges::binary_search(kStems, name.substr(0, name.size() - suffix.size()));
      });
}

}  // namespace tenon
