// One mapping holds two segments:
//
//   executable:  stubs, cells and descriptors | code | constants, and what each thread starts with
//   writable:    the cells of replaceable functions | variables
//
// Stubs lie next to the code because a call reaches less far than an access does.
#include "tenon/driver/library/loader/link_image.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <unordered_map>

#include "tenon/driver/library/loader/object_view.h"
#include "tenon/driver/library/loader/perf_map.h"
#include "tenon/ir/lower/thread_locals.h"
#include "tenon/ir/support/bits.h"
#include "tenon/targets/relocator.h"

namespace tenon {
namespace {

constexpr std::string_view kFramesSection = ".eh_frame";
constexpr std::string_view kUnwindIndexSection = ".ARM.exidx";
constexpr std::string_view kStackMapSection = "tenon_stack_maps";
/// Code reaches its data by 32-bit distances.
constexpr uint64_t kLargestImage = INT32_MAX;

Error cannotLoad(std::string_view name, std::string_view cause) {
  return Error(fmt::format("cannot load the code: '{}' {}", name, cause));
}

Error loadingFailure(std::string_view task) {
  return Error(fmt::format("cannot {}: {}", task, std::generic_category().message(errno)));
}

class ImageLinker {
  using SectionHeader = ObjectView::SectionHeader;
  using SymbolEntry = ObjectView::SymbolEntry;
  using Relocation = ObjectView::Relocation;
  using Via = RelocationRule::Via;

 public:
  ImageLinker(std::string object, const Module& module, const Target& target,
              std::span<const Replaceable> replaceables, const LoadOptions& options,
              LinkMap& earlier)
      : bytes_(std::move(object)),
        object_(bytes_),
        module_(module),
        relocator_(*target.relocator()),
        options_(options),
        earlier_(earlier),
        links_(object_.symbols.size()),
        threadBlocks_(object_.sections.size()) {
    image_.owner = &earlier;
    for (const Replaceable& each : replaceables) {
      Entry& entry = entries_[module.symbols[each.body].name];
      entry.signature = each.signature;
      entriesByOwnName_[module.symbols[each.entry].name] = &entry;
    }
  }

  LinkedImage run() {
    groupSections();
    placeIndirections();
    placeSections(Contents::Code);
    placeSections(Contents::Constants);
    const size_t sealedBytes = size_ = alignUp(size_, pageBytes_);
    for (auto& [name, entry] : entries_) {
      if (entry.stub) entry.cell = placeOne<std::byte*>();
    }
    placeSections(Contents::Variables);
    placeCommons();
    map();
    copySections();
    checkCollector();
    writeEntries();
    for (size_t i = 1; i < links_.size(); ++i) resolve(object_.symbols[i], links_[i]);
    relocate();
    seal(sealedBytes);
    if (options_.registersFrames) registerFrames();
    if (options_.writesPerfMap) addToPerfMap(object_);
    if (options_.tellsDebuggers) tellDebuggers();
    return std::move(linked_);
  }

 private:
  /// From the start of the image.
  using Offset = std::optional<size_t>;
  /// What the image has for one symbol.
  struct Link {
    bool isUsed = false;
    std::byte* address = nullptr;
    Offset cell, stub;
    Offset storage;  ///< Of a common symbol, or of a thread-local one's descriptor.
  };
  /// The one address of a replaceable function. The first module to define that has its stub.
  struct Entry {
    std::string_view signature;
    std::byte* address = nullptr;
    Offset cell, stub;
  };
  enum class Contents : uint8_t { Nothing, Code, Constants, Variables };

  // Placing.

  Contents contentsOf(const SectionHeader& section) const {
    if (!ObjectView::isLoaded(section)) return Contents::Nothing;
    if ((section.sh_flags & SHF_TLS) != 0)
      return section.sh_type == SHT_NOBITS ? Contents::Nothing : Contents::Constants;
    // The others that ELF calls writable are written only by a loader.
    if ((section.sh_flags & SHF_WRITE) != 0 &&
        !object_.nameOf(section).starts_with(".data.rel.ro") && section.sh_type != SHT_INIT_ARRAY &&
        section.sh_type != SHT_FINI_ARRAY)
      return Contents::Variables;
    return (section.sh_flags & SHF_EXECINSTR) != 0 ? Contents::Code : Contents::Constants;
  }

  /// An assembler gives no type to a symbol that is only declared.
  bool isThreadLocal(const SymbolEntry& symbol) const {
    if (symbol.st_shndx != SHN_UNDEF) return ObjectView::typeOf(symbol) == STT_TLS;
    const SymbolId declared = module_.find(object_.nameOf(symbol));
    return declared && module_.symbols[declared].isThreadLocal;
  }

  const RelocationRule& ruleFor(const Relocation& relocation) const {
    if (const RelocationRule* rule = relocator_.ruleFor(relocation.type)) return *rule;
    throw cannotLoad(
        object_.nameOf(object_.symbols[relocation.symbol]),
        fmt::format("has a relocation of type {}, which only a linker can apply", relocation.type));
  }

  size_t place(uint64_t bytes, size_t alignment) {
    alignment_ = std::max(alignment_, alignment);
    const auto offset = alignUp<uint64_t>(size_, std::max<size_t>(alignment, 1));
    if (offset + bytes > kLargestImage) throw Error("cannot load more than 2 GiB of code and data");
    size_ = offset + bytes;
    return offset;
  }
  template <class T>
  size_t placeOne() {
    return place(sizeof(T), alignof(T));
  }
  size_t placeStub() { return place(Relocator::kStubBytes, Relocator::kStubBytes); }

  void placeIndirections() {
    for (auto& [name, entry] : entries_) {
      if (earlier_.find(name) == nullptr) entry.stub = placeStub();
    }
    object_.forEachRelocation([&](const Relocation& each) {
      Link& link = links_[each.symbol];
      link.isUsed = true;
      const Via via = ruleFor(each).via;
      const bool needsStub = via == Via::Stub && object_.symbols[each.symbol].st_shndx == SHN_UNDEF;
      if (needsStub && !link.stub) link.stub = placeStub();
      if ((needsStub || via == Via::Cell) && !link.cell) link.cell = placeOne<std::byte*>();
    });
    for (size_t i = 1; i < links_.size(); ++i) {
      if (isThreadLocal(object_.symbols[i])) links_[i].storage = placeOne<ThreadDescriptor>();
    }
  }

  /// Each comdat has sections of its own. A linker joins those of one name, and a program that goes
  /// from `__start_NAME` to `__stop_NAME` relies on that.
  void groupSections() {
    for (SectionHeader& section : object_.sections) {
      if (contentsOf(section) == Contents::Nothing) continue;
      std::vector<SectionHeader*>& parts = sectionsByName_[object_.nameOf(section)];
      parts.push_back(&section);
      if (contentsOf(section) != contentsOf(*parts.front()))
        throw cannotLoad(object_.nameOf(section), "names sections with different permissions");
    }
  }

  /// Each header's address is an offset until the section is copied.
  void placeSections(Contents contents) {
    for (const auto& [name, parts] : sectionsByName_) {
      if (contentsOf(*parts.front()) != contents) continue;
      for (SectionHeader* part : parts) part->sh_addr = place(part->sh_size, part->sh_addralign);
      if (name == kFramesSection) place(sizeof(uint32_t), 1);  // A length of zero ends the list.
    }
  }

  void placeCommons() {
    for (size_t i = 1; i < links_.size(); ++i) {
      const SymbolEntry& symbol = object_.symbols[i];
      if (symbol.st_shndx == SHN_COMMON) links_[i].storage = place(symbol.st_size, symbol.st_value);
    }
  }

  void map() {
    const size_t bytes = std::max<size_t>(size_, 1) + (alignment_ - pageBytes_);
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw loadingFailure("map memory for code");
    image_.mapping = {static_cast<std::byte*>(start), {bytes}};
    base_ = image_.mapping.get() + (-reinterpret_cast<uintptr_t>(start) & (alignment_ - 1));
  }

  std::span<std::byte> bytesOf(const SectionHeader& section) const {
    return {base_ + (section.sh_addr - reinterpret_cast<uintptr_t>(base_)), section.sh_size};
  }

  void copySections() {
    for (size_t i = 0; i < object_.sections.size(); ++i) {
      SectionHeader& section = object_.sections[i];
      std::span<std::byte> bytes;
      if (contentsOf(section) != Contents::Nothing) {
        section.sh_addr += reinterpret_cast<uintptr_t>(base_);
        bytes = bytesOf(section);
        if (section.sh_type != SHT_NOBITS)
          std::ranges::copy(object_.contentsOf<std::byte>(section), bytes.begin());
        auto& whole = image_.sections.emplace(object_.nameOf(section), bytes).first->second;
        whole = {whole.data(), std::to_address(bytes.end())};
      }
      if ((section.sh_flags & SHF_TLS) == 0) continue;
      if (section.sh_size > kLargestImage)
        throw Error("cannot load more than 2 GiB of thread-local variables");
      threadBlocks_[i] =
          &image_.threadBlocks.emplace_back(bytes, section.sh_size, section.sh_addralign);
    }
  }

  // Resolving.

  /// A collector that goes by the ends of its section would miss the other modules' frames.
  void checkCollector() const {
    static const std::string kStart = fmt::format("__start_{}", kStackMapSection);
    image_.readsStackMaps = static_cast<bool>(module_.find(kStart));
    const Image* other = earlier_.newest();
    if (other != nullptr && (other->readsStackMaps || image_.readsStackMaps))
      throw cannotLoad(kStart, "would lead a collector to the stack maps of only one module");
  }

  void writeEntries() {
    for (auto& [name, entry] : entries_) {
      entry.address = entry.stub ? base_ + *entry.stub : earlier_.find(name)->address;
      if (entry.stub) relocator_.writeStub(entry.address, base_ + *entry.cell);
    }
  }

  /// The linker's own names for the two ends of a section.
  std::byte* findSectionEnd(std::string_view name) const {
    constexpr std::string_view kStart = "__start_";
    constexpr std::string_view kStop = "__stop_";
    if (name.starts_with(kStart)) return image_.section(name.substr(kStart.size())).data();
    if (!name.starts_with(kStop)) return nullptr;
    return std::to_address(image_.section(name.substr(kStop.size())).end());
  }

  /// What the loader itself defines, in place of a linker and a dynamic linker.
  void* findOwn(std::string_view name) const {
    if (const auto found = entriesByOwnName_.find(name); found != entriesByOwnName_.end())
      return found->second->address;
    if (name == kFindThreadLocal) return reinterpret_cast<void*>(findThreadLocal);
    if (name == "__cxa_thread_atexit") return reinterpret_cast<void*>(LinkMap::atThreadExit);
    if (name != kImageHandle) return findSectionEnd(name);
    image_.usesHandle = true;
    return &image_;
  }

  /// Null if there is none.
  void* findOutside(std::string_view name, const Link& link) const {
    const bool wantsThreadLocal = link.storage.has_value();
    if (void* own = findOwn(name)) return own;
    if (const Export* old = earlier_.find(name)) {
      if (old->isThreadLocal == wantsThreadLocal) return old->address;
      throw cannotLoad(name, "is thread-local in only one of the modules");
    }
    if (void* given = options_.resolve ? options_.resolve(name) : nullptr) {
      if (!wantsThreadLocal) return given;
      throw cannotLoad(name, "is thread-local, so one address from the resolver cannot serve");
    }
    const std::string text(name);
    void* address = options_.searchesProcess ? dlsym(RTLD_DEFAULT, text.c_str()) : nullptr;
    if (address == nullptr || !wantsThreadLocal) return address;
    // No thread's storage lies in a file's mapping.
    if (Dl_info file; dladdr(address, &file) != 0)
      throw cannotLoad(name, "is not thread-local in the process");
    return describe(link, {&image_.threadBlocks.emplace_back(text)});
  }

  std::byte* describe(const Link& link, ThreadDescriptor descriptor) const {
    return static_cast<std::byte*>(
        std::memcpy(base_ + *link.storage, &descriptor, sizeof descriptor));
  }

  void resolve(SymbolEntry& symbol, Link& link) {
    const std::string_view name = object_.nameOf(symbol);
    const unsigned binding = ObjectView::bindingOf(symbol);
    if (symbol.st_shndx == SHN_UNDEF) {
      if (!link.isUsed) return;
      link.address = static_cast<std::byte*>(findOutside(name, link));
      if (link.address == nullptr && binding != STB_WEAK) throw cannotLoad(name, "is not defined");
      if (link.address == nullptr && link.storage) link.address = describe(link, {});
    } else {
      link.address = addressOfDefined(symbol, link);
      if (binding != STB_LOCAL) exportSymbol(name, symbol, link.address);
    }
    if (link.cell) new (base_ + *link.cell) std::byte*(link.address);
    if (link.stub) relocator_.writeStub(base_ + *link.stub, base_ + *link.cell);
  }

  std::byte* addressOfDefined(SymbolEntry& symbol, const Link& link) const {
    if (isThreadLocal(symbol))
      return describe(link, {threadBlocks_[symbol.st_shndx], symbol.st_value});
    if (symbol.st_shndx == SHN_COMMON) {  // So that a debugger finds it too.
      symbol.st_shndx = SHN_ABS;
      symbol.st_value = reinterpret_cast<uintptr_t>(base_ + *link.storage);
    }
    const uintptr_t start =
        symbol.st_shndx == SHN_ABS ? 0 : object_.sections[symbol.st_shndx].sh_addr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an absolute symbol points into no object.
    return reinterpret_cast<std::byte*>(start + symbol.st_value);
  }

  void exportSymbol(std::string_view name, const SymbolEntry& symbol, std::byte* address) {
    const Export* old = earlier_.find(name);
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
      if (old != nullptr && ObjectView::bindingOf(symbol) != STB_WEAK)
        throw cannotLoad(name, "is loaded already");
      linked_.exports.emplace(name, Export{address, symbol.st_size, isThreadLocal(symbol)});
    } else if (old != nullptr) {
      linked_.replacements.emplace_back(old->cell, address);
    } else {
      const Entry& entry = found->second;
      auto* cell = new (base_ + *entry.cell) std::byte*(address);
      linked_.exports.emplace(name, Export{.address = entry.address,
                                           .cell = cell,
                                           .signature = std::string(entry.signature)});
    }
  }

  // Relocating.

  std::byte* placeOf(const Relocation& relocation) const {
    return bytesOf(object_.sections[relocation.section]).data() + relocation.offset;
  }

  intptr_t valueOf(const Relocation& relocation, const RelocationRule& rule, bool byStub) const {
    const Link& link = links_[relocation.symbol];
    const std::byte* place = placeOf(relocation);
    const std::byte* symbol = byStub                  ? base_ + *link.stub
                              : rule.via == Via::Cell ? base_ + *link.cell
                                                      : link.address;
    return rule.valueAt(place, reinterpret_cast<uintptr_t>(symbol),
                        relocation.hasAddend ? relocation.addend : rule.field.read(place));
  }

  Error outOfReach(const Relocation& relocation) const {
    return cannotLoad(object_.nameOf(object_.symbols[relocation.symbol]),
                      fmt::format("is out of reach of section '{}'",
                                  object_.nameOf(object_.sections[relocation.section])));
  }

  void relocate() const {
    using enum RelocationRule::Formula;
    std::vector<Relocation> paired;
    object_.forEachRelocation([&](const Relocation& each) {
      const RelocationRule& rule = ruleFor(each);
      if (rule.formula == Paired) return paired.push_back(each);
      const auto write = [&](bool byStub) {
        return rule.write(placeOf(each), valueOf(each, rule, byStub));
      };
      const bool hasStub = rule.via == Via::Stub && links_[each.symbol].stub;
      if (!write(false) && !(hasStub && write(true))) throw outOfReach(each);
    });
    if (paired.empty()) return;

    std::unordered_map<const std::byte*, intptr_t> distances;
    object_.forEachRelocation([&](const Relocation& each) {
      const RelocationRule& rule = ruleFor(each);
      if (rule.formula == Relative) distances[placeOf(each)] = valueOf(each, rule, false);
    });
    for (const Relocation& each : paired) {
      const auto first = distances.find(links_[each.symbol].address);
      if (first == distances.end() || !ruleFor(each).write(placeOf(each), first->second))
        throw outOfReach(each);
    }
  }

  // Finishing.

  void seal(size_t bytes) const {
    if (bytes == 0) return;  // QEMU refuses an empty range.
    if (mprotect(base_, bytes, PROT_READ | PROT_EXEC) != 0)
      throw loadingFailure("make code executable");
    __builtin___clear_cache(reinterpret_cast<char*>(base_), reinterpret_cast<char*>(base_ + bytes));
  }

  void registerFrames() const {
    for (const SectionHeader& section : object_.sections) {
      const std::string_view name = object_.nameOf(section);
      if (name == kFramesSection) {
        image_.unwinding.emplace_back(bytesOf(section), std::span<std::byte>());
      } else if (name.starts_with(kUnwindIndexSection) &&
                 object_.sections[section.sh_link].sh_size != 0) {
        image_.unwinding.emplace_back(bytesOf(section), bytesOf(object_.sections[section.sh_link]));
      }
    }
    if (image_.unwinding.empty() || image_.unwinding.front().reachesUnwinder()) return;
    for (const SymbolEntry& symbol : object_.symbols) {
      if (!object_.nameOf(symbol).ends_with("_personality_v0")) continue;
      throw cannotLoad(
          object_.nameOf(symbol),
          "handles exceptions, which on ARM needs a program that is linked with Tenon, "
          "or has it in LD_PRELOAD");
    }
  }

  /// A debugger would look for a thread-local symbol in the storage of the program itself.
  void tellDebuggers() {
    for (SymbolEntry& symbol : object_.symbols) {
      if (ObjectView::typeOf(symbol) == STT_TLS) symbol = {};
    }
    image_.debugging.emplace(std::move(bytes_));
  }

  std::string bytes_;
  ObjectView object_;
  const Module& module_;
  const Relocator& relocator_;
  const LoadOptions& options_;
  const LinkMap& earlier_;
  LinkedImage linked_{std::make_unique<Image>()};
  Image& image_ = *linked_.image;
  std::vector<Link> links_;                       ///< By symbol.
  std::vector<const ThreadBlock*> threadBlocks_;  ///< By section.
  std::map<std::string_view, Entry> entries_;     ///< By the function's name.
  std::map<std::string_view, const Entry*> entriesByOwnName_;
  std::map<std::string_view, std::vector<SectionHeader*>> sectionsByName_;
  const size_t pageBytes_ = sysconf(_SC_PAGESIZE);
  size_t size_ = 0;
  size_t alignment_ = pageBytes_;
  std::byte* base_ = nullptr;
};

}  // namespace

LinkedImage linkImage(std::string object, const Module& module, const Target& target,
                      std::span<const Replaceable> replaceables, const LoadOptions& options,
                      LinkMap& earlier) {
  return ImageLinker(std::move(object), module, target, replaceables, options, earlier).run();
}

}  // namespace tenon
