// Reads LLVM IR text.
#pragma once

#include "tenon/ir/module.h"
#include "tenon/ir/support/source_text.h"

namespace tenon::ll {

/// A view into the text; empty if it names none.
std::string_view tripleOfText(const SourceText& source);
void readText(const SourceText& source, Module& module);

}  // namespace tenon::ll
