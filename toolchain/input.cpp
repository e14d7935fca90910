#include "tenon/toolchain/input.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "tenon/frontends/llvm/reader.h"
#include "tenon/toolchain/system/files.h"
#include "tenon/toolchain/tools.h"

namespace tenon {
namespace {

struct Spelling {
  Language language;
  std::string_view extension;
  std::string_view name;
};
constexpr auto kSpellings = std::to_array<Spelling>({
    {Language::C, ".c", "c"},
    {Language::PreprocessedC, ".i", "cpp-output"},
    {Language::Cxx, ".cpp", "c++"},
    {Language::Cxx, ".cc", "c++"},
    {Language::Cxx, ".cxx", "c++"},
    {Language::Cxx, ".c++", "c++"},
    {Language::Cxx, ".cp", "c++"},
    {Language::Cxx, ".C", "c++"},
    {Language::PreprocessedCxx, ".ii", "c++-cpp-output"},
    {Language::Llvm, ".ll", "ir"},
    {Language::Llvm, ".ll", "ll"},
    {Language::Bitcode, ".bc", "ir"},
    {Language::Tiger, ".tig", "tiger"},
    {Language::Tenon, ".tn", "tn"},
    {Language::Header, ".h", "c-header"},
    {Language::CxxHeader, ".hpp", "c++-header"},
    {Language::CxxHeader, ".hh", "c++-header"},
    {Language::CxxHeader, ".hxx", "c++-header"},
    {Language::CxxHeader, ".H", "c++-header"},
    {Language::Assembly, ".s", "assembler"},
    {Language::AssemblyWithMacros, ".S", "assembler-with-cpp"},
    {Language::AssemblyWithMacros, ".sx", "assembler-with-cpp"},
    {Language::Linkable, ".o"},
    {Language::Linkable, ".a"},
    {Language::Linkable, ".so"},
});

template <class Field>
Spelling findSpelling(Field Spelling::* field, const Field& wanted) {
  const auto found = std::find_if(kSpellings.begin(), kSpellings.end(),
                                  [&](const Spelling& each) { return each.*field == wanted; });
  return found == kSpellings.end() ? Spelling{Language::Unknown} : *found;
}

/// The fields that matter here lie at the same offsets in both classes.
std::optional<Elf32_Ehdr> elfHeaderOf(std::string_view bytes) {
  Elf32_Ehdr header;
  if (!bytes.starts_with(ELFMAG) || bytes.size() < sizeof header) return {};
  std::memcpy(&header, bytes.data(), sizeof header);
  return header;
}

bool hasLineStarting(std::string_view text, const std::string& start) {
  return text.starts_with(start) || text.contains('\n' + start);
}

Language guessLanguage(const SourceText& source) {
  const std::string_view text = source.text();
  if (const auto header = elfHeaderOf(text)) {
    const bool isLibrary = baseNameOf(source.name()).contains(".so.");
    return header->e_type == ET_REL || isLibrary ? Language::Linkable : Language::Executable;
  }
  if (text.starts_with("!<arch>\n")) return Language::Linkable;
  if (isBitcode(text)) return Language::Bitcode;
  if (!extensionOf(source.name()).empty()) return Language::Unknown;
  if (hasLineStarting(text, "target triple") || hasLineStarting(text, "define ")) {
    return Language::Llvm;
  }
  return hasLineStarting(text, "#include") ? Language::C : Language::Tenon;
}

Input identify(SourceText source, Language language, bool isFile) {
  if (language == Language::Unknown) language = languageOf(source.name());
  if (language == Language::Unknown) language = guessLanguage(source);
  if (language == Language::Llvm && isBitcode(source.text())) language = Language::Bitcode;
  if (language == Language::Unknown) {
    throw Error(fmt::format("cannot tell what '{}' holds; Tenon compiles {} files", source.name(),
                            kCompiledExtensions));
  }
  return {std::move(source), language, isFile};
}

/// The target that an input was made for. It is portable if `name` is empty.
struct Origin {
  std::string name;
  const Target* target = nullptr;
};

Origin originOfElf(const Elf32_Ehdr& header) {
  const unsigned wordBytes = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
  for (const Target* target : allTargets()) {
    if (target->format.machine == header.e_machine && target->registers.wordBytes == wordBytes) {
      return {std::string(target->platform.name), target};
    }
  }
  return {fmt::format("ELF machine {}", header.e_machine)};
}

Origin originOf(const Input& input) {
  const std::string_view text = input.source.text();
  if (const auto header = elfHeaderOf(text); header && !input.isCompiledByTenon()) {
    return originOfElf(*header);
  }
  const std::string triple = input.isLlvm() ? llvmTripleOf(input.source) : "";
  return {triple, findTarget(triple)};
}

/// Points at the triple, where the text has one.
Error errorAbout(const Input& input, const std::string& cause) {
  if (!input.isLlvm()) return Error(fmt::format("{}: {}", input.source.name(), cause));
  return errorAboutTriple(input.source, cause);
}

}  // namespace

Language languageOf(std::string_view path) {
  // The capitals in .C, .H and .S mean other languages.
  const std::string_view extension = extensionOf(path);
  const bool keepsCase = extension == ".C" || extension == ".H" || extension == ".S";
  const std::string folded = foldedExtensionOf(path);
  return findSpelling(&Spelling::extension, keepsCase ? extension : std::string_view(folded))
      .language;
}

Language languageNamed(std::string_view name) {
  return name.empty() ? Language::Unknown : findSpelling(&Spelling::name, name).language;
}

std::string_view nameOf(Language language) {
  return findSpelling(&Spelling::language, language).name;
}

Input Input::fromFile(const std::string& path, Language language) {
  return identify(SourceText::fromFile(path), language, isRegularFile(path));
}

Input Input::fromText(const std::string& name, std::string_view text) {
  return identify(SourceText::fromString(name, text), Language::Unknown, false);
}

std::string Input::stem() const {
  return isFile ? withExtension(baseNameOf(source.name()), "") : "stdin";
}

const Target& chooseTarget(std::span<const Input> inputs, const Target* requested) {
  const Target* chosen = requested;
  for (const Input& input : inputs) {
    const Origin origin = originOf(input);
    if (origin.name.empty()) continue;
    if (origin.target == nullptr) {
      throw errorAbout(input, fmt::format("this file is for '{}', but Tenon's targets are {}",
                                          origin.name, listTargetNames()));
    }
    if (chosen != nullptr && chosen->platform.name != origin.target->platform.name) {
      throw errorAbout(input,
                       fmt::format("this file is for '{}', so it cannot be used for target {}",
                                   origin.name, chosen->platform.name));
    }
    if (chosen == nullptr) chosen = origin.target;
  }
  if (chosen == nullptr) chosen = hostTarget();
  if (chosen != nullptr) return *chosen;
  throw Error("this machine is not a target; give --target, one of " + listTargetNames());
}

std::string listTargetNames() {
  std::string names;
  for (const Target* target : allTargets()) {
    names.append(names.empty() ? "" : ", ").append(target->platform.name);
  }
  return names;
}

}  // namespace tenon
