// The section headers come in this order: null, names, symbols, groups (which must precede their
// members), each section followed by its relocations, and the extended indices of the symbols.
#include "tenon/targets/object/elf_file.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "tenon/ir/limits.h"

namespace tenon {
namespace {

struct Elf32 {
  using Header = Elf32_Ehdr;
  using SectionHeader = Elf32_Shdr;
  using SymbolEntry = Elf32_Sym;
  using Word = uint32_t;
  static constexpr uint8_t kClass = ELFCLASS32;
  static Word relocationInfo(Word symbol, Word type) { return ELF32_R_INFO(symbol, type); }
};

struct Elf64 {
  using Header = Elf64_Ehdr;
  using SectionHeader = Elf64_Shdr;
  using SymbolEntry = Elf64_Sym;
  using Word = uint64_t;
  static constexpr uint8_t kClass = ELFCLASS64;
  static Word relocationInfo(Word symbol, Word type) { return ELF64_R_INFO(symbol, type); }
};

constexpr uint32_t kNamesIndex = 1;
constexpr uint32_t kSymbolsIndex = 2;
constexpr uint32_t kFirstGroupIndex = 3;
/// Linkers copy sections out of the file, so more alignment than this in it would be waste.
constexpr uint64_t kMostFileAlignment = 16;
constexpr uint64_t kLargestSection64 = 1ULL << 47;

}  // namespace

template <class Class>
class ElfFile::Writer {
  using Word = typename Class::Word;
  using SectionHeader = typename Class::SectionHeader;
  using SymbolEntry = typename Class::SymbolEntry;

 public:
  explicit Writer(ElfFile& file) : file_(file), format_(file.target_.format) {}

  std::string run() {
    collectGroups();
    numberSections();
    numberSymbols();
    out_.reserve(estimateSize());
    out_.padTo(sizeof(typename Class::Header));
    for (size_t i = 0; i < file_.sections_.size(); ++i) writeSection(SectionId(i));
    writeGroups();
    writeSymbols();
    writeNames();
    return finish();
  }

 private:
  struct Group {
    std::string_view name;
    std::vector<SectionId> members;
    ElfSymbolId signature;
  };

  void collectGroups() {
    std::unordered_map<std::string_view, size_t> byName;
    for (size_t i = 0; i < file_.sections_.size(); ++i) {
      const std::string& name = file_.sections_[i].group;
      if (name.empty()) continue;
      const auto [entry, isNew] = byName.emplace(name, groups_.size());
      if (isNew) groups_.push_back({name, {}, signatureOf(name, SectionId(i))});
      groups_[entry->second].members.emplace_back(i);
    }
  }

  ElfSymbolId signatureOf(const std::string& group, SectionId member) {
    const auto found = file_.groupSignatures_.find(group);
    return found != file_.groupSignatures_.end() ? found->second
                                                 : file_.addSymbol(group, {{member}});
  }

  void numberSections() {
    uint32_t next = kFirstGroupIndex + groups_.size();
    for (const ElfSection& section : file_.sections_) {
      sectionIndices_.add(next);
      next += section.relocations.empty() ? 1 : 2;
    }
    hasExtendedIndices_ = next >= SHN_LORESERVE;
    headers_.resize(next + (hasExtendedIndices_ ? 1 : 0));
  }

  void numberSymbols() {
    symbolIndices_.resize(file_.symbols_.size());
    symbolOrder_.reserve(file_.symbols_.size());
    for (const bool wantsLocal : {true, false}) {
      firstGlobal_ = symbolOrder_.size() + 1;
      for (const ElfSymbolId id : file_.symbols_.ids()) {
        if ((file_.symbols_[id].binding == STB_LOCAL) != wantsLocal) continue;
        symbolOrder_.push_back(id);
        symbolIndices_[id] = symbolOrder_.size();
      }
    }
  }

  size_t estimateSize() const {
    constexpr size_t kNameAndPadding = 64;
    size_t size = file_.names_.size() + (file_.symbols_.size() + 1) * sizeof(SymbolEntry) +
                  headers_.size() * (sizeof(SectionHeader) + kNameAndPadding);
    for (const ElfSection& section : file_.sections_) {
      // Its relocations' section repeats its name, which for C++ is long.
      size += section.bytes.size() + section.relocations.size() * relocationBytes() +
              2 * section.name.size();
    }
    return size;
  }

  Word relocationBytes() const { return sizeof(Word) * (format_.hasExplicitAddends ? 3 : 2); }

  /// What is put in the file from now until end() is the contents of this section.
  SectionHeader& begin(uint32_t index, std::string_view name, uint32_t type, uint64_t alignment) {
    out_.padTo(alignUp(out_.size(), std::min(alignment, kMostFileAlignment)));
    SectionHeader& header = headers_[index];
    header.sh_name = file_.names_.size();
    file_.names_.putString(name);
    header.sh_type = type;
    header.sh_offset = out_.size();
    header.sh_addralign = alignment;
    return header;
  }
  void end(SectionHeader& header) { header.sh_size = out_.size() - header.sh_offset; }

  void writeSection(SectionId id) {
    const ElfSection& section = file_[id];
    const uint32_t index = sectionIndices_[id];
    const Word groupFlag = section.group.empty() ? 0 : SHF_GROUP;
    SectionHeader& header = begin(index, section.name, section.type, section.alignment);
    header.sh_flags = section.flags | groupFlag;
    header.sh_entsize = section.entrySize;
    header.sh_size = section.size();
    if (section.link) header.sh_link = sectionIndices_[section.link];
    out_.append(section.bytes.view());
    if (!section.relocations.empty()) writeRelocations(section, index, groupFlag);
  }

  void writeRelocations(const ElfSection& section, uint32_t index, Word groupFlag) {
    const bool hasAddends = format_.hasExplicitAddends;
    SectionHeader& header = begin(index + 1, (hasAddends ? ".rela" : ".rel") + section.name,
                                  hasAddends ? SHT_RELA : SHT_REL, sizeof(Word));
    header.sh_flags = SHF_INFO_LINK | groupFlag;
    header.sh_entsize = relocationBytes();
    header.sh_link = kSymbolsIndex;
    header.sh_info = index;
    for (const ElfRelocation& relocation : section.relocations) {
      const std::array<Word, 3> entry{
          static_cast<Word>(relocation.offset),
          Class::relocationInfo(symbolIndices_[relocation.symbol], relocation.type),
          static_cast<Word>(relocation.addend)};
      out_.append({reinterpret_cast<const char*>(entry.data()), size_t(header.sh_entsize)});
    }
    end(header);
  }

  void writeGroups() {
    uint32_t index = kFirstGroupIndex;
    for (const Group& group : groups_) {
      SectionHeader& header = begin(index++, ".group", SHT_GROUP, sizeof(uint32_t));
      header.sh_entsize = sizeof(uint32_t);
      header.sh_link = kSymbolsIndex;
      header.sh_info = symbolIndices_[group.signature];
      out_.put<uint32_t>(GRP_COMDAT);
      for (const SectionId member : group.members) {
        out_.put<uint32_t>(sectionIndices_[member]);
        if (!file_[member].relocations.empty()) out_.put<uint32_t>(sectionIndices_[member] + 1);
      }
      end(header);
    }
  }

  uint32_t sectionIndexOf(const ElfSymbol& symbol) const {
    return symbol.place.section ? sectionIndices_[symbol.place.section] : SHN_UNDEF;
  }

  void writeSymbols() {
    SectionHeader& header = begin(kSymbolsIndex, ".symtab", SHT_SYMTAB, sizeof(Word));
    header.sh_entsize = sizeof(SymbolEntry);
    header.sh_link = kNamesIndex;
    header.sh_info = firstGlobal_;
    out_.put(SymbolEntry{});
    for (const ElfSymbolId id : symbolOrder_) {
      const ElfSymbol& symbol = file_.symbols_[id];
      const uint32_t index = sectionIndexOf(symbol);
      SymbolEntry entry{};
      entry.st_name = symbol.name;
      entry.st_value = symbol.place.offset;
      entry.st_size = symbol.size;
      entry.st_info = ELF64_ST_INFO(symbol.binding, symbol.type);
      entry.st_other = symbol.visibility;
      entry.st_shndx = symbol.isCommon ? SHN_COMMON : index < SHN_LORESERVE ? index : SHN_XINDEX;
      out_.put(entry);
    }
    end(header);
    if (hasExtendedIndices_) writeExtendedIndices();
  }

  void writeExtendedIndices() {
    SectionHeader& header =
        begin(headers_.size() - 1, ".symtab_shndx", SHT_SYMTAB_SHNDX, sizeof(uint32_t));
    header.sh_entsize = sizeof(uint32_t);
    header.sh_link = kSymbolsIndex;
    out_.put<uint32_t>(0);
    for (const ElfSymbolId id : symbolOrder_) {
      const uint32_t index = sectionIndexOf(file_.symbols_[id]);
      out_.put<uint32_t>(index < SHN_LORESERVE ? 0 : index);
    }
    end(header);
  }

  void writeNames() {
    SectionHeader& header = begin(kNamesIndex, ".strtab", SHT_STRTAB, 1);
    out_.append(file_.names_.view());
    end(header);
  }

  /// SHF_GNU_RETAIN and STT_GNU_IFUNC mean something only in a file that says it is for GNU.
  uint8_t osAbi() const {
    const auto isRetained = [](const ElfSection& each) {
      return (each.flags & SHF_GNU_RETAIN) != 0;
    };
    const auto isIndirect = [](const ElfSymbol& each) { return each.type == STT_GNU_IFUNC; };
    return std::ranges::any_of(file_.sections_, isRetained) ||
                   std::ranges::any_of(file_.symbols_, isIndirect)
               ? ELFOSABI_GNU
               : ELFOSABI_NONE;
  }

  std::string finish() {
    out_.padTo(alignUp(out_.size(), sizeof(Word)));
    typename Class::Header header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, Class::kClass,
                                              ELFDATA2LSB, EV_CURRENT, osAbi()},
                                  .e_type = ET_REL,
                                  .e_machine = format_.machine,
                                  .e_version = EV_CURRENT,
                                  .e_shoff = static_cast<Word>(out_.size()),
                                  .e_flags = format_.flags,
                                  .e_ehsize = sizeof header,
                                  .e_shentsize = sizeof(SectionHeader),
                                  .e_shstrndx = kNamesIndex};
    if (hasExtendedIndices_) {
      headers_[0].sh_size = headers_.size();
    } else {
      header.e_shnum = headers_.size();
    }
    for (const SectionHeader& section : headers_) out_.put(section);
    if (!fitsUnsigned(out_.size(), 8 * sizeof(Word))) throw Error("the object file is too large");
    std::string bytes = out_.release();
    std::memcpy(bytes.data(), &header, sizeof header);
    return bytes;
  }

  ElfFile& file_;
  const ObjectFormat& format_;
  ByteBuffer out_;
  std::vector<SectionHeader> headers_;
  std::vector<Group> groups_;
  IdVector<SectionId, uint32_t> sectionIndices_;
  IdVector<ElfSymbolId, uint32_t> symbolIndices_;
  std::vector<ElfSymbolId> symbolOrder_;
  uint32_t firstGlobal_ = 0;
  bool hasExtendedIndices_ = false;
};

ElfFile::ElfFile(const Target& target, const Module& module) : target_(target), module_(module) {
  names_.putByte(0);
}

SectionId ElfFile::section(const Section& wanted) {
  const std::string key = wanted.group.empty() ? wanted.name : wanted.name + '\0' + wanted.group;
  const auto [entry, isNew] = sectionsByKey_.try_emplace(key, sections_.size());
  if (isNew) sections_.push_back({wanted});
  ElfSection& found = (*this)[entry->second];
  if (found.type != wanted.type || found.entrySize != wanted.entrySize) {
    throw error(
        fmt::format("section '{}' cannot hold both kinds of contents given to it", wanted.name));
  }
  found.flags |= wanted.flags;
  return entry->second;
}

void ElfFile::countStored(uint64_t bytes) {
  storedBytes_ += bytes;
  if (storedBytes_ > kMostStoredBytes) throw error("an object file may store at most 2 GiB");
}

Place ElfFile::allocate(SectionId id, uint64_t size, uint64_t alignment) {
  ElfSection& section = (*this)[id];
  const uint64_t start = alignUp(section.size(), alignment);
  const uint64_t limit = wordBytes() == 4 ? UINT32_MAX : kLargestSection64;
  if (size > limit || start > limit - size) {
    throw error(
        fmt::format("section '{}' is too large for {}", section.name, target_.platform.name));
  }
  section.alignment = std::max(section.alignment, alignment);
  if (section.type == SHT_NOBITS) {
    section.unstoredBytes = start + size;
  } else {
    countStored(start + size - section.size());
    section.bytes.padTo(start + size);
  }
  return {id, start};
}

Place ElfFile::allocate(SectionId id, uint64_t size, uint64_t alignment,
                        std::span<const uint8_t> contents) {
  const Place start = allocate(id, 0, alignment);
  ElfSection& section = (*this)[id];
  if (section.type != SHT_NOBITS) {
    countStored(contents.size());
    section.bytes.append(contents);
  }
  allocate(id, start.offset + size - section.size(), 1);
  return start;
}

ElfSymbolId ElfFile::addSymbol(std::string_view name, ElfSymbol symbol) {
  if (!name.empty()) {
    symbol.name = names_.size();
    names_.putString(name);
  }
  return symbols_.add(symbol);
}

ElfSymbolId ElfFile::sectionSymbol(SectionId id) {
  ElfSymbolId& symbol = (*this)[id].symbol;
  if (!symbol) symbol = addSymbol({}, {.place = {id}, .type = STT_SECTION});
  return symbol;
}

void ElfFile::setGroupSignature(const std::string& group, ElfSymbolId signature) {
  groupSignatures_[group] = signature;
}

void ElfFile::relocateField(Place at, unsigned bytes, uint32_t type, ElfSymbolId symbol,
                            int64_t addend) {
  if (!target_.format.hasExplicitAddends) (*this)[at.section].bytes.patch(at.offset, addend, bytes);
  relocateCode(at, type, symbol, addend);
}

void ElfFile::putField(SectionId id, unsigned bytes, uint32_t type, Place to) {
  const Place field = endOf(id);
  (*this)[id].bytes.putSized(0, bytes);
  relocateField(field, bytes, type, sectionSymbol(to.section), to.offset);
}

void ElfFile::putAddress(SectionId id, Place to, unsigned bytes) {
  putField(id, bytes, bytes == 8 ? target_.format.absolute64 : target_.format.absolute32, to);
}

void ElfFile::putDistance(SectionId id, Place to, int64_t addend) {
  putField(id, 4, target_.format.relative32, to + addend);
}

std::string ElfFile::write() {
  return wordBytes() == 8 ? Writer<Elf64>(*this).run() : Writer<Elf32>(*this).run();
}

}  // namespace tenon
