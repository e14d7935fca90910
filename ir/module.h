// A module: the symbols, data and functions that become one object file.
//
// A module does not hold function bodies. It holds a way to make each one, so that a large input is
// read, compiled and forgotten one function at a time, on any number of threads.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "tenon/ir/c_dialect.h"
#include "tenon/ir/debug/descriptions.h"
#include "tenon/ir/demands.h"
#include "tenon/ir/features.h"
#include "tenon/ir/mention.h"
#include "tenon/ir/promises.h"
#include "tenon/ir/signature.h"
#include "tenon/ir/support/error.h"
#include "tenon/ir/support/id.h"

namespace tenon {

class Function;

enum class Linkage : uint8_t {
  External,
  Weak,      ///< Another definition may replace this one; if only declared, it may be absent.
  Common,    ///< Zeroed data that the linker merges by name.
  Internal,  ///< Seen only in this module.
  Private,   ///< Internal, and left out of the symbol table.
};
enum class Visibility : uint8_t { Default, Hidden, Protected };
/// How a thread-local variable is found: by asking at run time, at an offset that the GOT holds, or
/// at one that the linker knows. Each promises more than the one before.
enum class ThreadModel : uint8_t { Dynamic, InitialExec, LocalExec };
enum class SymbolKind : uint8_t { Unknown, Function, Data, Label };

using FileId = Id<struct SourceFile>;
using SourceScopeId = Id<struct SourceScope>;

/// A place in one of Module::files. Line 0 is nowhere.
struct Location {
  FileId file;
  uint32_t line = 0;
  uint32_t column : 31 = 0;
  /// The instruction runs out of its line's turn, so a debugger should not stop there.
  bool isDisplaced : 1 = false;
  SourceScopeId scope;  ///< Of an instruction, in its function's SourceView.
  bool operator==(const Location&) const = default;
};

struct Symbol {
  std::string name;
  SymbolKind kind = SymbolKind::Unknown;
  Linkage linkage = Linkage::External;
  Visibility visibility = Visibility::Default;
  bool isDefined = false;
  bool isThreadLocal = false;
  ThreadModel threadModel = ThreadModel::Dynamic;  ///< The most general that code may use.
  /// The front end promises that the name resolves inside the linked image. LLVM's `dso_local`.
  bool isImageLocal = false;
  /// Though it is weak, every definition of it means the same: C++'s one-definition rule.
  bool hasOneMeaning = false;
  /// The front end lets the optimiser rely on this definition, whatever the linker may choose.
  bool isExact = false;
  /// Each module that uses it defines it, so one that does not may leave it out.
  bool isDiscardable = false;
  /// Code that Tenon cannot see may use it, even if it is module-local. `__attribute__((used))`.
  bool isKept = false;
  /// The linker must keep it too, even under --gc-sections. `__attribute__((retain))`.
  bool isRetained = false;
  /// It shares its section with no other symbol, so that the linker can drop it by itself.
  bool hasOwnSection = false;
  /// Tenon's own code uses it, whether or not the input does.
  bool isRuntime = false;
  /// An alias of a function that the loader calls, to learn which function this one is. `ifunc`.
  bool isIndirect = false;
  bool hasLabels = false;  ///< Symbols name blocks of this function, and data may hold them.
  bool isFar = false;      ///< Data that may lie any distance from the code.
  bool isInLargeSection = false;
  uint32_t alignment = 1;
  uint64_t prefix = 0;  ///< Unless it is 0, the 8 bytes before a function's entry.
  Id<Symbol> parent;  ///< The function that this one is declared inside, until nesting is lowered.
  Location origin;    ///< In Tenon's own input, for errors.
  DebugId description;  ///< Of a variable.
  std::string section;  ///< Empty for the usual one.
  std::string comdat;   ///< The group that the linker keeps one copy of; usually empty.

  bool isModuleLocal() const { return linkage >= Linkage::Internal; }
};
using SymbolId = Id<Symbol>;

/// Whether code may assume that `symbol` is in the same linked image, and so reach it without the
/// GOT or, if it is thread-local, at a fixed offset from the thread pointer.
inline bool bindsLocally(const Symbol& symbol, bool isPositionIndependent) {
  if (symbol.isIndirect | symbol.isFar) return false;
  if (symbol.isModuleLocal()) return true;
  if (!symbol.isDefined && symbol.linkage == Linkage::Weak) return false;
  if (symbol.visibility != Visibility::Default) return true;
  return !isPositionIndependent && (symbol.isDefined || symbol.isImageLocal);
}

/// `bytes` bytes at `offset` hold `symbol + addend`, less the address of `minus` if there is one.
struct DataAddress {
  uint64_t offset;
  uint8_t bytes;
  SymbolId symbol;
  int64_t addend = 0;
  SymbolId minus;
};

struct Data {
  SymbolId symbol;
  uint64_t size = 0;
  std::vector<uint8_t> bytes;          ///< Whatever lies past their end is zero.
  std::vector<DataAddress> addresses;  ///< By rising offset.
  bool isConstant = false;
  bool isMergeable = false;        ///< Its address means nothing, so equal constants may share it.
  bool storesZeros = false;        ///< It is in the file even if it is all zeros.
  bool isInZeroedSection = false;  ///< The section that its symbol names takes no room in the file.
};

/// `symbol` is another name for `target + offset`.
struct SymbolAlias {
  SymbolId symbol;
  SymbolId target;
  int64_t offset = 0;
};

/// A function that runs before or after `main`.
struct Initializer {
  static constexpr uint32_t kDefaultPriority = 65535;
  SymbolId function;
  uint32_t priority = kDefaultPriority;
  SymbolId key;  ///< If there is one, it runs only if the linker keeps this module's copy of that.
};

/// Assembly that stands outside any function.
struct TopLevelAssembly {
  std::string text;
  Location origin;  ///< In Tenon's own input, for errors.
};

/// A word in inline assembly, which may be a symbol's name.
struct AssemblyWord {
  std::string name;
  SymbolId local;  ///< The symbol of that name, if it is local to the same file.
};

/// Makes function bodies on demand. `read` may run on several threads at once.
class BodySource {
 public:
  virtual ~BodySource() = default;
  /// Fills the empty `function` with body number `index`, or throws a located Error.
  virtual void read(uint32_t index, Function& function) const = 0;
  /// Adds every symbol that the body names, and perhaps more. False if only `read` can tell.
  virtual bool listMentions(uint32_t /*index*/, std::vector<Mention>& /*mentions*/) const {
    return false;
  }
};

/// Gives a copy of `body`, whatever the index.
std::shared_ptr<const BodySource> storedBody(Function body);

/// Where a body comes from, which decides whether the optimiser takes it by default.
enum class Provenance : uint8_t { Tenon, Llvm, UnoptimizedLlvm };

struct Definition {
  SymbolId symbol;
  std::shared_ptr<const BodySource> source;
  uint32_t index = 0;
  Location location;  ///< In Tenon's own input, for errors.
  /// If there is one, the 4 bytes before the function hold the distance from it to this function,
  /// which lies in the same section.
  SymbolId companion;
  /// It was read from a listing of a function in `pieces`, which can be inspected but not compiled.
  bool isPartlyCompiled = false;
  Provenance provenance = Provenance::Tenon;
  uint32_t size = 40;  ///< A guess at its number of instructions.
};

class Module {
 public:
  explicit Module(unsigned pointerBits, const CDialect& ofTarget = {})
      : pointerType(Type::integer(pointerBits)), dialect(ofTarget) {}

  /// The symbol of this name, which is declared first if there is none.
  SymbolId intern(std::string_view name);
  /// The symbol of this name, or none.
  SymbolId find(std::string_view name) const;
  /// A new symbol, with a suffix if `name` is taken: for one that is local to an input file.
  SymbolId addUnique(std::string_view name);
  /// Likewise, for a definition that Tenon itself adds.
  SymbolId addInternal(std::string_view name, SymbolKind kind);
  /// Gives the module-local `symbol` a new name, so that a global can have its old one.
  void releaseName(SymbolId symbol, std::string_view suffix = {});

  /// Call once the inputs are read, so that runtimeSymbol() moves no other symbol.
  void reserveRuntimeSymbols();
  /// Between these, `symbols` keeps its size, so threads may read it. It ends in blanks, which only
  /// runtimeSymbol() fills.
  void freezeSymbols();
  void thawSymbols();
  /// A function or variable of libc or libgcc that generated code needs. Thread-safe.
  SymbolId runtimeSymbol(std::string_view name, SymbolKind kind = SymbolKind::Function);

  /// Adds a finished function, as the definition of its symbol.
  void define(Function function, Location location = {});
  /// Makes the body of `definition`.
  Function bodyOf(const Definition& definition);

  /// Also sets `usesReferences`.
  Type referenceType() {
    if (!usesReferences) usesReferences = true;  // Later calls may come from several threads.
    return Type::reference(pointerType.bits());
  }

  /// The type of a function value.
  Type closureType() { return collectsClosures ? referenceType() : pointerType; }

  /// Calls `visit` with each symbol that data, an alias or an initialiser names.
  template <class Visit>
  void forEachAddressInData(Visit visit) const {
    for (const Data& each : data) {
      for (const DataAddress& address : each.addresses) {
        visit(address.symbol);
        if (address.minus) visit(address.minus);
      }
    }
    for (const SymbolAlias& alias : aliases) visit(alias.target);
    for (const Initializer& each : constructors) visit(each.function);
    for (const Initializer& each : destructors) visit(each.function);
  }

  FileId internFile(std::string_view path);
  /// For a line table, which does not depend on the name or the form of LLVM IR.
  std::string listedPathOf(FileId file) const;
  Error errorAt(Location location, const std::string& cause) const;
  Error errorAbout(SymbolId symbol, const std::string& cause) const {
    return errorAt(symbols[symbol].origin, cause);
  }

  Type pointerType;
  CDialect dialect;
  /// Whether readers keep source locations, scopes and variables, for debuggers.
  bool keepsLocations = false;
  /// Whether a debugger must also be able to change those variables.
  bool keepsVariablesInMemory = false;
  /// Whether what is read next is for the optimiser, and so keeps its promises and inline bodies.
  bool keepsPromises = false;
  /// Whether what is read next embeds its own bitcode from before it was optimised, to check what
  /// it says of variables.
  bool expectsUnoptimizedCopy = false;
  /// Whether it may have references, and so gets a stack map for every call of every function.
  bool usesReferences = false;
  /// Whether any function is nested, or makes or calls a function value.
  bool usesNesting = false;
  /// Whether closures on the heap are collected objects, which references point to.
  bool collectsClosures = false;
  /// Whether it has inline assembly that is not blank, so that only an assembler can finish it.
  bool hasAssembly = false;
  std::vector<TopLevelAssembly> topLevelAssembly;
  std::string assemblerDirectives;  ///< For that, as in a Function.
  Features features = 0;            ///< Of each function that does not state its own.
  std::vector<AssemblyWord> assemblyWords;
  Demands demands;
  uint32_t linkedFiles = 0;
  IdVector<SymbolId, Symbol> symbols;
  std::vector<Definition> functions;
  /// Of functions that are defined elsewhere. The optimiser may copy them, and then drops them.
  std::vector<Definition> inlineBodies;
  std::vector<Data> data;
  std::vector<SymbolAlias> aliases;
  std::vector<Initializer> constructors;
  std::vector<Initializer> destructors;
  IdVector<AggregateId, Aggregate> aggregates;
  IdVector<FileId, std::string> files;
  Vector<FileId> irFiles;  ///< Those of LLVM IR, whose lines only errors name.
  Descriptions descriptions;
  IdVector<AliasTag, AliasPath> aliasPaths;
  uint32_t aliasTypes = 0;  ///< How many numbers those have used up.

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::string unusedName(std::string_view name);

  std::unordered_map<std::string, SymbolId, NameHash, std::equal_to<>> symbolsByName_;
  std::unordered_map<std::string, FileId, NameHash, std::equal_to<>> filesByPath_;
  uint32_t nextSuffix_ = 1;
  std::mutex runtimeMutex_;
  SymbolId firstBlank_;  ///< None unless the symbols are frozen.
};

}  // namespace tenon
