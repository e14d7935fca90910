#include "tenon/targets/emit/directives.h"

#include <elf.h>

#include <array>
#include <bit>
#include <utility>

namespace tenon {
namespace {

std::string_view typeNameOf(const Section& section) {
  switch (section.type) {
    case SHT_NOBITS: return "nobits";
    case SHT_NOTE: return "note";
    case SHT_INIT_ARRAY: return "init_array";
    case SHT_FINI_ARRAY: return "fini_array";
    case SHT_PREINIT_ARRAY: return "preinit_array";
    default: return "progbits";
  }
}

std::string flagLettersOf(const Section& section) {
  constexpr std::array<std::pair<uint32_t, char>, 9> kLetters{{{kLargeSection, 'l'},
                                                               {SHF_ALLOC, 'a'},
                                                               {SHF_GNU_RETAIN, 'R'},
                                                               {SHF_EXCLUDE, 'e'},
                                                               {SHF_WRITE, 'w'},
                                                               {SHF_EXECINSTR, 'x'},
                                                               {SHF_MERGE, 'M'},
                                                               {SHF_STRINGS, 'S'},
                                                               {SHF_TLS, 'T'}}};
  std::string letters;
  for (const auto& [flag, letter] : kLetters) {
    if ((section.flags & flag) != 0) letters += letter;
  }
  if (!section.group.empty()) letters += 'G';
  return letters;
}

std::string sectionName(const std::string& name) {
  return isPlainName(name) ? name : quotedString(name);
}

void printLine(std::string_view directive, SymbolId symbol, AssemblyText& out) {
  printAbout(directive, symbol, out);
  out.write("\n");
}

void printVisibility(const Symbol& symbol, SymbolId id, AssemblyText& out) {
  if (symbol.visibility == Visibility::Hidden) printLine(".hidden", id, out);
  if (symbol.visibility == Visibility::Protected) printLine(".protected", id, out);
}

}  // namespace

std::string quotedString(std::string_view bytes) {
  std::string text = "\"";
  for (const char byte : bytes) {
    if (byte == '"' || byte == '\\') {
      text += {'\\', byte};
    } else if (byte == '\n') {
      text += "\\n";
    } else if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      fmt::format_to(std::back_inserter(text), "\\{:03o}", static_cast<uint8_t>(byte));
    }
  }
  return text + '"';
}

void printSection(const Section& section, AssemblyText& out) {
  out.format("\t.section\t{},\"{}\",%{}", sectionName(section.name), flagLettersOf(section),
             typeNameOf(section));
  if (section.entrySize != 0) out.format(",{}", section.entrySize);
  if (!section.group.empty()) out.format(",{},comdat", sectionName(section.group));
  out.write("\n");
}

void printAlignment(uint64_t bytes, AssemblyText& out) {
  if (bytes > 1) out.format("\t.p2align\t{}\n", std::countr_zero(bytes));
}

void printAbout(std::string_view directive, SymbolId symbol, AssemblyText& out) {
  out.format("\t{}\t", directive);
  out.ownName(symbol);
}

void printLabel(Symbolic label, AssemblyText& out) {
  label.is(Symbolic::Kind::Symbol) ? out.ownName(label.symbol()) : out.name(label);
  out.write(":\n");
}

void printExport(const Module& module, SymbolId id, AssemblyText& out) {
  const Symbol& symbol = module.symbols[id];
  if (symbol.isModuleLocal()) return;
  printLine(isWeak(symbol) ? ".weak" : ".globl", id, out);
  printVisibility(symbol, id, out);
}

void printImport(const Module& module, SymbolId id, AssemblyText& out) {
  const Symbol& symbol = module.symbols[id];
  if (symbol.isDefined || symbol.isModuleLocal()) return;
  if (isWeak(symbol)) printLine(".weak", id, out);
  printVisibility(symbol, id, out);
}

}  // namespace tenon
