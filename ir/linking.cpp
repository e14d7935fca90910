#include "tenon/ir/linking.h"

#include <fmt/core.h>

#include <algorithm>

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

Linker::Linker(Module& module)
    : module_(module),
      earlierFunctions_(module.functions.size()),
      earlierData_(module.data.size()),
      earlierAliases_(module.aliases.size()) {}

void Linker::checkAgreement(const Symbol& existing, const Symbol& incoming,
                            Location location) const {
  if (strengthOf(existing) == Strength::Strong && strengthOf(incoming) == Strength::Strong) {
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
    return {id, module_.symbols[id].isDefined};
  }

  Symbol& existing = module_.symbols[id];
  checkAgreement(existing, incoming, location);
  const bool bothCommon =
      strengthOf(existing) == Strength::Common && strengthOf(incoming) == Strength::Common;
  const bool wins = bothCommon || strengthOf(incoming) > strengthOf(existing);
  if (wins) {
    if (existing.isDefined) replaced_.push_back(id);
    std::swap(existing, incoming);
  }
  // Code that was compiled against the loser still relies on what it promised.
  existing.visibility = stricter(existing.visibility, incoming.visibility);
  existing.isImageLocal |= incoming.isImageLocal;
  existing.isKept |= incoming.isKept;
  existing.alignment = std::max(existing.alignment, incoming.alignment);
  if (existing.kind == SymbolKind::Unknown) {
    existing.kind = incoming.kind;
    existing.isThreadLocal |= incoming.isThreadLocal;
  }
  return {id, wins && existing.isDefined};
}

void Linker::finish() {
  if (replaced_.empty()) return;
  IdVector<SymbolId, Flag> isReplaced(module_.symbols.size());
  for (const SymbolId symbol : replaced_) isReplaced[symbol] = 1;

  IdVector<SymbolId, uint64_t> largest(module_.symbols.size());
  for (Data& data : module_.data) {
    if (module_.symbols[data.symbol].linkage != Linkage::Common) continue;
    data.size = largest[data.symbol] = std::max(largest[data.symbol], data.size);
  }
  dropMarked(module_.functions, earlierFunctions_, isReplaced);
  dropMarked(module_.data, earlierData_, isReplaced);
  dropMarked(module_.aliases, earlierAliases_, isReplaced);
}

}  // namespace tenon
