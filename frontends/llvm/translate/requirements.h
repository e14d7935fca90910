// Checks what a file as a whole asks for: its triple and its module flags.
#pragma once

#include "tenon/frontends/llvm/translate/cursor.h"
#include "tenon/ir/system.h"

namespace tenon::ll {

// An error's position is the start of `triple`, or of `name`.
void checkTriple(const Cursor& in, std::string_view triple, const System& system);
/// Refuses a flag that is not known to be harmless.
void checkModuleFlag(const Cursor& in, std::string_view name, std::string_view value,
                     const System& system);

}  // namespace tenon::ll
