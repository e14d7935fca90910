// Puts a module's compiled functions and its data together, as an ELF object or as assembly text.
#pragma once

#include <span>
#include <string>

#include "tenon/targets/debug/debug_sections.h"
#include "tenon/targets/emit/assembler.h"

namespace tenon {

/// The bytes of a relocatable ELF file. `functions` are laid out in the order given.
std::string writeObject(const Module& module, const Target& target,
                        std::span<const FunctionCode> functions,
                        std::span<const DebugSection> debug = {});

/// A whole file for GNU as. `functions` are the results of printAssembly().
std::string printModuleAssembly(const Module& module, const Target& target,
                                std::span<const std::string> functions,
                                std::span<const DebugSection> debug = {});

}  // namespace tenon
