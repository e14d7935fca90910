#include "tenon/pipeline/optimizer/unused.h"

#include <unordered_map>

#include "tenon/ir/analysis/calls.h"
#include "tenon/ir/library_names.h"

namespace tenon {
namespace {

class Marker {
 public:
  Marker(Module& module, const std::function<void(size_t)>& finish)
      : module_(module),
        finish_(finish),
        functionOf_(module.symbols.size()),
        dataOf_(module.symbols.size()),
        isUsed_(module.symbols.size()) {
    for (size_t i = 0; i < module.functions.size(); ++i)
      functionOf_[module.functions[i].symbol] = Id<Definition>(i);
    for (size_t i = 0; i < module.data.size(); ++i) dataOf_[module.data[i].symbol] = Id<Data>(i);
    for (const SymbolId id : module.symbols.ids()) {
      if (!module.symbols[id].comdat.empty()) groups_[module.symbols[id].comdat].push_back(id);
    }
  }

  IdVector<SymbolId, Flag> run() {
    for (const SymbolId id : isUsed_.ids()) {
      if (module_.symbols[id].isDefined && !mayBeDropped(module_.symbols[id])) mark(id);
    }
    for (const SymbolAlias& alias : module_.aliases) {
      mark(alias.symbol);
      mark(alias.target);
    }
    for (const auto* list : {&module_.constructors, &module_.destructors}) {
      for (const Initializer& each : *list) {
        mark(each.function);
        mark(each.key);
      }
    }
    for (size_t next = 0; next < pending_.size(); markOwnersOfLabels()) {
      while (next < pending_.size()) visit(pending_[next++]);
    }
    return std::move(isUsed_);
  }

 private:
  void mark(SymbolId symbol) {
    if (symbol.index < isUsed_.size() && !std::exchange(isUsed_[symbol], true))
      pending_.push_back(symbol);
  }

  /// Data may name a label, and only a function's body says that the label is its own.
  void markOwnersOfLabels() {
    if (!std::exchange(hasNewLabel_, false)) return;
    for (const Definition& definition : module_.functions) {
      if (isUsed_[definition.symbol]) continue;
      const Function function = module_.bodyOf(definition);
      for (const auto& [label, block] : function.labels) {
        if (label.index < isUsed_.size() && isUsed_[label]) mark(definition.symbol);
      }
    }
  }

  void visit(SymbolId symbol) {
    hasNewLabel_ |= module_.symbols[symbol].kind == SymbolKind::Label;
    // The linker takes a group whole, from one object.
    if (const auto group = groups_.extract(module_.symbols[symbol].comdat)) {
      for (const SymbolId member : group.mapped()) mark(member);
    }
    if (dataOf_[symbol]) {
      for (const DataAddress& address : module_.data[dataOf_[symbol].index].addresses) {
        mark(address.symbol);
        mark(address.minus);
      }
    }
    if (!functionOf_[symbol]) return;
    finish_(functionOf_[symbol].index);
    const Definition& definition = module_.functions[functionOf_[symbol].index];
    mentions_.clear();
    if (!definition.source->listMentions(definition.index, mentions_))
      findMentions(module_.bodyOf(definition), mentions_);
    for (const Mention& mention : mentions_) mark(mention.symbol);
  }

  Module& module_;
  const std::function<void(size_t)>& finish_;
  IdVector<SymbolId, Id<Definition>> functionOf_;
  IdVector<SymbolId, Id<Data>> dataOf_;
  std::unordered_map<std::string, std::vector<SymbolId>> groups_;
  IdVector<SymbolId, Flag> isUsed_;
  std::vector<SymbolId> pending_;
  std::vector<Mention> mentions_;
  bool hasNewLabel_ = false;
};

}  // namespace

bool mayBeDropped(const Symbol& symbol) {
  return (symbol.isModuleLocal() || symbol.isDiscardable) && !symbol.isKept && !symbol.isRetained &&
         !symbol.isRuntime && symbol.section.empty() && !mayBeLibraryName(symbol.name);
}

void dropUnused(Module& module, const std::function<void(size_t)>& finish) {
  const IdVector<SymbolId, Flag> isUsed = Marker(module, finish).run();
  const auto goes = [&](const auto& definition) {
    if (definition.symbol.index >= isUsed.size() || isUsed[definition.symbol]) return false;
    Symbol& symbol = module.symbols[definition.symbol];
    symbol = {.name = std::move(symbol.name)};
    return true;
  };
  std::erase_if(module.functions, goes);
  std::erase_if(module.data, goes);
}

}  // namespace tenon
