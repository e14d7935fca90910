// Reads a relocatable ELF object of this machine's class. It is trusted: Tenon or the assembler has
// just written it.
#pragma once

#include <link.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "tenon/ir/support/error.h"

namespace tenon {

class ObjectView {
 public:
  using SectionHeader = ElfW(Shdr);
  using SymbolEntry = ElfW(Sym);
  struct Relocation {
    size_t section;
    size_t offset;
    uint32_t type;
    size_t symbol;
    bool hasAddend;  ///< If not, it is in the field.
    intptr_t addend;
  };

  explicit ObjectView(std::string& bytes) : bytes_(bytes.data()) {
    const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(bytes_);
    if (header.e_shnum == 0) throw Error("cannot load a module with so many sections");
    sections = {reinterpret_cast<SectionHeader*>(bytes_ + header.e_shoff), header.e_shnum};
    sectionNames_ = bytes_ + sections[header.e_shstrndx].sh_offset;
    const auto table = std::ranges::find(sections, SHT_SYMTAB, &SectionHeader::sh_type);
    if (table == sections.end()) return;
    symbols = contentsOf<SymbolEntry>(*table);
    symbolNames_ = bytes_ + sections[table->sh_link].sh_offset;
  }

  template <class T>
  std::span<T> contentsOf(const SectionHeader& section) const {
    return {reinterpret_cast<T*>(bytes_ + section.sh_offset), section.sh_size / sizeof(T)};
  }
  std::string_view nameOf(const SectionHeader& section) const {
    return sectionNames_ + section.sh_name;
  }
  std::string_view nameOf(const SymbolEntry& symbol) const {
    return typeOf(symbol) == STT_SECTION ? nameOf(sections[symbol.st_shndx])
                                         : symbolNames_ + symbol.st_name;
  }
  static unsigned typeOf(const SymbolEntry& symbol) { return ELF64_ST_TYPE(symbol.st_info); }
  static unsigned bindingOf(const SymbolEntry& symbol) { return ELF64_ST_BIND(symbol.st_info); }
  static bool isLoaded(const SectionHeader& section) { return (section.sh_flags & SHF_ALLOC) != 0; }

  /// Those of the sections that are loaded. On every target, type 0 does nothing.
  template <class Visit>
  void forEachRelocation(Visit visit) const {
    constexpr unsigned kTypeBits = sizeof(uintptr_t) == 8 ? 32 : 8;
    for (const SectionHeader& table : sections) {
      const bool hasAddends = table.sh_type == SHT_RELA;
      if ((!hasAddends && table.sh_type != SHT_REL) || !isLoaded(sections[table.sh_info])) continue;
      const std::span words = contentsOf<uintptr_t>(table);
      for (size_t i = 0; i < words.size(); i += hasAddends ? 3 : 2) {
        const auto type = static_cast<uint32_t>(words[i + 1] % (uintptr_t{1} << kTypeBits));
        if (type == 0) continue;
        visit(Relocation{table.sh_info, words[i], type, words[i + 1] >> kTypeBits, hasAddends,
                         hasAddends ? static_cast<intptr_t>(words[i + 2]) : 0});
      }
    }
  }

  std::span<SectionHeader> sections;
  std::span<SymbolEntry> symbols;

 private:
  char* bytes_;
  const char* sectionNames_;
  const char* symbolNames_ = nullptr;
};

}  // namespace tenon
