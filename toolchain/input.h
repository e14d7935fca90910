// The files that a command is given, and which target they are for.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "tenon/ir/support/source_text.h"
#include "tenon/targets/target.h"

namespace tenon {

enum class Language : uint8_t {
  Unknown,
  // What Tenon compiles.
  C,
  PreprocessedC,
  Cxx,
  PreprocessedCxx,
  Llvm,
  Bitcode,
  Tiger,
  Tenon,
  // What it hands to other tools.
  Header,
  CxxHeader,
  Assembly,
  AssemblyWithMacros,
  Linkable,  ///< An object, an archive or a shared library.
  Executable,
};

/// For messages.
inline constexpr std::string_view kCompiledExtensions = ".c, .cpp, .ll, .bc, .tn and .tig";

/// By the file's extension alone.
Language languageOf(std::string_view path);
/// By a name that `-x` takes.
Language languageNamed(std::string_view name);
/// The name that clang's and gcc's `-x` takes.
std::string_view nameOf(Language language);

struct Translation;

struct Input {
  /// Without a language, the extension decides; failing that, the contents. "-" is standard input.
  static Input fromFile(const std::string& path, Language language = Language::Unknown);
  /// `name` has the extension of the text's language.
  static Input fromText(const std::string& name, std::string_view text);

  bool isCompiledByTenon() const { return language <= Language::Tenon; }
  bool isCOrCxx() const { return language >= Language::C && language <= Language::PreprocessedCxx; }
  bool isLlvm() const { return language == Language::Llvm || language == Language::Bitcode; }
  bool isPreprocessed() const {
    return language == Language::PreprocessedC || language == Language::PreprocessedCxx;
  }
  bool isCxx() const { return language == Language::Cxx || language == Language::PreprocessedCxx; }
  bool isAssembly() const {
    return language == Language::Assembly || language == Language::AssemblyWithMacros;
  }
  bool isHeader() const { return language == Language::Header || language == Language::CxxHeader; }
  /// What its outputs are named after: the name, without directory and extension.
  std::string stem() const;

  SourceText source;
  Language language;
  /// Whether another program can open it by name, and read it afresh.
  bool isFile;
  /// Set once it is ready for a reader.
  std::shared_ptr<const Translation> translation;
};

/// `requested`, else the target that the inputs were made for, else the host. Throws an Error if an
/// input was made for another.
const Target& chooseTarget(std::span<const Input> inputs, const Target* requested);

/// Such as "x86_64, aarch64, arm".
std::string listTargetNames();

}  // namespace tenon
