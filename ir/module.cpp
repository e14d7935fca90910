#include "tenon/ir/module.h"

#include <utility>

#include "tenon/ir/analysis/calls.h"

namespace tenon {
namespace {

/// More than libc and libgcc have helpers, so that `symbols` never moves under a reader.
constexpr size_t kRuntimeSymbolLimit = 1024;

/// A call that is not marked loses writes.
void markCallsThatReturnTwice(Function& function) {
  for (const Value value : function.instructions.ids()) {
    if (!function[value].is(Opcode::Call) || !function[value].block) continue;
    const SymbolId callee = directCalleeOf(function, value);
    if (!callee) continue;
    const Symbol& symbol = function.module->symbols[callee];
    if (!symbol.isDefined && isNamedLikeSetjmp(symbol.name))
      function[value].detail |= call::kReturnsTwice;
  }
}

class StoredBody final : public BodySource {
 public:
  explicit StoredBody(Function body) : body_(std::move(body)) {}
  void read(uint32_t /*index*/, Function& function) const override { function = body_; }
  bool listMentions(uint32_t /*index*/, std::vector<Mention>& mentions) const override {
    findMentions(body_, mentions);
    return true;
  }

 private:
  Function body_;
};

}  // namespace

std::shared_ptr<const BodySource> storedBody(Function body) {
  return std::make_shared<StoredBody>(std::move(body));
}

SymbolId Module::find(std::string_view name) const {
  const auto found = symbolsByName_.find(name);
  return found == symbolsByName_.end() ? SymbolId() : found->second;
}

SymbolId Module::intern(std::string_view name) {
  if (const SymbolId existing = find(name)) return existing;
  if (firstBlank_.index == symbols.size()) throw InternalError("too many run-time symbols");
  const SymbolId symbol = firstBlank_ ? SymbolId(firstBlank_.index++) : symbols.add();
  symbols[symbol].name = name;
  symbolsByName_.emplace(name, symbol);
  return symbol;
}

std::string Module::unusedName(std::string_view name) {
  std::string candidate(name);
  while (find(candidate)) candidate = std::string(name) + '.' + std::to_string(nextSuffix_++);
  return candidate;
}

SymbolId Module::addUnique(std::string_view name) {
  return find(name) ? intern(unusedName(name)) : intern(name);
}

SymbolId Module::addInternal(std::string_view name, SymbolKind kind) {
  const SymbolId id = addUnique(name);
  symbols[id].kind = kind;
  symbols[id].linkage = Linkage::Internal;
  symbols[id].isDefined = true;
  return id;
}

void Module::releaseName(SymbolId symbol, std::string_view suffix) {
  std::string& name = symbols[symbol].name;
  std::string fresh = unusedName(name + std::string(suffix));
  symbolsByName_.erase(name);
  name = std::move(fresh);
  symbolsByName_.emplace(name, symbol);
}

void Module::reserveRuntimeSymbols() {
  symbols.reserve(std::bit_ceil(symbols.size() + kRuntimeSymbolLimit));
}

void Module::freezeSymbols() {
  firstBlank_ = SymbolId(symbols.size());
  symbols.resize(symbols.size() + kRuntimeSymbolLimit);
}

void Module::thawSymbols() { symbols.resize(std::exchange(firstBlank_, {}).index); }

SymbolId Module::runtimeSymbol(std::string_view name, SymbolKind kind) {
  const std::lock_guard lock(runtimeMutex_);
  SymbolId symbol = find(name);
  if (!symbol) {
    symbol = intern(name);
    symbols[symbol].kind = kind;
  }
  // Those who have asked before may be reading it.
  if (!symbols[symbol].isRuntime) symbols[symbol].isRuntime = true;
  return symbol;
}

void Module::define(Function function, Location location) {
  const SymbolId symbol = function.symbol;
  symbols[symbol].kind = SymbolKind::Function;
  symbols[symbol].isDefined = true;
  if (location.file) symbols[symbol].origin = location;
  markCallsThatReturnTwice(function);
  const bool isPartlyCompiled = function.isSplitIntoPieces;
  const size_t size = function.instructions.size();
  functions.push_back({symbol, storedBody(std::move(function)), 0, location, {}, isPartlyCompiled});
  functions.back().size = size;
}

Function Module::bodyOf(const Definition& definition) {
  Function function(*this, definition.symbol);
  definition.source->read(definition.index, function);
  function.symbol = definition.symbol;
  function.origin = definition.location;
  return function;
}

FileId Module::internFile(std::string_view path) {
  if (const auto found = filesByPath_.find(path); found != filesByPath_.end()) return found->second;
  return filesByPath_[std::string(path)] = files.add(std::string(path));
}

std::string Module::listedPathOf(FileId file) const {
  const bool isIr = std::ranges::find(irFiles, file) != irFiles.end();
  return isIr ? "<input " + std::to_string(file.index) + '>' : files[file];
}

Error Module::errorAt(Location location, const std::string& cause) const {
  if (!location.file) return Error(cause);
  return {files[location.file], location.line, location.column, cause};
}

}  // namespace tenon
