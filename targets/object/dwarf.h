// What debuggers and unwinders read from an object file.
#pragma once

#include <span>

#include "tenon/targets/emit/assembler.h"
#include "tenon/targets/object/elf_file.h"

namespace tenon {

struct PlacedFunction {
  const FunctionCode* code;
  Place place;
  /// For one with an exception table: where .eh_frame finds the table and the personality's cell.
  Place exceptionTable;
  Place personality;
};

/// Adds .eh_frame or .debug_frame, which say how to find the caller's frame from any instruction.
void writeCallFrames(ElfFile& file, std::span<const PlacedFunction> functions);

void writeLineTable(ElfFile& file, SectionId section, const Module& module,
                    std::span<const PlacedFunction> functions);

}  // namespace tenon
