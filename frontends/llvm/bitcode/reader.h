// Reads the bitcode of LLVM 14 and later.
#pragma once

#include "tenon/ir/module.h"
#include "tenon/ir/support/source_text.h"

namespace tenon::ll::bc {

/// Empty if it names none.
std::string tripleOfBitcode(const SourceText& source);
void readBitcode(const SourceText& source, Module& module);

}  // namespace tenon::ll::bc
