// Inline assembly after allocation: what surrounds its text, how long it may be, and how it prints.
//
// An `asm goto` jumps to a stub that notes which way it took. To all else it is then straight code
// with one more result, on which a switch follows:
//
//       ...; jc .L1          the text
//       mov exit, 0
//       jmp .L2
//   .L1: mov exit, 1
//   .L2:
#pragma once

#include <string>

#include "tenon/targets/target.h"

namespace tenon {

class AssemblyText;

/// Settles the place of each operand, and adds the statement to `out` as one row.
void expandAssembly(AssemblyId id, const Frame& frame, bool isInsideFrame, const Target& target,
                    CodeList& out);

/// At least the bytes that it takes, unless it uses macros. Should a branch then fall short, the
/// assembler says so.
uint32_t sizeBoundOf(const MachineAssembly& assembly);

/// Its text, with the operands filled in.
void printAssemblyText(AssemblyId id, const MachineFunction& function, AssemblyText& out);

/// Comments that enclose the user's text, by which findAssemblyOrigin() knows it.
void printAssemblyStart(Location origin, const Target& target, AssemblyText& out);
void printAssemblyEnd(const Target& target, AssemblyText& out);
/// Of the statement that holds this line of a module's assembly; nowhere if none does.
Location findAssemblyOrigin(std::string_view text, uint32_t line);

}  // namespace tenon
