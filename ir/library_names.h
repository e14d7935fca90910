// The functions of libc, libm and libgcc that generated code may call.
#pragma once

#include <string_view>

namespace tenon {

/// Whether Tenon itself may make up a call by this name, which no body mentions.
bool mayBeLibraryName(std::string_view name);

}  // namespace tenon
