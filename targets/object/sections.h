// Chooses the section of each function and datum, for the object file and for assembly text alike.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/ir/module.h"

namespace tenon {

struct ObjectFormat;

inline constexpr uint32_t kLargeSection = 0x10000000;  ///< SHF_X86_64_LARGE.

/// Two sections are one if their names and groups are equal.
struct Section {
  std::string name;
  uint32_t type;           ///< An ELF SHT_ value.
  uint32_t flags = 0;      ///< ELF SHF_ bits, without SHF_GROUP.
  uint32_t entrySize = 0;  ///< The unit in which the linker merges its contents.
  std::string group;       ///< The signature of its comdat group, if it has one.

  bool operator==(const Section&) const = default;
};

/// A C compiler's options of the same names.
struct SectionOptions {
  bool functionSections = false;
  bool dataSections = false;
  bool zeroInitializedInBss = true;
};
/// Call once the module has all its definitions.
void applySectionOptions(const SectionOptions& options, Module& module);
/// Likewise. Marks what is beyond Demands::largestNearData, which code then reaches through the
/// GOT.
void placeFarData(Module& module, const ObjectFormat& format);

Section codeSection(const Symbol& function, bool isCold);
Section jumpTableSection(const Symbol& function);
Section stackMapSection(const Symbol& function);
Section exceptionTableSection(const Symbol& function);
/// For the addresses of personalities and of types, which exception tables share.
Section cellSection();
Section literalSection(unsigned bytes);
/// For a literal that the linker or the loader fills.
Section linkedLiteralSection(const Symbol& function);
Section constructorSection(const Initializer& constructor, const Module& module);
Section destructorSection(const Initializer& destructor, const Module& module);

/// The words of the note that says how the code is hardened; none if it is not.
std::vector<uint32_t> protectionNote(const Demands& demands, const ObjectFormat& format);
Section propertySection();

/// An object has the section `marker` if Tenon's own code in it calls the library that `flag`
/// links. The program may not ask for that library, since another compiler uses an instruction.
struct SupportLibrary {
  std::string_view flag;
  std::string_view marker;
};
inline constexpr SupportLibrary kLibm{"-lm", ".tenon.needs.libm"};
inline constexpr SupportLibrary kLibatomic{"-latomic", ".tenon.needs.libatomic"};
inline constexpr SupportLibrary kLibstdcxx{"-lstdc++", ".tenon.needs.libstdcxx"};
inline constexpr std::array kSupportLibraries{&kLibm, &kLibatomic, &kLibstdcxx};

/// Empty ones, which speak by their presence: those markers, and the note that the stack need not
/// be executable.
std::vector<Section> markerSections(const Module& module);

/// A section that the source names is writable if any datum in it is, so data is placed with the
/// whole module in view.
class DataSections {
 public:
  explicit DataSections(const Module& module);
  /// Not for a common symbol, which has no section.
  Section of(const Data& data) const;

 private:
  Section namedSection(const Data& data) const;

  const Module& module_;
  std::vector<std::string_view> writableNames_;  ///< Sorted.
};

/// Whether the linker allocates `symbol`. Other symbols of common linkage are written as weak.
inline bool isCommon(const Symbol& symbol) {
  return symbol.linkage == Linkage::Common && !symbol.isThreadLocal && symbol.section.empty() &&
         !symbol.isInLargeSection;
}
inline bool isWeak(const Symbol& symbol) {
  return symbol.linkage == Linkage::Weak ||
         (symbol.linkage == Linkage::Common && !isCommon(symbol));
}

/// The name in an object or in assembly. A private one begins with ".L", which tools hide.
std::string linkerNameOf(const Symbol& symbol);

}  // namespace tenon
