// The directives of GNU as that functions and data share. Every target accepts these spellings.
#pragma once

#include <string>
#include <string_view>

#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/object/sections.h"

namespace tenon {

/// In double quotes, with octal escapes.
std::string quotedString(std::string_view bytes);

void printSection(const Section& section, AssemblyText& out);
void printAlignment(uint64_t bytes, AssemblyText& out);
/// "\tdirective\tname", without a line end.
void printAbout(std::string_view directive, SymbolId symbol, AssemblyText& out);
void printLabel(Symbolic label, AssemblyText& out);
/// The binding and visibility of a symbol that the file defines.
void printExport(const Module& module, SymbolId id, AssemblyText& out);
/// Likewise for one that it refers to. Prints nothing for a symbol that the file defines.
void printImport(const Module& module, SymbolId id, AssemblyText& out);

/// The label before an operation, for debug information.
inline std::string nameOfPlace(uint32_t function, uint32_t operation) {
  return fmt::format(".Lplace{}_{}", function, operation);
}

}  // namespace tenon
