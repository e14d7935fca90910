// Checks what a file as a whole asks for: its triple and its module flags.
#pragma once

#include <span>

#include "tenon/frontends/llvm/translate/cursor.h"
#include "tenon/ir/module.h"
#include "tenon/ir/system.h"

namespace tenon::ll {

// An error's position is the start of `triple`, or of a flag's name.
void checkTriple(const Cursor& in, std::string_view triple, const System& system);

struct ModuleFlag {
  std::string_view name;
  std::string value;
};
/// Adds to the module's Demands. Refuses a flag that is neither obeyed nor known to be harmless.
void obeyModuleFlags(const Cursor& in, std::span<const ModuleFlag> flags, Module& module);

}  // namespace tenon::ll
