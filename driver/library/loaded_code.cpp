// Links an ELF object in memory. One mapping holds two segments: the gateways, code and constants,
// which end up executable; then the variables, which stay writable.
#include "tenon/driver/library/loaded_code.h"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <vector>

#include "tenon/driver/library/compilation.h"
#include "tenon/ir/support/bits.h"
#include "tenon/targets/relocator.h"

// The unwinder's own interface, from libgcc.
extern "C" void __register_frame(void* frames);
extern "C" void __deregister_frame(void* frames);

namespace tenon {

struct NamedBytes {
  std::string name;
  std::span<std::byte> bytes;
};

namespace {

constexpr std::string_view kFramesSection = ".eh_frame";
/// Code reaches its data by 32-bit distances.
constexpr uint64_t kLargestImage = INT32_MAX;

/// `all` is sorted by name. Where there is no such name, the result's data() is null.
std::span<std::byte> bytesNamed(std::span<const NamedBytes> all, std::string_view name) {
  const auto found = std::ranges::lower_bound(all, name, std::less(), &NamedBytes::name);
  return found != all.end() && found->name == name ? found->bytes : std::span<std::byte>();
}

Error loadingFailure(std::string_view task) {
  return Error(fmt::format("cannot {}: {}", task, std::generic_category().message(errno)));
}

}  // namespace

struct LoadedCode::Image {
  using Procedure = void (*)();

  Image() = default;
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image() {
    std::for_each(destructors.rbegin(), destructors.rend(), [](Procedure each) { each(); });
    if (frames != nullptr) __deregister_frame(frames);
    if (!mapping.empty()) munmap(mapping.data(), mapping.size());
  }

  std::span<std::byte> mapping;
  std::vector<NamedBytes> symbols;
  std::vector<NamedBytes> sections;
  void* frames = nullptr;
  std::vector<Procedure> destructors;
};

class LoadedCode::Loader {
 public:
  Loader(std::string_view object, const LoadOptions& options, Image& image)
      : object_(object), options_(options), image_(image) {
    const Elf64_Ehdr& header = arrayAt<Elf64_Ehdr>(0, sizeof header).front();
    if (header.e_shnum == 0) throw Error("cannot load a module with so many sections");
    sections_ = arrayAt<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    names_ = object.data() + sections_[header.e_shstrndx].sh_offset;
    symbols_ =
        contentsOf<Elf64_Sym>(*std::ranges::find(sections_, SHT_SYMTAB, &Elf64_Shdr::sh_type));
    sectionOffsets_.resize(sections_.size());
    links_.resize(symbols_.size());
  }

  void run() {
    placeGateways();
    placeSections(/*areVariables=*/false);
    const uint64_t codeBytes = size_ = alignUp(size_, pageBytes_);
    placeSections(/*areVariables=*/true);
    placeCommons();
    map();
    copySections();
    resolveSymbols();
    forEachRelocation([&](const Elf64_Rela& each, uint32_t section) { relocate(each, section); });
    seal(codeBytes);
    start();
  }

 private:
  static constexpr uint64_t kNoGateway = UINT64_MAX;
  struct Link {
    std::byte* address = nullptr;
    uint64_t gateway = kNoGateway;
    uint64_t commonOffset = 0;
  };

  template <class T>
  std::span<const T> arrayAt(uint64_t offset, uint64_t bytes) const {
    return {reinterpret_cast<const T*>(object_.data() + offset), bytes / sizeof(T)};
  }
  template <class T>
  std::span<const T> contentsOf(const Elf64_Shdr& section) const {
    return arrayAt<T>(section.sh_offset, section.sh_size);
  }
  std::string_view nameOf(const Elf64_Shdr& section) const { return names_ + section.sh_name; }
  std::string_view nameOf(const Elf64_Sym& symbol) const { return names_ + symbol.st_name; }
  std::byte* startOf(size_t section) const { return base_ + sectionOffsets_[section]; }
  bool isLoaded(const Elf64_Shdr& section) const {
    return (section.sh_flags & SHF_ALLOC) != 0 &&
           (options_.registersFrames || nameOf(section) != kFramesSection);
  }
  /// The others that ELF calls writable are written only by a loader.
  bool holdsVariables(const Elf64_Shdr& section) const {
    return (section.sh_flags & SHF_WRITE) != 0 && !nameOf(section).starts_with(".data.rel.ro") &&
           section.sh_type != SHT_INIT_ARRAY && section.sh_type != SHT_FINI_ARRAY;
  }

  template <class Visit>
  void forEachRelocation(Visit visit) const {
    for (const Elf64_Shdr& section : sections_) {
      if (section.sh_type != SHT_RELA || !isLoaded(sections_[section.sh_info])) continue;
      for (const Elf64_Rela& each : contentsOf<Elf64_Rela>(section)) visit(each, section.sh_info);
    }
  }

  uint64_t place(uint64_t bytes, uint64_t alignment) {
    alignment_ = std::max(alignment_, alignment);
    const uint64_t offset = alignUp(size_, alignment);
    size_ = offset + bytes;
    if (size_ > kLargestImage) throw Error("cannot load more than 2 GiB of code and data");
    return offset;
  }

  void placeGateways() {
    forEachRelocation([&](const Elf64_Rela& each, uint32_t /*section*/) {
      const size_t symbol = ELF64_R_SYM(each.r_info);
      if (links_[symbol].gateway == kNoGateway &&
          relocator_.needsGateway(ELF64_R_TYPE(each.r_info),
                                  symbols_[symbol].st_shndx != SHN_UNDEF)) {
        links_[symbol].gateway = place(relocator_.gatewayBytes, relocator_.gatewayBytes);
      }
    });
  }

  void placeSections(bool areVariables) {
    for (size_t i = 0; i < sections_.size(); ++i) {
      const Elf64_Shdr& section = sections_[i];
      if (!isLoaded(section) || holdsVariables(section) != areVariables) continue;
      // A length of zero ends the list of frames.
      const uint64_t ending = nameOf(section) == kFramesSection ? sizeof(uint32_t) : 0;
      sectionOffsets_[i] = place(section.sh_size + ending, section.sh_addralign);
    }
  }

  void placeCommons() {
    for (size_t i = 0; i < symbols_.size(); ++i) {
      if (symbols_[i].st_shndx == SHN_COMMON)
        links_[i].commonOffset = place(symbols_[i].st_size, symbols_[i].st_value);
    }
  }

  void map() {
    const uint64_t bytes = std::max<uint64_t>(size_, 1) + alignment_ - pageBytes_;
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) throw loadingFailure("map memory for code");
    image_.mapping = {static_cast<std::byte*>(start), bytes};
    base_ = image_.mapping.data() + (-reinterpret_cast<uintptr_t>(start) & (alignment_ - 1));
  }

  void copySections() {
    for (size_t i = 0; i < sections_.size(); ++i) {
      const Elf64_Shdr& section = sections_[i];
      if (!isLoaded(section)) continue;
      if (section.sh_type != SHT_NOBITS)
        std::ranges::copy(contentsOf<std::byte>(section), startOf(i));
      image_.sections.push_back({std::string(nameOf(section)), {startOf(i), section.sh_size}});
    }
    std::ranges::sort(image_.sections, {}, &NamedBytes::name);
  }

  /// The linker's own names for the two ends of a section.
  std::byte* findSectionEnd(std::string_view name) const {
    constexpr std::string_view kStart = "__start_";
    constexpr std::string_view kStop = "__stop_";
    if (name.starts_with(kStart))
      return bytesNamed(image_.sections, name.substr(kStart.size())).data();
    if (!name.starts_with(kStop)) return nullptr;
    return std::to_address(bytesNamed(image_.sections, name.substr(kStop.size())).end());
  }

  std::byte* findOutside(const Elf64_Sym& symbol) const {
    const std::string_view name = nameOf(symbol);
    void* address = findSectionEnd(name);
    if (address == nullptr && options_.resolve) address = options_.resolve(name);
    if (address == nullptr && options_.searchesProcess)
      address = dlsym(RTLD_DEFAULT, names_ + symbol.st_name);
    if (address == nullptr && ELF64_ST_BIND(symbol.st_info) != STB_WEAK) {
      throw Error(fmt::format("cannot load the code: '{}' is not defined", name));
    }
    return static_cast<std::byte*>(address);
  }

  void resolveSymbols() {
    for (size_t i = 1; i < symbols_.size(); ++i) {
      const Elf64_Sym& symbol = symbols_[i];
      if (ELF64_ST_TYPE(symbol.st_info) == STT_TLS) {
        throw Error(fmt::format("cannot load the code: '{}' is thread-local", nameOf(symbol)));
      }
      Link& link = links_[i];
      link.address = symbol.st_shndx == SHN_UNDEF    ? findOutside(symbol)
                     : symbol.st_shndx == SHN_COMMON ? base_ + link.commonOffset
                                                     : startOf(symbol.st_shndx) + symbol.st_value;
      if (link.gateway != kNoGateway)
        relocator_.writeGateway(base_ + link.gateway, reinterpret_cast<uintptr_t>(link.address));
      if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_LOCAL) {
        image_.symbols.push_back({std::string(nameOf(symbol)), {link.address, symbol.st_size}});
      }
    }
    std::ranges::sort(image_.symbols, {}, &NamedBytes::name);
  }

  void relocate(const Elf64_Rela& relocation, uint32_t section) const {
    const size_t symbol = ELF64_R_SYM(relocation.r_info);
    const Link& link = links_[symbol];
    if (!relocator_.apply(
            {.type = static_cast<uint32_t>(ELF64_R_TYPE(relocation.r_info)),
             .field = startOf(section) + relocation.r_offset,
             .symbol = reinterpret_cast<uintptr_t>(link.address),
             .addend = relocation.r_addend,
             .gateway = link.gateway == kNoGateway ? nullptr : base_ + link.gateway})) {
      throw Error(fmt::format("cannot load the code: '{}' is out of reach of section '{}'",
                              nameOf(symbols_[symbol]), nameOf(sections_[section])));
    }
  }

  void seal(uint64_t codeBytes) const {
    if (mprotect(base_, codeBytes, PROT_READ | PROT_EXEC) != 0)
      throw loadingFailure("make code executable");
    __builtin___clear_cache(reinterpret_cast<char*>(base_),
                            reinterpret_cast<char*>(base_ + codeBytes));
  }

  /// By rising priority. Those of the default priority lie in the section that has no suffix.
  std::vector<Image::Procedure> proceduresIn(std::string_view prefix) const {
    std::vector<Image::Procedure> procedures;
    for (const bool hasSuffix : {true, false}) {
      for (const auto& [name, bytes] : image_.sections) {
        if (!name.starts_with(prefix) || (name != prefix) != hasSuffix) continue;
        appendTo(procedures, std::span(reinterpret_cast<const Image::Procedure*>(bytes.data()),
                                       bytes.size() / sizeof(Image::Procedure)));
      }
    }
    return procedures;
  }

  void start() {
    image_.frames = bytesNamed(image_.sections, kFramesSection).data();
    if (image_.frames != nullptr) __register_frame(image_.frames);
    for (const Image::Procedure constructor : proceduresIn(".init_array")) constructor();
    image_.destructors = proceduresIn(".fini_array");
  }

  std::string_view object_;
  const LoadOptions& options_;
  Image& image_;
  const Relocator& relocator_ = *nativeTarget().relocator();
  const uint64_t pageBytes_ = sysconf(_SC_PAGESIZE);
  std::span<const Elf64_Shdr> sections_;
  std::span<const Elf64_Sym> symbols_;
  const char* names_;
  std::vector<uint64_t> sectionOffsets_;
  std::vector<Link> links_;  ///< Beside symbols_.
  uint64_t size_ = 0;
  uint64_t alignment_ = pageBytes_;
  std::byte* base_ = nullptr;
};

LoadedCode::LoadedCode(std::string_view object, const LoadOptions& options)
    : image_(std::make_unique<Image>()) {
  Loader(object, options, *image_).run();
}

LoadedCode::LoadedCode(LoadedCode&& other) noexcept = default;
LoadedCode& LoadedCode::operator=(LoadedCode&& other) noexcept = default;
LoadedCode::~LoadedCode() = default;

void* LoadedCode::find(std::string_view name) const {
  return bytesNamed(image_->symbols, name).data();
}

void* LoadedCode::require(std::string_view name) const {
  if (void* address = find(name)) return address;
  throw Error(fmt::format("the loaded code has no external symbol '{}'", name));
}

std::span<const std::byte> LoadedCode::section(std::string_view name) const {
  return bytesNamed(image_->sections, name);
}

}  // namespace tenon
