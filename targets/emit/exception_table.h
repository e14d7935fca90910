// The table by which a personality finds a call's landing pad, in the format that GCC's, LLVM's and
// Rust's runtimes all read:
//
//   header      how types and sites are encoded, and where the types end
//   sites       for each run of calls: where it lies, its landing pad, and its first action
//   actions     chains of selectors, each to be tried in turn
//   types       backwards, so that a selector counts from their end
//   filters     lists of selectors
#pragma once

#include <functional>

#include "tenon/targets/emit/assembly_text.h"
#include "tenon/targets/target.h"

namespace tenon {

/// DWARF's encodings of pointers. A type or a personality is reached through a *cell*, which holds
/// its address, so that the table itself needs no loader.
inline constexpr uint8_t kDistanceEncoding = 0x1B;
inline constexpr uint8_t kDistanceToCellEncoding = 0x9B;

/// Fills `code.exceptions`, and binds a label on each side of each call. The code is final.
void listCallSites(CodeList& code, const Target& target);

/// All that comes before the types.
std::string encodeExceptionTable(const ExceptionTable& table,
                                 const std::function<uint32_t(LabelId)>& offsetOf);

/// The whole table, for a function that starts at `entry`.
void printExceptionTable(const ExceptionTable& table, LabelId entry, AssemblyText& out);
void printCellName(SymbolId symbol, AssemblyText& out);
/// Defines the cell, unless the file has done so.
void printCell(const Module& module, SymbolId symbol, AssemblyText& out);

}  // namespace tenon
