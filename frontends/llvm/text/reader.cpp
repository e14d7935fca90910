// Turns a file's outline into the module's symbols, data and function definitions.
//
// Every symbol is linked before any initialiser is read, because initialisers refer forwards.

#include "tenon/frontends/llvm/reader.h"

#include <fmt/core.h>

#include <charconv>
#include <memory>
#include <optional>
#include <unordered_set>

#include "tenon/frontends/llvm/text/data.h"
#include "tenon/frontends/llvm/text/outline.h"
#include "tenon/ir/assembly_dialect.h"
#include "tenon/ir/linking.h"

namespace tenon {
namespace ll {
namespace {

/// What a word before a global's type says. Null if it changes nothing.
using Qualifier = void (*)(Symbol&);

template <auto kField, auto kValue>
void set(Symbol& symbol) {
  symbol.*kField = kValue;
}

void setOneMeaning(Symbol& symbol) {
  symbol.linkage = Linkage::Weak;
  symbol.hasOneMeaning = true;
}

template <Qualifier kOther>
void setDiscardable(Symbol& symbol) {
  kOther(symbol);
  symbol.isDiscardable = true;
}

constexpr auto kQualifiers = keywords<Qualifier>({
    {"external", set<&Symbol::isDefined, false>},
    {"available_externally", set<&Symbol::isDefined, false>},
    {"extern_weak",
     [](Symbol& symbol) {
       symbol.isDefined = false;
       symbol.linkage = Linkage::Weak;
     }},
    {"weak", set<&Symbol::linkage, Linkage::Weak>},
    {"weak_odr", setOneMeaning},
    {"linkonce", setDiscardable<set<&Symbol::linkage, Linkage::Weak>>},
    {"linkonce_odr", setDiscardable<setOneMeaning>},
    {"common", set<&Symbol::linkage, Linkage::Common>},
    {"internal", set<&Symbol::linkage, Linkage::Internal>},
    {"private", set<&Symbol::linkage, Linkage::Private>},
    {"hidden", set<&Symbol::visibility, Visibility::Hidden>},
    {"protected", set<&Symbol::visibility, Visibility::Protected>},
    {"dso_local", set<&Symbol::isImageLocal, true>},
    {"thread_local", set<&Symbol::isThreadLocal, true>},
    {"unnamed_addr"},
    {"appending"},
    {"default"},
    {"dso_preemptable"},
    {"local_unnamed_addr"},
    {"externally_initialized"},
});

constexpr auto kThreadModels = keywords<ThreadModel>({{"localdynamic", ThreadModel::Dynamic},
                                                      {"initialexec", ThreadModel::InitialExec},
                                                      {"localexec", ThreadModel::LocalExec}});

/// Marks for instrumentation that is in the IR by now.
constexpr WordList kHarmlessProperties =
    "no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit";
/// Any other attachment is a hint.
constexpr WordList kRefusedAttachments =
    "absolute_symbol exclude implicit.ref kcfi_type pcsections";

/// The name in the object file.
std::string symbolNameOf(std::string_view spelling) {
  if (isDigit(spelling[0])) return fmt::format("__unnamed_{}", spelling);
  if (spelling[0] == '"') spelling = spelling.substr(1, spelling.size() - 2);
  std::string name = unescaped(spelling);
  // This mark forbids mangling, which ELF does not do anyway.
  if (name.starts_with('\1')) name.erase(0, 1);
  return name;
}

bool isReserved(std::string_view name) { return name.starts_with("llvm."); }

class ModuleReader {
 public:
  ModuleReader(const SourceText& source, Module& module)
      : module_(module),
        file_(std::make_shared<File>(source, module)),
        in_(file_->source, source.text().begin()),
        linker_(module, [this](std::string_view name) { return isAliased(name); }) {}

  void run() {
    parts_ = outline(*file_, module_);
    if (file_->keepsPromises) file_->metadata.findAliasTags(module_);
    if (module_.keepsLocations) file_->debugNodes.describe(file_->metadata, module_);
    file_->types.readDefinitions(in_, parts_.types);
    for (const char* at : parts_.comdats) readComdat(at);
    file_->globals.reserve(parts_.entities.size());
    module_.symbols.reserve(module_.symbols.size() + parts_.entities.size());

    for (const Outline::Entity& entity : parts_.entities) {
      in_.moveTo(entity.start);
      if (in_.peek() == '@') {
        declareVariable(entity);
      } else {
        declareFunction(entity);
      }
    }
    for (const char* at : parts_.blockAddresses) declareLabel(at);
    DataReader data(*file_, module_);
    for (const Variable& variable : variables_) define(variable, data);
    linker_.finish();
    for (const std::string& word : parts_.assemblyWords) {
      const auto global = file_->globalNames.find(word);
      const SymbolId symbol = global ? file_->globals[*global].symbol : SymbolId();
      const bool isLocal = symbol && module_.symbols[symbol].isModuleLocal();
      module_.assemblyWords.push_back({word, isLocal ? symbol : SymbolId()});
    }
  }

 private:
  /// A variable or an alias whose value is still to be read.
  struct Variable {
    std::string_view name;
    const char* value;
    LlType type;
    Data data;
    bool isAlias;
    FunctionAttributes attributes;
  };

  bool isAliased(std::string_view name) {
    if (!aliased_) {
      aliased_.emplace();
      Scanner in = in_;
      for (const Outline::Entity& entity : parts_.entities) {
        in.moveTo(entity.start);
        const std::string_view line = in.restOfLine();
        if (line[0] != '@' || line.find(" alias ") == line.npos || line.ends_with('@')) continue;
        in.moveTo(&line[line.rfind('@') + 1]);
        if (isOfClass(in.peek(), kInName) || line.rfind("@\"") == line.rfind('@'))
          aliased_->insert(symbolNameOf(in.readName()));
      }
    }
    return aliased_->contains(std::string(name));
  }

  void readComdat(const char* at) {
    in_.moveTo(at);
    std::string name = symbolNameOf(in_.readName('$'));
    in_.expect('=');
    in_.expect("comdat");
    if (in_.accept("nodeduplicate") || in_.accept("noduplicates")) {
      undeduplicated_.insert(std::move(name));
    } else if (!in_.accept("any")) {
      in_.refuse(in_.position(), "kind of comdat");
    }
  }

  /// Gives whether the symbol's address means nothing.
  bool readQualifiers(Symbol& symbol) {
    bool isUnnamed = false, isInitializedOutside = false;
    while (const Keyword<Qualifier>* word = kQualifiers.match(in_.position())) {
      in_.advance(word->text.size());
      if (word->meaning) word->meaning(symbol);
      isUnnamed |= word->text == "unnamed_addr";
      isInitializedOutside |= word->text == "externally_initialized";
      if (!symbol.isThreadLocal || !in_.accept('(')) continue;
      symbol.threadModel = in_.expect(kThreadModels, "a model of thread-local storage");
      in_.expect(')');
    }
    // LLVM leaves `dso_local` out where it is implied.
    const bool mayBeAbsent = !symbol.isDefined && symbol.linkage == Linkage::Weak;
    symbol.isImageLocal |=
        symbol.isModuleLocal() || (symbol.visibility != Visibility::Default && !mayBeAbsent);
    const bool isReplaceable = symbol.linkage == Linkage::Weak ||
                               symbol.linkage == Linkage::Common ||
                               (file_->allowsInterposition && !symbol.isImageLocal);
    symbol.isExact =
        symbol.isDefined && (symbol.hasOneMeaning || !isReplaceable) && !isInitializedOutside;
    return isUnnamed;
  }

  /// Reads a section, a comdat or an alignment, if there is one here.
  bool readPlacement(Symbol& symbol) {
    if (in_.accept("align")) {
      symbol.alignment = in_.readAlignment();
    } else if (in_.accept("section")) {
      symbol.section = unescaped(in_.readString());
    } else if (in_.accept("comdat")) {
      symbol.comdat = symbol.name;
      if (in_.accept('(')) {
        symbol.comdat = symbolNameOf(in_.readName('$'));
        in_.expect(')');
      }
      // Every copy of such a group stays, and it only promises that its members stay together.
      if (undeduplicated_.contains(symbol.comdat)) {
        symbol.comdat.clear();
        symbol.isRetained = true;
      }
    } else {
      return false;
    }
    return true;
  }

  void readAttachments(Symbol& symbol) {
    for (const char* start = in_.position(); in_.accept('!'); start = in_.position()) {
      const std::string_view kind = in_.readName();
      if (kRefusedAttachments.contains(kind)) in_.refuse(start, "metadata");
      const char* node = in_.position();
      in_.expect('!');
      in_.peek() == '{' ? in_.readList('{', '}', [&] { in_.skipItem(); })
                        : static_cast<void>(in_.readName());
      in_.skipParentheses();
      if (kind == "dbg" && module_.keepsLocations && symbol.kind == SymbolKind::Data)
        descriptions_.push_back(nodeNamed({node, in_.position()}));
      if (kind == "func_sanitize") symbol.prefix = prefixIn({node, in_.position()});
    }
  }

  /// The two words before a function by which -fsanitize=function knows its type.
  uint64_t prefixIn(std::string_view node) const {
    const auto fields = file_->metadata.fieldsOf(node);
    std::array<int32_t, 2> words{};
    for (size_t i = 0; i < words.size(); ++i) {
      if (fields.size() != words.size() ||
          std::from_chars(fields[i].begin(), fields[i].end(), words[i]).ec != std::errc()) {
        in_.failAt(node.begin(), "this form of '!func_sanitize' is not supported");
      }
    }
    return std::bit_cast<uint64_t>(words);
  }

  void readVariableProperties(Symbol& symbol) {
    while (in_.accept(',')) {
      const char* start = in_.position();
      if (in_.peek() == '!') {
        readAttachments(symbol);
      } else if (in_.accept("code_model")) {
        // The module's own flag says the same of all large data.
        if (in_.readString() != "small" && !module_.demands.largestNearData)
          in_.refuse(start, "property");
      } else if (!readPlacement(symbol) && !kHarmlessProperties.contains(in_.readName())) {
        in_.refuse(start, "property");
      }
    }
  }

  /// They follow its properties, or else end the text of its `value`.
  FunctionAttributes readVariableAttributes(std::string_view value) {
    const size_t last = value.find_last_not_of("0123456789 \t\r");
    if (last != value.npos && value[last] == '#')
      in_.fail("a variable's attributes are not supported unless an alignment comes before them");
    FunctionAttributes attributes;
    const char* start = in_.position();
    while ((in_.peek() == '#' || in_.peek() == '"') && file_->attributes.read(in_, attributes)) {
    }
    if (attributes.refusal) in_.failAt(start, attributes.refusal->cause);
    return attributes;
  }

  /// `#pragma clang section` names one for each kind of data.
  void obeySectionPragma(const FunctionAttributes& attributes, Data& data) {
    Symbol& symbol = module_.symbols[data.symbol];
    if (!attributes.requests || !symbol.section.empty() || symbol.isThreadLocal ||
        symbol.linkage == Linkage::Common)
      return;
    const bool isZeroed =
        data.addresses.empty() && std::ranges::count(data.bytes, 0) == std::ssize(data.bytes);
    const Request kind =
        data.isConstant
            ? (data.addresses.empty() ? Request::ConstantSection : Request::RelocatedSection)
            : (isZeroed ? Request::ZerosSection : Request::DataSection);
    if (attributes[kind] == nullptr) return;
    symbol.section = *attributes[kind];
    data.isInZeroedSection = kind == Request::ZerosSection;
  }

  Global& addGlobal(std::string_view name, Symbol symbol, const Outline::Entity& entity) {
    if (file_->globalNames.intern(name) < file_->globals.size()) {
      in_.failAt(entity.start, fmt::format("'@{}' is defined more than once", name));
    }
    Global& global = file_->globals.emplace_back();
    if (isReserved(name) || symbol.section == "llvm.metadata") return global;
    global.isThreadLocal = symbol.isThreadLocal;
    const Linker::Linked linked = linker_.link(std::move(symbol), entity.location);
    global.symbol = linked.symbol;
    global.definition = linked.definition;
    return global;
  }

  void declareVariable(const Outline::Entity& entity) {
    const std::string_view name = in_.readName('@');
    in_.expect('=');
    Symbol symbol{.name = symbolNameOf(name), .kind = SymbolKind::Data, .isDefined = true};
    const bool isUnnamed = readQualifiers(symbol);
    const char* kind = in_.position();
    if (in_.accept("addrspace")) in_.refuse(kind, "kind of global");
    symbol.isIndirect = in_.accept("ifunc");
    const bool isAlias = symbol.isIndirect || in_.accept("alias");
    const bool isConstant = !isAlias && in_.accept("constant");
    if (!isAlias && !isConstant) in_.expect("global");

    TypeReader& types = file_->types;
    const bool hasData = symbol.isDefined && !isAlias;
    const LlType type = hasData ? types.readSized(in_) : types.read(in_);
    if (type.is(LlType::Kind::Function)) symbol.kind = SymbolKind::Function;
    if (hasData) symbol.alignment = types.alignmentOf(type);
    if (isAlias) in_.expect(',');
    const char* value = in_.position();
    in_.skipItem();
    const char* end = in_.position();
    readVariableProperties(symbol);
    const FunctionAttributes attributes = readVariableAttributes({value, end});

    const bool isWanted = symbol.isDefined && isReserved(name);
    const Global& global = addGlobal(name, std::move(symbol), entity);
    for (const NodeId node : std::exchange(descriptions_, {})) {
      if (global.symbol) file_->debugNodes.place(file_->metadata, node, global.symbol, module_);
    }
    if (!global.definition && !isWanted) return;
    Data data{.symbol = global.definition, .isConstant = isConstant};
    data.isMergeable = isConstant && isUnnamed;
    variables_.push_back({name, value, type, std::move(data), isAlias, attributes});
  }

  void declareFunction(const Outline::Entity& entity) {
    in_.readName();
    Symbol symbol{.kind = SymbolKind::Function, .isDefined = entity.open != nullptr};
    readAttachments(symbol);
    readQualifiers(symbol);
    const char* prototype = in_.position();
    // What a declaration takes and returns matters only where it is called.
    while (in_.peek() != '@') {
      if (in_.atLineEnd()) in_.failExpecting("the function's name");
      in_.peek() == '"' ? static_cast<void>(in_.readString()) : in_.advance(1);
    }
    const std::string_view name = in_.readName('@');
    symbol.name = symbolNameOf(name);
    if (in_.peek() != '(') in_.expect('(');
    in_.skipParentheses();
    const std::string_view signature(prototype, in_.position());
    const char* personality = nullptr;
    const FunctionAttributes attributes = readFunctionProperties(symbol, personality);
    const auto mostPassedBits = attributes.mostPassedBits(module_.dialect.system);
    const bool hasPrivateAbi = mostPassedBits && hasVectorOver(*mostPassedBits, signature);
    const bool isExported = !symbol.isModuleLocal();
    const bool isAvailableExternally = entity.open != nullptr && !symbol.isDefined;
    symbol.isKept = attributes.has(attribute::kNaked);
    if (attributes[Request::Section] && symbol.section.empty())
      symbol.section = *attributes[Request::Section];

    const uint32_t index = file_->globals.size();
    Global& global = addGlobal(name, std::move(symbol), entity);
    global.attributes = attributes;
    global.hasPrivateAbi = hasPrivateAbi;
    if (mayChangePassing(signature)) global.passingPrototype = prototype;
    if (isReserved(name)) global.intrinsic = findIntrinsic(name, module_.dialect.system);
    if (const TargetIntrinsic* ofTarget = global.intrinsic.ofTarget)
      module_.hasAssembly |= !ofTarget->assembly.empty();
    file_->mayWalkStack |= global.intrinsic.intrinsic && walksStack(*global.intrinsic.intrinsic);
    if (const Refusal* refusal = attributes.refusal) {
      if (global.definition ? refusal->concernsDefinitions()
                            : refusal->scope == Refusal::Scope::Everything) {
        in_.failAt(entity.start, refusal->cause);
      }
    }
    const auto addBody = [&](SymbolId id, std::vector<Definition>& list) {
      list.push_back({id, file_, static_cast<uint32_t>(file_->bodies.size()), entity.location});
      list.back().provenance =
          file_->keepsPromises ? Provenance::UnoptimizedLlvm : Provenance::Llvm;
      file_->bodies.push_back(
          {index, prototype, entity.open, entity.close, entity.location, personality});
    };
    if (isAvailableExternally && file_->keepsPromises && global.symbol && !attributes.refusal)
      addBody(global.symbol, module_.inlineBodies);
    if (!global.definition) return;
    if (hasPrivateAbi && isExported) in_.failAt(entity.start, kWideVectorRefusal);
    if (const System* system = module_.dialect.system) {
      addDemands(attributes, *system, module_.demands);
      // Top-level assembly has no features of its own.
      if (!std::exchange(hasDefinitions_, true) && !module_.topLevelAssembly.empty() &&
          attributes[Request::Features])
        module_.assemblerDirectives +=
            system->assembly->directivesFor(*attributes[Request::Features]);
    }
    addBody(global.definition, module_.functions);
  }

  /// The first three end `zeroext` and `signext`: a search is quicker from a rare letter.
  static bool mayChangePassing(std::string_view signature) {
    return std::ranges::any_of(
        std::array{"xt ", "xt,", "xt)", "byval(", "sret("},
        [&](const char* word) { return signature.find(word) != signature.npos; });
  }

  /// A vector in memory, as in `byval(<8 x float>)`, does not count.
  bool hasVectorOver(unsigned bits, std::string_view signature) {
    Scanner in = in_;
    for (const char& first : signature) {
      if (first != '<' || !isDigit((&first)[1]) ||
          std::string_view(signature.begin(), &first).ends_with("byval("))
        continue;
      in.moveTo(&first);
      if (isVectorOver(bits, file_->types.read(in))) return true;
    }
    return false;
  }

  FunctionAttributes readFunctionProperties(Symbol& symbol, const char*& personality) {
    FunctionAttributes attributes;
    for (;;) {
      const char* start = in_.position();
      if (in_.accept("local_unnamed_addr") || in_.accept("unnamed_addr")) continue;
      if (in_.accept("gc") || in_.accept("prefix") || in_.accept("prologue") ||
          in_.accept("partition") || in_.accept("addrspace")) {
        in_.refuse(start, "function property");
      }
      if (in_.accept("personality")) {
        personality = in_.position();
        const std::string_view rest = in_.restOfLine();
        in_.moveTo(rest.data() + std::min(rest.find(" !"), rest.size()));
        in_.advance(0);
      } else if (readPlacement(symbol) || file_->attributes.read(in_, attributes)) {
        continue;
      }
      readAttachments(symbol);
      return attributes;
    }
  }

  void declareLabel(const char* at) {
    in_.moveTo(at);
    in_.expect('(');
    const uint32_t function = file_->readGlobal(in_);
    in_.expect(',');
    const std::string_view block = in_.readName('%');
    const Global& owner = file_->globals[function];
    if (!owner.definition || module_.symbols[owner.symbol].kind != SymbolKind::Function) return;
    SymbolId& label = file_->labels[{function, block}];
    if (label) return;
    const Symbol symbol{
        .name = fmt::format("{}.label.{}", module_.symbols[owner.symbol].name, block),
        .kind = SymbolKind::Label,
        .linkage = Linkage::Private,
        .isDefined = true,
        .isImageLocal = true};
    label = linker_.link(symbol, module_.symbols[owner.symbol].origin).symbol;
  }

  void define(const Variable& variable, DataReader& reader) {
    if (variable.isAlias) {
      module_.aliases.push_back(reader.readAlias(variable.value, variable.data.symbol));
    } else if (variable.data.symbol) {
      module_.data.push_back(reader.readData(variable.value, variable.type, variable.data));
      obeySectionPragma(variable.attributes, module_.data.back());
    } else if (variable.name == "llvm.global_ctors") {
      addInitializers(reader.readInitializers(variable.value, variable.type), module_.constructors);
    } else if (variable.name == "llvm.global_dtors") {
      addInitializers(reader.readInitializers(variable.value, variable.type), module_.destructors);
    } else if (variable.name == "llvm.used" || variable.name == "llvm.compiler.used") {
      for (const SymbolId used : reader.readSymbols(variable.value, variable.type)) {
        module_.symbols[used].isKept = true;
        module_.symbols[used].isRetained |= variable.name == "llvm.used";
      }
    } else if (variable.name != "llvm.global.annotations") {
      in_.refuse(variable.name.data() - 1, "variable");
    }
  }

  /// Leaves out those whose key this file does not supply.
  void addInitializers(const std::vector<Initializer>& listed, std::vector<Initializer>& all) {
    IdVector<SymbolId, Flag> isSupplied(module_.symbols.size());
    for (const Global& global : file_->globals) {
      if (global.definition) isSupplied[global.definition] = true;
    }
    std::ranges::copy_if(listed, std::back_inserter(all), [&](const Initializer& each) {
      return !each.key || isSupplied[each.key];
    });
  }

  Module& module_;
  std::shared_ptr<File> file_;
  Scanner in_;
  Linker linker_;
  Outline parts_;
  std::unordered_set<std::string> undeduplicated_;  ///< Comdats.
  std::optional<std::unordered_set<std::string>> aliased_;
  std::vector<Variable> variables_;
  std::vector<NodeId> descriptions_;  ///< Of the variable that is being declared.
  bool hasDefinitions_ = false;
};

}  // namespace

uint32_t File::readGlobal(Scanner& in) const {
  const char* start = in.position();
  const auto index = globalNames.find(in.readName('@'));
  if (!index) in.failAt(start, fmt::format("'{}' is not defined", in.nameAt(start)));
  return *index;
}

const Global& File::readCallee(Scanner& in, Global& undeclared) const {
  const char* start = in.position();
  const std::string_view name = in.readName('@');
  if (const auto index = globalNames.find(name)) return globals[*index];
  if (isReserved(name)) return undeclared = {.intrinsic = findIntrinsic(name, system)};
  in.moveTo(start);
  return globals[readGlobal(in)];
}

}  // namespace ll

std::string_view llvmTripleOf(const SourceText& source) {
  ll::Scanner in(source, source.text().begin());
  in.advance(0);
  for (in.skipLineBreaks(); !in.atEnd(); in.skipLineBreaks()) {
    if (in.accept("target") && in.accept("triple") && in.accept('=')) return in.readString();
    in.skipRestOfLine();
  }
  return {};
}

void readLlvm(const SourceText& source, Module& module) { ll::ModuleReader(source, module).run(); }

}  // namespace tenon
