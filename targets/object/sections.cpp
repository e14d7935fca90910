#include "tenon/targets/object/sections.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "tenon/targets/target.h"

namespace tenon {
namespace {

constexpr uint32_t kReadOnly = SHF_ALLOC;
constexpr uint32_t kWritable = SHF_ALLOC | SHF_WRITE;
constexpr uint32_t kExecutable = SHF_ALLOC | SHF_EXECINSTR;
constexpr uint32_t kThreadLocal = kWritable | SHF_TLS;

/// A zeroed constant larger than this gives up its write protection to take no room in the file.
constexpr uint64_t kLargestStoredZeros = 1 << 20;

/// A section whose name has a meaning, also with a suffix such as ".data.foo".
struct Special {
  std::string_view name;
  uint32_t type;
  uint32_t flags;

  bool covers(std::string_view other) const {
    return other.starts_with(name) && (other.size() == name.size() || other[name.size()] == '.');
  }
};
constexpr Special kText{".text", SHT_PROGBITS, kExecutable};
constexpr Special kColdText{".text.unlikely", SHT_PROGBITS, kExecutable};
constexpr Special kData{".data", SHT_PROGBITS, kWritable};
constexpr Special kRelocatedConstants{".data.rel.ro", SHT_PROGBITS, kWritable};
constexpr Special kConstants{".rodata", SHT_PROGBITS, kReadOnly};
constexpr Special kZeros{".bss", SHT_NOBITS, kWritable};
constexpr Special kThreadData{".tdata", SHT_PROGBITS, kThreadLocal};
constexpr Special kThreadZeros{".tbss", SHT_NOBITS, kThreadLocal};
constexpr Special kConstructors{".init_array", SHT_INIT_ARRAY, kWritable};
constexpr Special kDestructors{".fini_array", SHT_FINI_ARRAY, kWritable};
constexpr Special kEarlyConstructors{".preinit_array", SHT_PREINIT_ARRAY, kWritable};
constexpr Special kNotes{".note", SHT_NOTE, kReadOnly};
constexpr Special kLargeData{".ldata", SHT_PROGBITS, kWritable | kLargeSection};
constexpr Special kLargeConstants{".lrodata", SHT_PROGBITS, kReadOnly | kLargeSection};
constexpr Special kLargeZeros{".lbss", SHT_NOBITS, kWritable | kLargeSection};
constexpr std::array kSpecials{kText,         kData,        kZeros, kThreadData,       kThreadZeros,
                               kConstructors, kDestructors, kNotes, kEarlyConstructors};

/// Their size follows.
constexpr std::string_view kLiterals = ".rodata.cst";

/// How the names of libm's functions begin, for those that are an instruction on some processor.
constexpr auto kLibmInstructions = std::to_array<std::string_view>(
    {"ceil", "fegetround", "floor", "fma", "fmin", "llrint", "llround", "lrint", "lround",
     "nearbyint", "rint", "round", "sqrt", "trunc"});

uint32_t retentionOf(const Symbol& symbol) { return symbol.isRetained ? SHF_GNU_RETAIN : 0; }

/// The linker keeps or drops whole sections, so a member of a group has one to itself.
Section sectionFor(const Symbol& owner, const Special& special) {
  Section section{std::string(special.name), special.type, special.flags | retentionOf(owner), 0,
                  owner.comdat};
  const std::string suffix =
      owner.hasOwnSection || owner.isRetained ? linkerNameOf(owner) : owner.comdat;
  if (!suffix.empty()) section.name += '.' + suffix;
  // The static `ro` of a function `rel` must not pass for a constant, nor `cst8` for literals.
  if ((&special == &kData && kRelocatedConstants.covers(section.name)) ||
      section.name.starts_with(kLiterals))
    section.name.insert(special.name.size(), 1, '.');
  return section;
}

Section initializerSection(const Special& special, const Initializer& initializer,
                           const Module& module) {
  Section section{std::string(special.name), special.type, special.flags};
  if (initializer.priority != Initializer::kDefaultPriority) {
    section.name += fmt::format(".{:05}", initializer.priority);
  }
  if (initializer.key) section.group = module.symbols[initializer.key].comdat;
  return section;
}

bool isZeroed(const Data& data) {
  return data.addresses.empty() &&
         std::all_of(data.bytes.begin(), data.bytes.end(), [](uint8_t byte) { return byte == 0; });
}

bool needsNoStorage(const Data& data) { return !data.storesZeros && isZeroed(data); }

/// Whether the dynamic loader writes to it. A difference of addresses is known before that.
bool needsLoader(const Data& data) {
  return std::any_of(data.addresses.begin(), data.addresses.end(),
                     [](const DataAddress& address) { return !address.minus; });
}

/// Whether its last byte is its only zero.
bool isString(const Data& data) {
  const auto firstZero = std::find(data.bytes.begin(), data.bytes.end(), 0);
  return static_cast<uint64_t>(firstZero - data.bytes.begin()) + 1 == data.size;
}

Section constantSection(const Data& data, const Symbol& symbol) {
  if (data.isMergeable && data.addresses.empty() && symbol.isModuleLocal() &&
      symbol.comdat.empty() && !symbol.isRetained) {
    if (isString(data)) {
      return {".rodata.str1." + std::to_string(symbol.alignment), SHT_PROGBITS,
              kReadOnly | SHF_MERGE | SHF_STRINGS, 1};
    }
    const bool hasLiteralSize = std::has_single_bit(data.size) && data.size >= 4 && data.size <= 32;
    if (hasLiteralSize && symbol.alignment <= data.size) return literalSection(data.size);
  }
  if (data.size > kLargestStoredZeros && needsNoStorage(data)) return sectionFor(symbol, kZeros);
  return sectionFor(symbol, needsLoader(data) ? kRelocatedConstants : kConstants);
}

const SupportLibrary* supportLibraryOf(const Symbol& symbol) {
  if (!symbol.isRuntime || symbol.isDefined) return nullptr;
  const auto begins = [&](std::string_view start) { return symbol.name.starts_with(start); };
  if (begins("__atomic_")) return &kLibatomic;
  if (symbol.name == kCxxPersonality || symbol.name == kThrownType) return &kLibstdcxx;
  return std::ranges::any_of(kLibmInstructions, begins) ? &kLibm : nullptr;
}

}  // namespace

void applySectionOptions(const SectionOptions& options, Module& module) {
  for (Data& data : module.data) {
    module.symbols[data.symbol].hasOwnSection |= options.dataSections;
    data.storesZeros |= !options.zeroInitializedInBss;
  }
  if (!options.functionSections) return;
  // A dispatcher knows its bridges by their range of addresses, and their bodies by a distance.
  IdVector<SymbolId, Flag> staysInText(module.symbols.size());
  for (const Definition& each : module.functions) {
    if (each.companion) staysInText[each.symbol] = staysInText[each.companion] = true;
  }
  for (const Definition& each : module.functions) {
    if (!staysInText[each.symbol]) module.symbols[each.symbol].hasOwnSection = true;
  }
}

void placeFarData(Module& module, const ObjectFormat& format) {
  if (!module.demands.largestNearData) return;
  const auto markFar = [](Symbol& symbol) {
    symbol.isFar = !symbol.isThreadLocal;
    // An entry of the GOT needs a symbol of its own.
    if (symbol.linkage == Linkage::Private) symbol.linkage = Linkage::Internal;
  };
  for (Symbol& symbol : module.symbols) {
    if (!symbol.isDefined && symbol.kind == SymbolKind::Data) markFar(symbol);
  }
  for (const SymbolAlias& alias : module.aliases) {
    if (module.symbols[alias.symbol].kind == SymbolKind::Data)
      markFar(module.symbols[alias.symbol]);
  }
  for (const Data& data : module.data) {
    Symbol& symbol = module.symbols[data.symbol];
    const bool isSmall = data.size <= *module.demands.largestNearData;
    // Another object may have a larger definition.
    if (isSmall && symbol.linkage != Linkage::Weak && symbol.linkage != Linkage::Common) continue;
    markFar(symbol);
    symbol.isInLargeSection = symbol.isFar && !isSmall && format.hasLargeSections;
  }
}

std::vector<uint32_t> protectionNote(const Demands& demands, const ObjectFormat& format) {
  constexpr uint32_t kGnu = 0x554E47;  // The note's name.
  const auto& [property, branchTargets, shadowStack, signing] = format.protections;
  const uint32_t bits = (demands.marksBranchTargets ? branchTargets : 0) |
                        (demands.suitsShadowStack ? shadowStack : 0) |
                        (demands.signing ? signing : 0);
  if (bits == 0) return {};
  return {
      sizeof kGnu, 4 * sizeof bits, NT_GNU_PROPERTY_TYPE_0, kGnu, property, sizeof bits, bits, 0};
}

Section propertySection() { return {".note.gnu.property", SHT_NOTE, kReadOnly}; }

Section codeSection(const Symbol& function, bool isCold) {
  if (function.section.empty()) return sectionFor(function, isCold ? kColdText : kText);
  return {function.section, SHT_PROGBITS, kExecutable | retentionOf(function), 0, function.comdat};
}

Section jumpTableSection(const Symbol& function) { return sectionFor(function, kConstants); }

Section stackMapSection(const Symbol& function) {
  return {"tenon_stack_maps", SHT_PROGBITS, kReadOnly, 0, function.comdat};
}

Section exceptionTableSection(const Symbol& function) {
  return sectionFor(function, {".gcc_except_table", SHT_PROGBITS, kReadOnly});
}

Section cellSection() { return {".data.rel.ro.tenon.cells", SHT_PROGBITS, kWritable}; }

Section literalSection(unsigned bytes) {
  return {std::string(kLiterals) + std::to_string(bytes), SHT_PROGBITS, kReadOnly | SHF_MERGE,
          bytes};
}

Section linkedLiteralSection(const Symbol& function) {
  return sectionFor(function, kRelocatedConstants);
}

Section constructorSection(const Initializer& constructor, const Module& module) {
  return initializerSection(kConstructors, constructor, module);
}

Section destructorSection(const Initializer& destructor, const Module& module) {
  return initializerSection(kDestructors, destructor, module);
}

std::vector<Section> markerSections(const Module& module) {
  std::vector<Section> markers;
  for (const SupportLibrary* library : kSupportLibraries) {
    const auto needsIt = [&](const Symbol& each) { return supportLibraryOf(each) == library; };
    if (std::any_of(module.symbols.begin(), module.symbols.end(), needsIt)) {
      markers.push_back({std::string(library->marker), SHT_PROGBITS, SHF_EXCLUDE});
    }
  }
  markers.push_back({".note.GNU-stack", SHT_PROGBITS});
  return markers;
}

DataSections::DataSections(const Module& module) : module_(module) {
  for (const Data& data : module.data) {
    const std::string& name = module.symbols[data.symbol].section;
    if (!name.empty() && (!data.isConstant || needsLoader(data))) writableNames_.emplace_back(name);
  }
  std::sort(writableNames_.begin(), writableNames_.end());
}

Section DataSections::of(const Data& data) const {
  const Symbol& symbol = module_.symbols[data.symbol];
  if (!symbol.section.empty()) return namedSection(data);
  if (symbol.isThreadLocal)
    return sectionFor(symbol, needsNoStorage(data) ? kThreadZeros : kThreadData);
  if (symbol.isInLargeSection) {
    const bool isReadOnly = data.isConstant && !needsLoader(data);
    const bool isStored = !needsNoStorage(data) || (isReadOnly && data.size <= kLargestStoredZeros);
    return sectionFor(symbol, !isStored ? kLargeZeros : isReadOnly ? kLargeConstants : kLargeData);
  }
  if (data.isConstant) return constantSection(data, symbol);
  return sectionFor(symbol, needsNoStorage(data) ? kZeros : kData);
}

Section DataSections::namedSection(const Data& data) const {
  const Symbol& symbol = module_.symbols[data.symbol];
  Section section{symbol.section, SHT_PROGBITS, kReadOnly | retentionOf(symbol), 0, symbol.comdat};
  if (std::binary_search(writableNames_.begin(), writableNames_.end(), symbol.section)) {
    section.flags |= kWritable;
  }
  if (symbol.isThreadLocal) section.flags |= kThreadLocal;
  if (data.isInZeroedSection) section.type = SHT_NOBITS;
  for (const Special& special : kSpecials) {
    if (!special.covers(symbol.section)) continue;
    section.type = special.type;
    section.flags |= special.flags;
  }
  if (section.type == SHT_NOBITS && !isZeroed(data)) {
    throw module_.errorAbout(
        data.symbol, fmt::format("'{}' is not zero, so it cannot be in section '{}'", symbol.name,
                                 symbol.section));
  }
  return section;
}

std::string linkerNameOf(const Symbol& symbol) {
  if (symbol.linkage != Linkage::Private) return symbol.name;
  // The labels that Tenon makes up have a digit or a letter after ".L".
  return (symbol.name.starts_with('.') ? ".L" : ".L_") + symbol.name;
}

}  // namespace tenon
