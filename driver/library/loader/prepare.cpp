#include "tenon/driver/library/loader/prepare.h"

#include <fmt/core.h>

#include "tenon/ir/function.h"
#include "tenon/ir/text/syntax.h"
#include "tenon/ir/text/text.h"
#include "tenon/pipeline/conventions/choice.h"

namespace tenon {
namespace {

Error cannotReplace(const Symbol& function, std::string_view cause) {
  return Error(fmt::format("'{}' cannot be replaceable: {}", function.name, cause));
}

/// All that decides how it travels. An aggregate's number would mean nothing in another module.
std::string describeParameter(const Parameter& parameter, const Module& module) {
  std::string text = printType(parameter.type);
  if (parameter.extension != Extension::None)
    text += parameter.extension == Extension::Sign ? " sext" : " zext";
  if (parameter.passing == Passing::ResultAddress) text += " result";
  if (parameter.members != 1) text += fmt::format(" group {}", parameter.members);
  if (parameter.bytes != 0) text += fmt::format(" bytes {}", parameter.bytes);
  if (parameter.alignment != 0) text += fmt::format(" align {}", parameter.alignment);
  if (!parameter.aggregate) return text;
  const Aggregate& aggregate = module.aggregates[parameter.aggregate];
  text += aggregate.isPlainlyNumeric ? " struct {" : " mixed struct {";
  for (const auto& [offset, type] : aggregate.fields)
    text += fmt::format("{} at {}; ", printType(type), offset);
  return text + fmt::format("bytes {} align {}}}", aggregate.bytes, aggregate.alignment);
}

std::string describeSignature(const Signature& signature, const Module& module) {
  const auto list = [&](std::span<const Parameter> parameters) {
    std::string text;
    for (const Parameter& each : parameters)
      text += (text.empty() ? "" : ", ") + describeParameter(each, module);
    return text;
  };
  std::string text = fmt::format("({}{}) -> ({})", list(signature.parameters),
                                 signature.isVariadic() ? ", ..." : "", list(signature.results));
  if (signature.convention == ConventionName::Platform) return text;
  return fmt::format("{} {}", text, text::kConventions[static_cast<size_t>(signature.convention)]);
}

class Preparer {
 public:
  Preparer(Module& module, const CompileOptions& options, const LinkMap& earlier)
      : module_(module), options_(options), earlier_(earlier) {}

  std::vector<Replaceable> run(std::span<const std::string> wanted) {
    refuseWhatCannotBeLoaded();
    const size_t count = module_.symbols.size();
    successors_.resize(count);
    definitions_.resize(count);
    for (const Definition& each : module_.functions) definitions_[each.symbol] = &each;
    for (const std::string& name : wanted) {
      const SymbolId function = module_.find(name);
      if (!function) throw cannotReplace({name}, "the module has no such function");
      makeReplaceable(function);
    }
    for (const SymbolId id : IdRange<SymbolId>{static_cast<uint32_t>(count)}) {
      if (module_.symbols[id].isDefined && !module_.symbols[id].isModuleLocal()) settleClash(id);
    }
    moveDefinitions();
    unlocateThreadLocals();
    for (Symbol& symbol : module_.symbols) {
      if (symbol.isDefined) continue;
      // What the module does not define may lie anywhere in the address space.
      symbol.isImageLocal = false;
      symbol.visibility = Visibility::Default;
    }
    return std::move(replaceables_);
  }

 private:
  void refuseWhatCannotBeLoaded() const {
    if (isImagined(options_))
      throw Error("code for an ideal boundary or a larger machine cannot be loaded into a process");
    for (const Symbol& symbol : module_.symbols) {
      if (!symbol.isIndirect) continue;
      throw Error(
          fmt::format("'{}' is an ifunc, which cannot be loaded into a process", symbol.name));
    }
    if (options_.isWholeProgram && earlier_.newest() != nullptr)
      throw Error("a whole program cannot be loaded into other code");
  }

  bool hasMoved(SymbolId id) const { return id.index < successors_.size() && successors_[id]; }

  /// As a linker would, it keeps the first of two definitions if the second is weak or common.
  void settleClash(SymbolId id) {
    const Symbol& symbol = module_.symbols[id];
    const Export* old = earlier_.find(symbol.name);
    if (old != nullptr && old->cell != nullptr) return makeReplaceable(id);
    if (old == nullptr && symbol.name != kImageHandle) return;
    if (old != nullptr && symbol.linkage == Linkage::External) throw definedAlready(symbol);
    const SymbolId unused = move(id, module_.addUnique(symbol.name + ".unused"));
    module_.symbols[unused].linkage = Linkage::Private;
  }

  static Error definedAlready(const Symbol& symbol) {
    return Error(
        fmt::format("'{}' is loaded already, and not as a replaceable function", symbol.name));
  }

  /// Why callers may rely on the body of `id`, as a clause; or null.
  const char* obstacleFor(SymbolId id) const {
    const Symbol& symbol = module_.symbols[id];
    if (definitions_[id] == nullptr) return "the module does not define it as a function";
    if (symbol.isModuleLocal() || symbol.parent) return "it is not external";
    if (options_.isWholeProgram) return "the module is a whole program";
    if (symbol.isExact || symbol.hasOneMeaning)
      return "its front end may have inlined it, or relied on its body; declare it weak";
    if (symbol.prefix != 0) return "it has prefix data";
    if (std::ranges::count(module_.aliases, id, &SymbolAlias::target) != 0)
      return "it has an alias";
    if (std::ranges::count(module_.assemblyWords, symbol.name, &AssemblyWord::name) != 0)
      return "inline assembly names it";
    return nullptr;
  }

  void makeReplaceable(SymbolId id) {
    if (const char* obstacle = obstacleFor(id)) throw cannotReplace(module_.symbols[id], obstacle);
    const Function function = module_.bodyOf(*definitions_[id]);
    std::string signature = describeSignature(function.signature(), module_);
    const std::string name = module_.symbols[id].name;
    if (function.signature().convention == ConventionName::NoCallerSaved)
      throw cannotReplace({name}, "a stub may change registers that it promises to keep");
    if (const Export* old = earlier_.find(name)) {
      if (old->cell == nullptr) throw definedAlready({name});
      if (old->signature != signature) {
        throw Error(fmt::format("cannot replace '{}': its callers expect {}, and not {}", name,
                                old->signature, signature));
      }
    }
    module_.releaseName(id, ".entry");
    const SymbolId body = move(id, module_.intern(name));
    module_.symbols[body].linkage = Linkage::External;
    module_.symbols[body].isKept = true;
    replaceables_.push_back({body, id, std::move(signature)});
  }

  /// Makes `to` all that `from` was but for its name, and leaves `from` a declaration.
  SymbolId move(SymbolId from, SymbolId to) {
    Symbol& old = module_.symbols[from];
    Symbol& successor = module_.symbols[to];
    std::string name = std::move(successor.name);
    successor = std::exchange(
        old, {.name = old.name, .kind = old.kind, .isThreadLocal = old.isThreadLocal});
    successor.name = std::move(name);
    successor.comdat.clear();
    return successors_[from] = to;
  }

  void moveDefinitions() {
    const auto follow = [&](SymbolId& symbol) {
      if (hasMoved(symbol)) symbol = successors_[symbol];
    };
    for (Data& each : module_.data) {
      const Export* old = hasMoved(each.symbol) ? earlier_.find(nameOf(each.symbol)) : nullptr;
      if (old != nullptr && old->size < each.size) {
        throw Error(fmt::format("'{}' is loaded already, with {} bytes and not {}",
                                nameOf(each.symbol), old->size, each.size));
      }
      follow(each.symbol);
    }
    for (Definition& each : module_.functions) {
      follow(each.symbol);
      if (hasMoved(outermostAround(each.symbol))) followOwners(each);
    }
    for (SymbolAlias& each : module_.aliases) follow(each.symbol), follow(each.target);
    for (Symbol& each : module_.symbols) follow(each.parent);
    const auto hasRun = [&](const Initializer& each) { return hasMoved(each.key); };
    std::erase_if(module_.constructors, hasRun);
    std::erase_if(module_.destructors, hasRun);
    std::erase_if(module_.inlineBodies, [&](const Definition& each) {
      const Export* old = earlier_.find(nameOf(each.symbol));
      return old != nullptr && old->cell != nullptr;
    });
  }

  /// DWARF can locate only the dynamic linker's thread-local storage, which these are not in.
  void unlocateThreadLocals() {
    for (const DebugId id : module_.descriptions.ids()) {
      SymbolId& symbol = module_.descriptions[id].symbol;
      if (symbol && module_.symbols[symbol].isThreadLocal) symbol = {};
    }
  }

  SymbolId outermostAround(SymbolId function) const {
    while (module_.symbols[function].parent) function = module_.symbols[function].parent;
    return function;
  }

  /// A nested function names each outer variable by the symbol of the function that has it.
  void followOwners(Definition& nested) {
    Function body = module_.bodyOf(nested);
    for (const Value value : body.instructions.ids()) {
      const Instruction old = body[value];
      if (old.is(Opcode::OuterAddress) && hasMoved(old.owner()))
        body.replace(value, body.address(successors_[old.owner()], old.local(), old.immediate));
    }
    body.resolveAliases();
    nested.source = storedBody(std::move(body));
  }

  const std::string& nameOf(SymbolId id) const { return module_.symbols[id].name; }

  Module& module_;
  const CompileOptions& options_;
  const LinkMap& earlier_;
  IdVector<SymbolId, const Definition*> definitions_;
  IdVector<SymbolId, SymbolId> successors_;  ///< Where each definition has gone, if it has.
  std::vector<Replaceable> replaceables_;
};

}  // namespace

std::vector<Replaceable> prepareForLoading(Module& module, const CompileOptions& options,
                                           std::span<const std::string> wanted,
                                           const LinkMap& earlier) {
  return Preparer(module, options, earlier).run(wanted);
}

void checkReplaceables(const Module& module, std::span<const Replaceable> replaceables) {
  for (const Replaceable& each : replaceables) {
    const Symbol& body = module.symbols[each.body];
    if (body.isRuntime) throw cannotReplace(body, "code that Tenon adds calls it directly");
  }
}

}  // namespace tenon
