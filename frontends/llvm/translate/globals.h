// Turns a file's globals into the module's symbols, data and function definitions.
//
// A reader adds its named metadata and comdats, declares its variables and aliases and then its
// functions, and finishes. Every symbol is linked before any initialiser is read, because
// initialisers refer forwards.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <unordered_set>

#include "tenon/frontends/llvm/translate/file.h"
#include "tenon/ir/linking.h"

namespace tenon::ll {

/// What a file says of one global.
struct Declaration {
  std::string_view name;  ///< LLVM's, which outlives the file's bodies.
  Symbol symbol;
  const char* at;
  Location location;
  FunctionAttributes attributes;
  bool isUnnamed = false;  ///< Its address means nothing.
  bool isInitializedOutside = false;
  Vector<NodeId> descriptions;
};

/// What a word before a global's type says. Null if it changes nothing.
using Qualifier = void (*)(Declaration&);

inline constexpr auto kQualifiers = keywords<Qualifier>({
    {"external", [](Declaration& it) { it.symbol.isDefined = false; }},
    {"available_externally", [](Declaration& it) { it.symbol.isDefined = false; }},
    {"extern_weak",
     [](Declaration& it) {
       it.symbol.isDefined = false;
       it.symbol.linkage = Linkage::Weak;
     }},
    {"weak", [](Declaration& it) { it.symbol.linkage = Linkage::Weak; }},
    {"weak_odr",
     [](Declaration& it) {
       it.symbol.linkage = Linkage::Weak;
       it.symbol.hasOneMeaning = true;
     }},
    {"linkonce",
     [](Declaration& it) {
       it.symbol.linkage = Linkage::Weak;
       it.symbol.isDiscardable = true;
     }},
    {"linkonce_odr",
     [](Declaration& it) {
       it.symbol.linkage = Linkage::Weak;
       it.symbol.hasOneMeaning = it.symbol.isDiscardable = true;
     }},
    {"common", [](Declaration& it) { it.symbol.linkage = Linkage::Common; }},
    {"internal", [](Declaration& it) { it.symbol.linkage = Linkage::Internal; }},
    {"private", [](Declaration& it) { it.symbol.linkage = Linkage::Private; }},
    {"hidden", [](Declaration& it) { it.symbol.visibility = Visibility::Hidden; }},
    {"protected", [](Declaration& it) { it.symbol.visibility = Visibility::Protected; }},
    {"dso_local", [](Declaration& it) { it.symbol.isImageLocal = true; }},
    {"thread_local", [](Declaration& it) { it.symbol.isThreadLocal = true; }},
    {"unnamed_addr", [](Declaration& it) { it.isUnnamed = true; }},
    {"externally_initialized", [](Declaration& it) { it.isInitializedOutside = true; }},
    {"appending"},
    {"default"},
    {"dso_preemptable"},
    {"local_unnamed_addr"},
});

/// Any other attachment of a global is a hint.
inline constexpr WordList kRefusedAttachments =
    "absolute_symbol exclude implicit.ref kcfi_type pcsections";

inline bool isReserved(std::string_view name) { return name.starts_with("llvm."); }
/// The name in the object file.
std::string symbolNamed(std::string name);

struct BodyEntry {
  size_t index;  ///< Among those of its file.
  size_t size;   ///< As in a Definition.
};

class ModuleTranslator {
 public:
  enum class Storage : uint8_t { Variable, Constant, Alias };
  /// Completes `data` with the value of the global that has this place in the file's `globals`.
  using ReadValue = std::function<void(uint32_t global, LlType, Data& data, bool onlyMentions)>;

  ModuleTranslator(std::shared_ptr<LlvmFile> file, const TypeTable& types, const Cursor& in,
                   Module& module, Linker::IsAliased isAliased);

  /// Once every node is indexed. Refuses named metadata that is no hint.
  void addMetadata(Metadata& metadata, std::span<const std::pair<std::string_view, Datum>> named);
  /// For inline assembly, or that outside any function.
  void noteAssembly(const std::string& text);
  /// False if that `kind` is not supported.
  bool addComdat(std::string name, std::string_view kind);

  void putInComdat(Symbol& symbol, std::string comdat) const;
  void attach(Declaration& global, std::string_view kind, Datum node, const char* at) const;
  void checkCodeModel(std::string_view model, const char* at) const;

  void addVariable(Declaration& global, Storage storage, LlType type);
  /// `hasVectorOver` says whether its prototype passes a vector of over so many bits. Gives whether
  /// it takes the function's body.
  bool addFunction(Declaration& global, std::optional<BodyEntry> body,
                   const std::function<bool(unsigned)>& hasVectorOver);
  /// For a `blockaddress`. None if the module does not take the function from this file.
  SymbolId addLabel(uint32_t function, std::string_view block);
  void finish(const ReadValue& readValue);

 private:
  /// A variable or an alias whose value is still to be read.
  struct Variable {
    uint32_t global;
    std::string_view name;
    const char* at;
    Storage storage;
    LlType type;
    bool isUnnamed;
    FunctionAttributes attributes;
  };

  Global& addGlobal(Declaration& declared);
  void define(const Variable& variable, const ReadValue& readValue);
  bool isUnoptimizedCopy(std::string_view name) const;
  void readUnoptimizedCopy(Data& data);
  void obeySectionPragma(const FunctionAttributes& attributes, Data& data);
  void addInitializers(const Variable& list, const Data& data, std::vector<Initializer>& all) const;

  std::shared_ptr<LlvmFile> file_;
  const TypeTable& types_;
  const Cursor& in_;
  Module& module_;
  Linker linker_;
  bool allowsInterposition_ = false;  ///< Of what is not `dso_local`.
  bool hasDefinitions_ = false;
  std::unordered_set<std::string> undeduplicated_;  ///< Comdats.
  std::set<std::string> assemblyWords_;
  std::vector<Variable> variables_;
};

}  // namespace tenon::ll
