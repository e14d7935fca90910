// Builds a module's object file in two steps: give everything a place, then relocate.
//
// A symbol enters the table when it is defined or first referred to. Both happen in the order of
// the source, so the file does not depend on which thread declared a runtime helper first.
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tenon/targets/object/dwarf.h"
#include "tenon/targets/object/module_writer.h"

namespace tenon {
namespace {

/// A label is named after its block, which text and bitcode number differently.
std::string anchorNameOf(const Symbol& symbol) {
  return symbol.kind == SymbolKind::Label ? ".LB" : linkerNameOf(symbol);
}

constexpr unsigned kTableEntryBytes = 4;

/// What a relocation names: a symbol, and how far past it the thing meant lies.
struct Anchor {
  ElfSymbolId symbol;
  int64_t offset = 0;
};

struct SymbolState {
  Place place;
  uint64_t size = 0;
  uint8_t type = STT_NOTYPE;
  Anchor anchor;
  Place cell;  ///< Where exception tables find its address.
};

uint8_t bindingOf(const Symbol& symbol, bool isDefined) {
  if (symbol.isModuleLocal() && isDefined) return STB_LOCAL;
  return isWeak(symbol) ? STB_WEAK : STB_GLOBAL;
}

uint8_t visibilityOf(const Symbol& symbol) {
  if (symbol.isModuleLocal() || symbol.visibility == Visibility::Default) return STV_DEFAULT;
  return symbol.visibility == Visibility::Hidden ? STV_HIDDEN : STV_PROTECTED;
}

class ObjectWriter {
 public:
  ObjectWriter(const Module& module, const Target& target)
      : module_(module),
        format_(target.format),
        file_(target, module),
        states_(module.symbols.size()) {}

  std::string run(std::span<const FunctionCode> functions, std::span<const DebugSection> debug) {
    reserveText(functions);
    for (const FunctionCode& code : functions) placeFunction(code);
    const DataSections sections(module_);
    for (const Data& data : module_.data) placeData(data, sections);
    placeAliases();

    for (PlacedFunction& function : functions_) {
      relocateFunction(function);
      placeUnwinding(function);
    }
    for (const Data& data : module_.data) {
      for (const DataAddress& address : data.addresses) relocateData(data.symbol, address);
    }
    for (const Initializer& each : module_.constructors)
      list(each, constructorSection(each, module_));
    for (const Initializer& each : module_.destructors)
      list(each, destructorSection(each, module_));

    writeCallFrames(file_, functions_);
    if (!debug.empty()) placeDebugSections(debug);
    file_.target().finishObject(file_);
    if (const auto note = protectionNote(module_.demands, format_); !note.empty()) {
      const std::span bytes(reinterpret_cast<const uint8_t*>(note.data()),
                            sizeof note[0] * note.size());
      file_.allocate(file_.section(propertySection()), bytes.size(), file_.wordBytes(), bytes);
    }
    for (const Section& marker : markerSections(module_)) file_.section(marker);
    return file_.write();
  }

 private:
  // Placing.

  void reserveText(std::span<const FunctionCode> functions) {
    size_t bytes = 0;
    size_t relocations = 0;
    for (const FunctionCode& code : functions) {
      bytes += code.bytes.size() + format_.functionAlignment;
      relocations += code.relocations.size();
    }
    ElfSection& text = file_[file_.section(codeSection({}, false))];
    text.bytes.reserve(bytes);
    text.relocations.reserve(relocations);
    functions_.reserve(functions.size());
  }

  void placeFunction(const FunctionCode& code) {
    file_.subject = code.symbol;
    const SectionId section = file_.section(codeSection(module_.symbols[code.symbol], code.isCold));
    padCode(file_[section].bytes, code.alignment);
    const uint64_t codeEnd = file_[section].size();
    if (const uint64_t prefix = module_.symbols[code.symbol].prefix) {
      putBeforeEntry(section, code.alignment, prefix);
    } else if (const size_t number = functions_.size();
               number < module_.functions.size() && module_.functions[number].companion) {
      // A companion is always placed before the function that names it.
      const Place companion = states_[module_.functions[number].companion].place;
      const uint64_t entry = codeEnd + alignUp(sizeof(int32_t), code.alignment);
      putBeforeEntry(section, code.alignment, static_cast<int32_t>(companion.offset - entry));
    }
    const Place place = file_.allocate(section, code.bytes.size(), code.alignment, code.bytes);
    if (!format_.codeMappingSymbol.empty() && (codeEnd == 0 || codeEnd != place.offset)) {
      if (codeEnd != place.offset) file_.addSymbol("$d", {.place = {section, codeEnd}});
      file_.addSymbol(format_.codeMappingSymbol, {.place = place});
    }
    functions_.push_back({&code, place});
    define(code.symbol, place, code.bytes.size(), STT_FUNC);
    for (const auto& [offset, label] : code.labels) define(label, place + offset, 0, STT_NOTYPE);
  }

  /// Keeps the alignment.
  void putBeforeEntry(SectionId section, uint32_t alignment, auto word) {
    ByteBuffer& bytes = file_[section].bytes;
    bytes.padTo(bytes.size() + alignUp(sizeof word, alignment) - sizeof word);
    bytes.put(word);
  }

  void padCode(ByteBuffer& bytes, uint32_t alignment) {
    bytes.padTo(alignUp(bytes.size(), format_.instructionBytes));
    file_.countStored(alignUp(bytes.size(), alignment) - bytes.size());
    std::array<uint8_t, Encoding::kMaxBytes> padding;
    std::vector<CodeRelocation> none;
    while (const uint64_t missing = alignUp(bytes.size(), alignment) - bytes.size()) {
      Encoding out(padding.data(), padding.data(), none);
      file_.target().encodePadding(std::min<uint64_t>(missing, padding.size()), out);
      bytes.append(std::span<const uint8_t>(padding.data(), out.size()));
    }
  }

  void placeData(const Data& data, const DataSections& sections) {
    file_.subject = data.symbol;
    const Symbol& symbol = module_.symbols[data.symbol];
    if (isCommon(symbol)) {
      states_[data.symbol].anchor = {
          file_.addSymbol(symbol.name, {.place = {{}, symbol.alignment},
                                        .size = std::max<uint64_t>(data.size, 1),
                                        .binding = STB_GLOBAL,
                                        .type = STT_OBJECT,
                                        .visibility = visibilityOf(symbol),
                                        .isCommon = true})};
      return;
    }
    const Place place =
        file_.allocate(file_.section(sections.of(data)), data.size, symbol.alignment, data.bytes);
    define(data.symbol, place, data.size, symbol.isThreadLocal ? STT_TLS : STT_OBJECT);
  }

  /// An alias may name a later one, so each chain is followed to its end and defined backwards.
  void placeAliases() {
    if (module_.aliases.empty()) return;
    IdVector<SymbolId, const SymbolAlias*> unplaced(module_.symbols.size());
    for (const SymbolAlias& alias : module_.aliases) unplaced[alias.symbol] = &alias;
    std::vector<const SymbolAlias*> chain;
    for (const SymbolAlias& first : module_.aliases) {
      for (SymbolId next = first.symbol; unplaced[next]; next = chain.back()->target) {
        chain.push_back(std::exchange(unplaced[next], nullptr));
      }
      for (; !chain.empty(); chain.pop_back()) placeAlias(*chain.back());
    }
  }

  void placeAlias(const SymbolAlias& alias) {
    file_.subject = alias.symbol;
    const SymbolState& target = states_[alias.target];
    if (!target.place.section) {
      throw file_.error(fmt::format("alias '{}' names '{}', which has no definition in this module",
                                    nameOf(alias.symbol), nameOf(alias.target)));
    }
    const uint64_t skipped = std::min<uint64_t>(alias.offset, target.size);
    define(alias.symbol, target.place + alias.offset, target.size - skipped,
           module_.symbols[alias.symbol].isIndirect ? uint8_t{STT_GNU_IFUNC} : target.type);
  }

  void define(SymbolId id, Place place, uint64_t size, uint8_t type) {
    states_[id] = {place, size, type};
    const Symbol& symbol = module_.symbols[id];
    if (symbol.linkage == Linkage::Private) return;
    const ElfSymbolId entry = addToTable(id);
    states_[id].anchor = {entry};
    if (symbol.comdat == symbol.name) file_.setGroupSignature(symbol.comdat, entry);
  }

  ElfSymbolId addToTable(SymbolId id) {
    const Symbol& symbol = module_.symbols[id];
    const SymbolState& state = states_[id];
    return file_.addSymbol(symbol.name,
                           {.place = state.place,
                            .size = state.size,
                            .binding = bindingOf(symbol, static_cast<bool>(state.place.section)),
                            .type = symbol.isThreadLocal ? uint8_t{STT_TLS} : state.type,
                            .visibility = visibilityOf(symbol)});
  }

  // Relocating.

  const std::string& nameOf(SymbolId id) const { return module_.symbols[id].name; }

  Anchor anchorOf(SymbolId id) {
    SymbolState& state = states_[id];
    if (state.anchor.symbol) return state.anchor;
    if (!state.place.section) return state.anchor = {addToTable(id)};
    return state.anchor =
               anchorOfPrivate(anchorNameOf(module_.symbols[id]), state.place, state.type);
  }

  /// An offset from the section's symbol will do, unless the linker rearranges that section or the
  /// addend is in an instruction already.
  Anchor anchorOfPrivate(std::string_view name, Place place, uint8_t type = STT_NOTYPE) {
    if (format_.hasExplicitAddends && (file_[place.section].flags & (SHF_MERGE | SHF_TLS)) == 0) {
      return {file_.sectionSymbol(place.section), static_cast<int64_t>(place.offset)};
    }
    return {file_.addSymbol(name, {.place = place, .type = type})};
  }

  Anchor placeLiteral(const Literal& literal, const Symbol& function) {
    if (literal.symbol) {
      const Place field = file_.allocate(file_.section(linkedLiteralSection(function)),
                                         literal.bytes, literal.bytes);
      const Anchor anchor = anchorOf(literal.symbol);
      file_.relocateField(field, literal.bytes, literal.relocation, anchor.symbol, anchor.offset);
      return anchorOfPrivate(".LC", field);
    }
    const std::span contents(reinterpret_cast<const uint8_t*>(literal.words.data()), literal.bytes);
    const SectionId section = file_.section(literalSection(literal.bytes));
    return anchorOfPrivate(".LC", file_.allocate(section, literal.bytes, literal.bytes, contents));
  }

  Anchor placeTable(const PlacedFunction& function, const std::vector<uint32_t>& targets) {
    const SectionId section =
        file_.section(jumpTableSection(module_.symbols[function.code->symbol]));
    const Place table = file_.allocate(section, 0, kTableEntryBytes);
    for (size_t i = 0; i < targets.size(); ++i) {
      file_.putDistance(section, function.place + targets[i], i * kTableEntryBytes);
    }
    return anchorOfPrivate(".LT", table);
  }

  void placeStackMaps(const PlacedFunction& function) {
    const SectionId section =
        file_.section(stackMapSection(module_.symbols[function.code->symbol]));
    file_.allocate(section, 0, sizeof(int32_t));
    for (const auto& [returnAddress, words] : function.code->stackMaps) {
      file_.putDistance(section, function.place + returnAddress, 0);
      for (const int32_t word : words) file_[section].bytes.put(word);
    }
  }

  void relocateFunction(const PlacedFunction& function) {
    const FunctionCode& code = *function.code;
    file_.subject = code.symbol;
    if (!code.stackMaps.empty()) placeStackMaps(function);
    literals_.clear();
    tables_.clear();
    for (const Literal& literal : code.literals) {
      literals_.push_back(placeLiteral(literal, module_.symbols[code.symbol]));
    }
    for (const auto& targets : code.tables) {
      tables_.push_back(targets.empty() ? Anchor() : placeTable(function, targets));
    }
    for (const CodeRelocation& relocation : code.relocations) {
      const Symbolic target = relocation.target;
      const Place at = function.place + relocation.offset;
      if (!target) {  // The linker wants a symbol there, but needs no name for it.
        const ElfSymbolId mark = file_.addSymbol({}, {.place = at + relocation.addend});
        file_.relocateCode(at, relocation.type, mark, 0);
        continue;
      }
      const Anchor anchor = target.is(Symbolic::Kind::Symbol)    ? anchorOf(target.symbol())
                            : target.is(Symbolic::Kind::Literal) ? literals_[target.index()]
                                                                 : tables_[target.index()];
      file_.relocateCode(at, relocation.type, anchor.symbol, anchor.offset + relocation.addend);
    }
  }

  Place cellOf(SymbolId symbol) {
    Place& cell = states_[symbol].cell;
    if (!cell.section) cell = putAddress(symbol, cellSection());
    return cell;
  }

  void placeUnwinding(PlacedFunction& function) {
    const ExceptionTable& table = function.code->exceptions;
    SectionId section;
    if (!format_.hasEhFrame) {
      const Anchor personality = table.personality ? anchorOf(table.personality) : Anchor();
      section = file_.target().startUnwindEntry(file_, function, personality.symbol);
    } else if (table.personality) {
      section = file_.section(exceptionTableSection(module_.symbols[function.code->symbol]));
      function.exceptionTable = file_.endOf(section);
      function.personality = cellOf(table.personality);
    }
    if (!table.personality) return;
    ByteBuffer& bytes = file_[section].bytes;
    bytes.append(function.code->exceptionTableStart);
    for (const SymbolId type : table.types)
      type ? file_.putDistance(section, cellOf(type)) : bytes.put<uint32_t>(0);
    bytes.append(table.filters);
    if (!format_.hasEhFrame) file_.allocate(section, 0, file_.wordBytes());
  }

  /// Whether the distance between the two is known before linking.
  bool stayTogether(Place first, Place second) {
    return first.section && first.section == second.section &&
           (file_[first.section].flags & SHF_MERGE) == 0;
  }

  void relocateData(SymbolId owner, const DataAddress& address) {
    file_.subject = owner;
    const Place field = states_[owner].place + address.offset;
    if (!address.minus) {
      return relocateField(owner, address, format_.absolute32, format_.absolute64, 0);
    }
    const Place target = states_[address.symbol].place;
    const Place base = states_[address.minus].place;
    if (stayTogether(target, base) && !isWeak(module_.symbols[address.symbol])) {
      const int64_t distance = target.offset - base.offset + address.addend;
      if (!fitsSigned(distance, 8 * address.bytes) && !fitsUnsigned(distance, 8 * address.bytes)) {
        throw file_.error(fmt::format("a difference of addresses in '{}' does not fit in {} bytes",
                                      nameOf(owner), address.bytes));
      }
      return file_[field.section].bytes.patch(field.offset, distance, address.bytes);
    }
    if (!stayTogether(field, base)) {
      throw file_.error(
          fmt::format("'{}' holds the distance from '{}' to '{}', which ELF cannot express",
                      nameOf(owner), nameOf(address.minus), nameOf(address.symbol)));
    }
    if (address.bytes == 8 && format_.subtract64 != 0) {
      relocateField(owner, address, 0, format_.add64, 0);
      return relocateField(owner, {address.offset, address.bytes, address.minus}, 0,
                           format_.subtract64, 0);
    }
    relocateField(owner, address, format_.relative32, format_.relative64,
                  field.offset - base.offset);
  }

  void relocateField(SymbolId owner, const DataAddress& address, uint32_t type32, uint32_t type64,
                     int64_t adjustment) {
    const uint32_t type = address.bytes == 8 ? type64 : address.bytes == 4 ? type32 : 0;
    if (type == 0) {
      throw file_.error(fmt::format("'{}' holds an address in {} bytes, which {} cannot relocate",
                                    nameOf(owner), address.bytes, file_.target().platform.name));
    }
    const Anchor anchor = anchorOf(address.symbol);
    file_.relocateField(states_[owner].place + address.offset, address.bytes, type, anchor.symbol,
                        anchor.offset + address.addend + adjustment);
  }

  Place putAddress(SymbolId symbol, const Section& section) {
    const unsigned bytes = file_.wordBytes();
    const Anchor anchor = anchorOf(symbol);
    const Place field = file_.allocate(file_.section(section), bytes, bytes);
    file_.relocateField(field, bytes, bytes == 8 ? format_.absolute64 : format_.absolute32,
                        anchor.symbol, anchor.offset);
    return field;
  }

  void list(const Initializer& initializer, const Section& section) {
    putAddress(file_.subject = initializer.function, section);
  }

  void placeDebugSections(std::span<const DebugSection> debug) {
    std::array<SectionId, kDebugSectionNames.size()> ids;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (i >= debug.size() || debug[i].bytes.size() != 0)
        ids[i] = file_.section({kDebugSectionNames[i], SHT_PROGBITS});
    }
    writeLineTable(file_, ids.back(), module_, functions_);
    for (size_t i = 0; i < debug.size(); ++i) {
      if (ids[i]) file_[ids[i]].bytes = debug[i].bytes;
      for (const DebugFixup& fixup : debug[i].fixups) fix({ids[i], fixup.offset}, fixup, ids);
    }
  }

  void fix(Place field, const DebugFixup& fixup, std::span<const SectionId> sections) {
    using enum DebugFixup::Kind;
    const auto offsetOf = [&](CodePoint point) {
      return functions_[fixup.index].code->offsets[(point + 1) / 2] - point % 2;
    };
    if (fixup.kind == Distance) {
      return file_[field.section].bytes.patch(
          field.offset, offsetOf(fixup.to) - offsetOf(fixup.from), fixup.bytes);
    }
    const Place place = fixup.kind == Code      ? functions_[fixup.index].place + offsetOf(fixup.to)
                        : fixup.kind == Section ? Place{sections[fixup.index], fixup.to}
                                                : Place();
    const Anchor anchor = place.section
                              ? Anchor{file_.sectionSymbol(place.section), int64_t(place.offset)}
                              : anchorOf(SymbolId(fixup.index));
    const uint32_t type = fixup.kind == ThreadOffset ? format_.threadOffset
                          : fixup.bytes == 8         ? format_.absolute64
                                                     : format_.absolute32;
    file_.relocateField(field, fixup.bytes, type, anchor.symbol, anchor.offset);
  }

  const Module& module_;
  const ObjectFormat& format_;
  ElfFile file_;
  IdVector<SymbolId, SymbolState> states_;
  std::vector<PlacedFunction> functions_;
  std::vector<Anchor> literals_;  ///< Of the function being relocated.
  std::vector<Anchor> tables_;
};

}  // namespace

std::string writeObject(const Module& module, const Target& target,
                        std::span<const FunctionCode> functions,
                        std::span<const DebugSection> debug) {
  return ObjectWriter(module, target).run(functions, debug);
}

}  // namespace tenon
