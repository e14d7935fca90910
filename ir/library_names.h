// The functions of libc, libm and libgcc that generated code may call.
#pragma once

#include <string_view>

namespace tenon {

class Module;

/// Whether Tenon itself may make up a call by this name, which no body mentions.
bool mayBeLibraryName(std::string_view name);

/// Renames the module-local symbols that would capture such calls. Only a function of a module's
/// one file keeps its name, and so serves that file's calls, as it would with any C compiler.
void releaseLibraryNames(Module& module);

}  // namespace tenon
