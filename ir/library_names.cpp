#include "tenon/ir/library_names.h"

#include <algorithm>
#include <array>

#include "tenon/ir/module.h"
#include "tenon/ir/support/word_list.h"

namespace tenon {

bool mayBeLibraryName(std::string_view name) {
  static constexpr WordList kReserved =
      "__add* __aeabi_* __atomic_* __clear_cache __div* __eq* __extend* __fix* __float* __ge* "
      "__gnu_* __gt* __le* __lt* __mod* __mul* __powi* __stack_chk_* __sub* __sync_* "
      "__tls_get_addr __trunc* __udiv* __umod* __unord* _longjmp _setjmp "
      "_Unwind_Resume __cxa_end_cleanup";
  static constexpr auto kStems = std::to_array<std::string_view>(
      {"abort",  "acos",  "asin",      "atan",  "atan2",  "ceil",       "copysign",   "cos",
       "cosh",   "exp",   "exp10",     "exp2",  "fabs",   "fegetround", "fesetround", "floor",
       "fma",    "fmax",  "fmin",      "fmod",  "frexp",  "ldexp",      "llrint",     "llround",
       "log",    "log10", "log2",      "lrint", "lround", "memalign",   "memcpy",     "memmove",
       "memset", "modf",  "nearbyint", "pow",   "rint",   "round",      "roundeven",  "sin",
       "sinh",   "sqrt",  "tan",       "tanh",  "trunc"});
  if (name.find('.') != name.npos) return false;
  if (name.starts_with('_')) return kReserved.contains(name);
  return std::ranges::any_of(
      std::to_array<std::string_view>({"", "f", "l", "f128"}), [&](std::string_view suffix) {
        return name.ends_with(suffix) &&
               std::ranges::binary_search(kStems, name.substr(0, name.size() - suffix.size()));
      });
}

void releaseLibraryNames(Module& module) {
  for (const SymbolId id : module.symbols.ids()) {
    const Symbol& symbol = module.symbols[id];
    const bool servesItsFile = symbol.kind == SymbolKind::Function && module.linkedFiles <= 1;
    if (symbol.isModuleLocal() && !servesItsFile && mayBeLibraryName(symbol.name)) {
      module.releaseName(id);
    }
  }
}

}  // namespace tenon
