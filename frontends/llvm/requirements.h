// Checks what a file as a whole asks for: its triple, its module flags, and requests to the linker.
#pragma once

#include "tenon/frontends/llvm/metadata.h"
#include "tenon/frontends/llvm/scanner.h"
#include "tenon/ir/system.h"

namespace tenon::ll {

/// `triple` is a view of the file's text.
void checkTriple(const Scanner& in, std::string_view triple, const System& system);

/// Refuses each module flag that is not known to be harmless, and named metadata that is no hint.
void checkNamedMetadata(const Scanner& in, const Metadata& metadata, const System& system);

}  // namespace tenon::ll
