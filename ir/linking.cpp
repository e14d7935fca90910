#include "tenon/ir/linking.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <unordered_set>

namespace tenon {
namespace {

/// Of two symbols with one name, the stronger supplies the definition and the linkage.
enum class Strength : uint8_t { WeakReference, Reference, Weak, Common, Strong };

Strength strengthOf(const Symbol& symbol) {
  const bool isWeak = symbol.linkage == Linkage::Weak;
  if (!symbol.isDefined) return isWeak ? Strength::WeakReference : Strength::Reference;
  if (isWeak) return Strength::Weak;
  return symbol.linkage == Linkage::Common ? Strength::Common : Strength::Strong;
}

Visibility stricter(Visibility left, Visibility right) {
  return left == Visibility::Default || right == Visibility::Hidden ? right : left;
}

/// These go into ELF string tables.
bool hasSpellableNames(const Symbol& symbol) {
  const auto holdsZero = [](const std::string& name) { return name.find('\0') != name.npos; };
  return !symbol.name.empty() && !holdsZero(symbol.name) && !holdsZero(symbol.section) &&
         !holdsZero(symbol.comdat);
}

/// Erases those of the first `count` definitions whose symbol is marked.
template <class Definitions>
void dropMarked(Definitions& definitions, size_t count, const IdVector<SymbolId, Flag>& marks) {
  const auto end = definitions.begin() + count;
  const auto isMarked = [&](const auto& definition) { return marks[definition.symbol] != 0; };
  definitions.erase(std::remove_if(definitions.begin(), end, isMarked), end);
}

}  // namespace

Linker::Linker(Module& module, IsAliased isAliased)
    : module_(module),
      isAliased_(std::move(isAliased)),
      earlierFunctions_(module.functions.size()),
      earlierData_(module.data.size()),
      earlierAliases_(module.aliases.size()) {
  ++module.linkedFiles;
}

void Linker::checkAgreement(const Symbol& existing, const Symbol& incoming,
                            Location location) const {
  const bool areCopies = !existing.comdat.empty() && existing.comdat == incoming.comdat;
  if (strengthOf(existing) == Strength::Strong && strengthOf(incoming) == Strength::Strong &&
      !areCopies) {
    throw module_.errorAt(location, fmt::format("'{}' is defined more than once", incoming.name));
  }
  if (existing.kind != SymbolKind::Unknown && incoming.kind != SymbolKind::Unknown &&
      existing.isThreadLocal != incoming.isThreadLocal) {
    throw module_.errorAt(
        location, fmt::format("'{}' is thread-local in one file but not another", incoming.name));
  }
}

Linker::Linked Linker::link(Symbol incoming, Location location) {
  if (!hasSpellableNames(incoming)) {
    throw module_.errorAt(location, "a name must not be empty or hold a zero byte");
  }
  incoming.origin = location;
  SymbolId id = incoming.isModuleLocal() ? SymbolId() : module_.find(incoming.name);
  if (id && module_.symbols[id].isModuleLocal()) {
    module_.releaseName(id);
    id = {};
  }
  if (!id) {
    id = module_.addUnique(incoming.name);
    incoming.name = std::move(module_.symbols[id].name);
    module_.symbols[id] = std::move(incoming);
    return {id, module_.symbols[id].isDefined ? id : SymbolId()};
  }

  Symbol& existing = module_.symbols[id];
  checkAgreement(existing, incoming, location);
  const bool bothCommon =
      strengthOf(existing) == Strength::Common && strengthOf(incoming) == Strength::Common;
  const bool wins = bothCommon || strengthOf(incoming) > strengthOf(existing);
  if (wins) {
    if (existing.isDefined) replaced_.emplace_back(id, existing);
    std::swap(existing, incoming);
  }
  // Code that was compiled against the loser still relies on what it promised.
  existing.visibility = stricter(existing.visibility, incoming.visibility);
  existing.isImageLocal |= incoming.isImageLocal;
  existing.isKept |= incoming.isKept;
  existing.isRetained |= incoming.isRetained;
  existing.threadModel = std::max(existing.threadModel, incoming.threadModel);
  existing.alignment = std::max(existing.alignment, incoming.alignment);
  if (existing.kind == SymbolKind::Unknown) {
    existing.kind = incoming.kind;
    existing.isThreadLocal |= incoming.isThreadLocal;
  }
  if (wins) return {id, existing.isDefined ? id : SymbolId()};
  if (!incoming.isDefined || !isAliased_ || !isAliased_(incoming.name)) return {id};
  return {id, setAside_.emplace_back(id, setAside(std::move(incoming))).second};
}

SymbolId Linker::setAside(Symbol loser) {
  const SymbolId id = module_.addUnique(loser.name);
  loser.name = std::move(module_.symbols[id].name);
  loser.linkage = Linkage::Internal;
  module_.symbols[id] = std::move(loser);
  return id;
}

/// Moves each replaced definition that an earlier alias or label names to a symbol of its own.
void Linker::keepNamedLosers(IdVector<SymbolId, Flag>& isReplaced) {
  const std::span aliases(module_.aliases.data(), earlierAliases_);
  const auto keep = [&](SymbolId old) {
    const SymbolId kept =
        setAside(std::ranges::find(replaced_, old, &std::pair<SymbolId, Symbol>::first)->second);
    isReplaced.resize(module_.symbols.size());
    const auto rename = [&](auto definitions, auto field) {
      for (auto& each : definitions) each.*field = each.*field == old ? kept : each.*field;
    };
    rename(std::span(module_.functions).first(earlierFunctions_), &Definition::symbol);
    rename(std::span(module_.data).first(earlierData_), &Data::symbol);
    rename(aliases, &SymbolAlias::symbol);
    rename(aliases, &SymbolAlias::target);
  };
  for (const auto& [symbol, loser] : replaced_) {
    if (loser.hasLabels) keep(symbol);
  }
  const auto findDoomed = [&] {
    return std::ranges::find_if(aliases, [&](const SymbolAlias& alias) {
      return isReplaced[alias.target] && !isReplaced[alias.symbol];
    });
  };
  for (auto alias = findDoomed(); alias != aliases.end(); alias = findDoomed()) keep(alias->target);
}

void Linker::finish() {
  for (SymbolAlias& alias : std::span(module_.aliases).subspan(earlierAliases_)) {
    for (const auto& [winner, own] : setAside_) {
      if (alias.target == winner) alias.target = own;
    }
  }
  if (replaced_.empty()) return;
  IdVector<SymbolId, Flag> isReplaced(module_.symbols.size());
  for (const auto& [symbol, loser] : replaced_) isReplaced[symbol] = 1;
  keepNamedLosers(isReplaced);

  IdVector<SymbolId, uint64_t> largest(module_.symbols.size());
  for (Data& data : module_.data) {
    if (module_.symbols[data.symbol].linkage != Linkage::Common) continue;
    data.size = largest[data.symbol] = std::max(largest[data.symbol], data.size);
  }
  dropMarked(module_.functions, earlierFunctions_, isReplaced);
  dropMarked(module_.data, earlierData_, isReplaced);
  dropMarked(module_.aliases, earlierAliases_, isReplaced);
}

void claimInlineFunctions(Module& module) {
  // The linker may drop such a group for a library's, and a local name with it.
  std::unordered_set<std::string_view> hasLocalMembers;
  for (const Symbol& symbol : module.symbols) {
    if (symbol.isModuleLocal() && !symbol.comdat.empty()) hasLocalMembers.insert(symbol.comdat);
  }
  for (Symbol& symbol : module.symbols) {
    if (!symbol.hasOneMeaning || symbol.kind != SymbolKind::Function || symbol.isModuleLocal() ||
        hasLocalMembers.contains(symbol.comdat))
      continue;
    symbol.linkage = Linkage::External;
    symbol.comdat.clear();
  }
}

}  // namespace tenon
