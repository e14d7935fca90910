// What the optimiser may assume of a module's symbols.
#pragma once

#include <functional>

#include "tenon/ir/function.h"

namespace tenon {

class ModuleFacts {
 public:
  /// `isExact` says whether a defined symbol certainly means what the module says.
  ModuleFacts(const Module& module, const std::function<bool(const Symbol&)>& isExact);

  /// Null unless `symbol` is data whose definition is exact.
  const Data* dataAt(SymbolId symbol) const { return of(symbol).data; }
  /// Likewise, if it also never changes.
  const Data* constantAt(SymbolId symbol) const {
    const Data* data = dataAt(symbol);
    return data != nullptr && data->isConstant ? data : nullptr;
  }
  /// Whether it is another name for part of some symbol.
  bool isAlias(SymbolId symbol) const { return of(symbol).isAlias; }
  /// Whether the module has its own `memset` or `memcpy`.
  bool definesFills() const { return definesFills_; }

  /// What a load of `type` from `offset` in constant `data` gives; or none.
  static Value read(Function& function, const Data& data, int64_t offset, Type type);

 private:
  struct Facts {
    const Data* data = nullptr;
    bool isAlias = false;
  };
  Facts of(SymbolId symbol) const {
    return symbol.index < facts_.size() ? facts_[symbol] : Facts();
  }

  IdVector<SymbolId, Facts> facts_;
  bool definesFills_ = false;
};

}  // namespace tenon
