// Emulated thread-local storage, for code that no dynamic linker knows of.
#pragma once

#include "tenon/ir/function.h"

namespace tenon {

/// Takes the address of a variable's descriptor, and gives that of the calling thread's copy.
inline constexpr std::string_view kFindThreadLocal = "tenon.find_thread_local";

/// Turns each ThreadAddress into a call of kFindThreadLocal. The loader must then let each
/// thread-local symbol stand for its descriptor.
void emulateThreadLocals(Function& function);

}  // namespace tenon
