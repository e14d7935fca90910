// Reads LLVM IR, as text or as bitcode, straight into Tenon's IR.
#pragma once

#include <string>
#include <string_view>

#include "tenon/ir/module.h"
#include "tenon/ir/support/source_text.h"

namespace tenon {

inline bool isBitcode(std::string_view bytes) { return bytes.starts_with("BC\xC0\xDE"); }

/// The file's target triple; empty if it names none.
std::string llvmTripleOf(const SourceText& source);
/// An error that points at that triple, as far as the file's form allows.
Error errorAboutTriple(const SourceText& source, const std::string& cause);

/// Adds the file's symbols and data to `module`, linking them with what is there already. Function
/// bodies are only indexed: each is parsed when it is asked for.
void readLlvm(const SourceText& source, Module& module);

}  // namespace tenon
