// Writes DWARF 4's entries, location lists and ranges, for the object writer and the printer alike.
//
// A module is one compile unit, since an assembler makes only one line table. The linker may move
// or drop each function, so every list starts with the address of its own.
#pragma once

#include <array>

#include "tenon/targets/debug/function_description.h"

namespace tenon {

enum class DebugSectionId : uint8_t { Abbreviations, Info, Locations, Ranges, Lines };
inline constexpr std::array kDebugSectionNames{".debug_abbrev", ".debug_info", ".debug_loc",
                                               ".debug_ranges", ".debug_line"};

/// A field of zeros that only the assembler or the linker can fill.
struct DebugFixup {
  enum class Kind : uint8_t {
    Section,       ///< Offset `to` in section `index`.
    Code,          ///< The address of the CodePoint `to` of function `index`.
    Distance,      ///< From `from` to there.
    Symbol,        ///< The address of symbol `index`.
    ThreadOffset,  ///< Its offset in its module's thread-local storage.
  };
  uint64_t offset;
  Kind kind;
  uint8_t bytes;
  uint32_t index;
  uint32_t to = 0;
  uint32_t from = 0;
};

struct DebugSection {
  void putFixup(DebugFixup::Kind kind, unsigned size, uint32_t index, uint32_t to = 0,
                uint32_t from = 0) {
    fixups.push_back({bytes.size(), kind, static_cast<uint8_t>(size), index, to, from});
    bytes.putSized(0, size);
  }

  ByteBuffer bytes;
  std::vector<DebugFixup> fixups;  ///< By offset.
};

/// By DebugSectionId, without the line table. `functions` are by their index in the module. Empty
/// if nothing is described.
std::vector<DebugSection> writeDebugSections(const Module& module, const Target& target,
                                             std::span<const FunctionDescription> functions);

}  // namespace tenon
