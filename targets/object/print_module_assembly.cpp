// Prints what surrounds a module's functions in an assembly file: data, aliases and initialisers.
#include <elf.h>

#include <algorithm>

#include "tenon/ir/support/word_list.h"
#include "tenon/targets/emit/directives.h"
#include "tenon/targets/emit/inline_assembly.h"
#include "tenon/targets/object/module_writer.h"

namespace tenon {
namespace {

constexpr size_t kBytesPerLine = 64;

std::string_view directiveForBytes(unsigned bytes) {
  switch (bytes) {
    case 1: return ".byte";
    case 2: return ".short";
    case 4: return ".long";
    case 8: return ".quad";
    default: throw InternalError(fmt::format("an address has {} bytes", bytes));
  }
}

class ModulePrinter {
 public:
  ModulePrinter(const Module& module, const Target& target)
      : module_(module), target_(target), sections_(module), out_(module, 0, text_) {}

  std::string run(std::span<const std::string> functions, std::span<const DebugSection> debug) {
    out_.write(target_.format.assemblyPreamble);
    if (!text_.empty() && !text_.ends_with('\n')) out_.write("\n");
    if (module_.keepsLocations) printFiles();
    printStandIns();
    if (module_.hasAssembly) printTopLevel();
    for (const std::string& function : functions) out_.write(function);
    IdVector<SymbolId, Flag> isAliased(module_.symbols.size());
    for (const SymbolAlias& alias : module_.aliases) isAliased[alias.target] = true;
    for (const Data& data : module_.data) printData(data, isAliased[data.symbol] != 0);
    for (const SymbolAlias& alias : module_.aliases) printAlias(alias);
    for (const Initializer& each : module_.constructors)
      list(each, constructorSection(each, module_));
    for (const Initializer& each : module_.destructors)
      list(each, destructorSection(each, module_));
    if (!debug.empty()) printDebugSections(debug);
    out_.write("\n");
    defineImpliedSymbols();
    printProtections();
    for (const Section& marker : markerSections(module_)) printSection(marker, out_);
    return std::move(text_);
  }

 private:
  void printFiles() {
    for (const FileId file : module_.files.ids()) {
      out_.format("\t.file {} {}\n", file.index + 1, quotedString(module_.listedPathOf(file)));
    }
  }

  void printStandIns() {
    for (const SymbolId id : module_.symbols.ids()) {
      const Symbol& symbol = module_.symbols[id];
      if (!needsStandIn(symbol)) continue;
      out_.write("\t.weakref\t");
      out_.name(id);
      out_.write(", ");
      out_.ownName(id);
      out_.write("\n");
      // Or else one that is only declared would become weak.
      if (!symbol.isDefined) printExport(module_, id, out_);
    }
  }

  void printTopLevel() {
    out_.write(module_.assemblerDirectives);
    for (const auto& [text, origin] : module_.topLevelAssembly) {
      printAssemblyStart(origin, target_, out_);
      out_.format("{}\n", text);
    }
    if (module_.topLevelAssembly.empty()) return;
    printAssemblyEnd(target_, out_);
    out_.write(target_.format.modeDirectives);
  }

  void defineImpliedSymbols() {
    for (std::string_view rest = target_.format.impliedSymbols; !rest.empty();) {
      const std::string_view name = takeUntil(rest, ' ');
      if (text_.find(name) == text_.npos) out_.format("\t.set\t{}, 0\n", name);
    }
  }

  void printProtections() {
    const std::vector<uint32_t> note = protectionNote(module_.demands, target_.format);
    if (note.empty()) return;
    printSection(propertySection(), out_);
    printAlignment(target_.registers.wordBytes, out_);
    for (const uint32_t word : note) out_.format("\t.long\t{:#x}\n", word);
  }

  void switchTo(Section section) {
    if (section != current_) printSection(section, out_);
    current_ = std::move(section);
  }

  void printData(const Data& data, bool isAliased) {
    const Symbol& symbol = module_.symbols[data.symbol];
    out_.write("\n");
    if (isCommon(symbol)) {
      printExport(module_, data.symbol, out_);
      printAbout(".comm", data.symbol, out_);
      out_.format(", {}, {}\n", std::max<uint64_t>(data.size, 1), symbol.alignment);
      return;
    }
    switchTo(sections_.of(data));
    printExport(module_, data.symbol, out_);
    // The assembler gives an alias the type and the size of its target.
    if (symbol.linkage != Linkage::Private || isAliased) {
      printAbout(".type", data.symbol, out_);
      out_.write(", %object\n");
      printAbout(".size", data.symbol, out_);
      out_.format(", {}\n", data.size);
    }
    printAlignment(symbol.alignment, out_);
    printLabel(data.symbol, out_);
    const std::string_view bytes(reinterpret_cast<const char*>(data.bytes.data()),
                                 data.bytes.size());
    uint64_t reached = 0;
    for (const DataAddress& address : data.addresses) {
      printBytes(bytes, reached, address.offset);
      printAddress(address);
      reached = address.offset + address.bytes;
    }
    printBytes(bytes, reached, data.size);
  }

  /// Whatever lies past the end of `stored` is zero.
  void printBytes(std::string_view stored, uint64_t begin, uint64_t end) {
    stored = stored.substr(0, end);
    std::string_view bytes = stored.substr(std::min<uint64_t>(begin, stored.size()));
    bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
    uint64_t zeros = end - begin - bytes.size();
    for (; !bytes.empty(); bytes.remove_prefix(std::min(kBytesPerLine, bytes.size()))) {
      const bool isTerminated = bytes.size() <= kBytesPerLine && zeros == 1;
      out_.format("\t{}\t{}\n", isTerminated ? ".asciz" : ".ascii",
                  quotedString(bytes.substr(0, kBytesPerLine)));
      if (isTerminated) zeros = 0;
    }
    if (zeros != 0) out_.format("\t.zero\t{}\n", zeros);
  }

  void printAddress(const DataAddress& address) {
    printImport(module_, address.symbol, out_);
    out_.format("\t{}\t", directiveForBytes(address.bytes));
    out_.name(address.symbol, address.addend);
    if (address.minus) {
      out_.write("-");
      out_.name(address.minus);
    }
    out_.write("\n");
  }

  void printAlias(const SymbolAlias& alias) {
    out_.write("\n");
    printExport(module_, alias.symbol, out_);
    if (module_.symbols[alias.symbol].isIndirect) {
      printAbout(".type", alias.symbol, out_);
      out_.write(", %gnu_indirect_function\n");
    }
    printAbout(".set", alias.symbol, out_);
    out_.write(", ");
    out_.name(alias.target, alias.offset);
    out_.write("\n");
  }

  void list(const Initializer& initializer, Section section) {
    const auto bytes = static_cast<uint8_t>(target_.registers.wordBytes);
    out_.write("\n");
    switchTo(std::move(section));
    printAlignment(bytes, out_);
    printAddress({0, bytes, initializer.function});
  }

  /// The assembler makes the line table, from the `.loc` directives.
  void printDebugSections(std::span<const DebugSection> debug) {
    for (size_t i = 0; i < kDebugSectionNames.size(); ++i) {
      if (i < debug.size() && debug[i].bytes.size() == 0) continue;
      out_.write("\n");
      switchTo({kDebugSectionNames[i], SHT_PROGBITS});
      out_.format(".Ldebug{}:\n", i);
      if (i >= debug.size()) continue;
      const std::string_view bytes = debug[i].bytes.view();
      uint64_t reached = 0;
      for (const DebugFixup& fixup : debug[i].fixups) {
        printBytes(bytes, reached, fixup.offset);
        printFixup(fixup);
        reached = fixup.offset + fixup.bytes;
      }
      printBytes(bytes, reached, bytes.size());
    }
  }

  void printFixup(const DebugFixup& fixup) {
    using enum DebugFixup::Kind;
    const auto nameOf = [&](CodePoint point) {
      return nameOfPlace(fixup.index, (point + 1) / 2) + (point % 2 != 0 ? "-1" : "");
    };
    out_.format("\t{}\t", directiveForBytes(fixup.bytes));
    if (fixup.kind == Section) out_.format(".Ldebug{}+{}", fixup.index, fixup.to);
    if (fixup.kind == Code || fixup.kind == Distance) out_.write(nameOf(fixup.to));
    if (fixup.kind == Distance) out_.format("-{}", nameOf(fixup.from));
    if (fixup.kind == Symbol || fixup.kind == ThreadOffset) out_.name(SymbolId(fixup.index));
    if (fixup.kind == ThreadOffset) out_.write(target_.format.threadOffsetOperator);
    out_.write("\n");
  }

  const Module& module_;
  const Target& target_;
  DataSections sections_;
  Section current_{};
  std::string text_;
  AssemblyText out_;
};

}  // namespace

std::string printModuleAssembly(const Module& module, const Target& target,
                                std::span<const std::string> functions,
                                std::span<const DebugSection> debug) {
  return ModulePrinter(module, target).run(functions, debug);
}

}  // namespace tenon
