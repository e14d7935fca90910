// Reads LLVM IR text straight into Tenon's IR.
#pragma once

#include <string_view>

#include "tenon/ir/module.h"
#include "tenon/ir/support/source_text.h"

namespace tenon {

/// The file's `target triple`, as a view into its text; empty if it names none.
std::string_view llvmTripleOf(const SourceText& source);

/// Adds the file's symbols and data to `module`, linking them with what is there already. Function
/// bodies are only indexed: each is parsed when it is asked for.
void readLlvm(const SourceText& source, Module& module);

}  // namespace tenon
