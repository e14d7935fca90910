// A relocatable ELF file, of either class, as it is built up.
//
// Sections and symbols may be added in any order. write() sorts local symbols first, and makes the
// tables of names, symbols, relocations and groups.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tenon/ir/support/byte_buffer.h"
#include "tenon/targets/object/sections.h"
#include "tenon/targets/target.h"

namespace tenon {

using SectionId = Id<struct ElfSection>;
using ElfSymbolId = Id<struct ElfSymbol>;

/// A byte of a section. The default is nowhere.
struct Place {
  SectionId section;
  uint64_t offset = 0;

  Place operator+(int64_t distance) const { return {section, offset + distance}; }
};

struct ElfSymbol {
  /// Undefined if nowhere. For a common symbol, the offset is its alignment.
  Place place;
  uint64_t size = 0;
  uint8_t binding = 0;     ///< An STB_ value; the default is local.
  uint8_t type = 0;        ///< An STT_ value.
  uint8_t visibility = 0;  ///< An STV_ value.
  bool isCommon = false;
  uint32_t name = 0;  ///< addSymbol() sets it.
};

struct ElfRelocation {
  uint64_t offset;
  int64_t addend;
  ElfSymbolId symbol;
  uint32_t type;
};

struct ElfSection : Section {
  uint64_t size() const { return bytes.size() + unstoredBytes; }

  ByteBuffer bytes;
  uint64_t unstoredBytes = 0;  ///< The size of an SHT_NOBITS section.
  uint64_t alignment = 1;
  std::vector<ElfRelocation> relocations;
  ElfSymbolId symbol;  ///< That of the section itself, once something refers to it.
  SectionId link;      ///< For SHF_LINK_ORDER: the section that this one describes.
};

class ElfFile {
 public:
  ElfFile(const Target& target, const Module& module);

  /// Whose contents are being added, and so where errors point.
  SymbolId subject;
  Error error(const std::string& cause) const {
    return subject ? module_.errorAbout(subject, cause) : Error(cause);
  }

  const Target& target() const { return target_; }
  unsigned wordBytes() const { return target_.registers.wordBytes; }

  /// The section of this name and group, which is added first if there is none.
  SectionId section(const Section& wanted);
  /// The reference stays valid as sections are added.
  ElfSection& operator[](SectionId id) { return sections_[id.index]; }
  Place endOf(SectionId id) { return {id, (*this)[id].size()}; }
  /// Adds `size` zero bytes, aligned, and says where they begin.
  Place allocate(SectionId id, uint64_t size, uint64_t alignment);
  /// Likewise, with `contents` as the first of them.
  Place allocate(SectionId id, uint64_t size, uint64_t alignment,
                 std::span<const uint8_t> contents);

  /// Throws before the file would grow past its limit. allocate() calls it.
  void countStored(uint64_t bytes);

  ElfSymbolId addSymbol(std::string_view name, ElfSymbol symbol);
  ElfSymbolId sectionSymbol(SectionId id);
  /// Without this, a group gets a local symbol that bears its name.
  void setGroupSignature(const std::string& group, ElfSymbolId signature);

  /// For an instruction, in which the encoder has left the addend if the format wants it there.
  void relocateCode(Place at, uint32_t type, ElfSymbolId symbol, int64_t addend) {
    (*this)[at.section].relocations.push_back({at.offset, addend, symbol, type});
  }
  /// For a field of `bytes` bytes that holds nothing else.
  void relocateField(Place at, unsigned bytes, uint32_t type, ElfSymbolId symbol, int64_t addend);
  /// Appends a field of 4 or 8 bytes with the address of `to`.
  void putAddress(SectionId id, Place to, unsigned bytes);
  /// Appends 4 bytes with the distance from themselves to `to`, plus `addend`.
  void putDistance(SectionId id, Place to, int64_t addend = 0);

  std::string write();

 private:
  template <class Class>
  class Writer;

  void putField(SectionId id, unsigned bytes, uint32_t type, Place to);

  const Target& target_;
  const Module& module_;
  uint64_t storedBytes_ = 0;
  std::deque<ElfSection> sections_;
  std::unordered_map<std::string, SectionId> sectionsByKey_;
  std::unordered_map<std::string, ElfSymbolId> groupSignatures_;
  IdVector<ElfSymbolId, ElfSymbol> symbols_;
  ByteBuffer names_;  ///< Of symbols and of sections.
};

}  // namespace tenon
