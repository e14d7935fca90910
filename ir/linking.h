// Joins the symbols of one input file to those that a module holds already.
//
// The rules are a static linker's. Local symbols never clash. A strong definition beats a common
// one, which beats a weak one; of two weak ones, or two in one comdat, the first stays, and of two
// common ones the larger. An alias names its own file's definition, even one that has lost.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include "tenon/ir/module.h"

namespace tenon {

class Linker {
 public:
  struct Linked {
    SymbolId symbol;
    /// The symbol under which the reader adds the file's function, data or alias; none if it should
    /// not. For one that lost but has an alias, it is a new internal one.
    SymbolId definition;
  };
  /// Whether an alias of the file names this symbol.
  using IsAliased = std::function<bool(std::string_view name)>;

  /// Make one for each file, before the file adds anything to `module`.
  explicit Linker(Module& module, IsAliased isAliased = {});

  /// The module's symbol for one that the file declares or defines. Call it once for each name in
  /// the file. Throws an Error at `location` if the symbol contradicts an earlier file's.
  Linked link(Symbol incoming, Location location);
  /// Drops the definitions that the file has replaced. Call it once the file's own are added.
  void finish();

 private:
  void checkAgreement(const Symbol& existing, const Symbol& incoming, Location location) const;

  SymbolId setAside(Symbol loser);
  void keepNamedLosers(IdVector<SymbolId, Flag>& isReplaced);

  Module& module_;
  IsAliased isAliased_;
  size_t earlierFunctions_;
  size_t earlierData_;
  size_t earlierAliases_;
  /// The earlier definitions that have lost, as they were.
  std::vector<std::pair<SymbolId, Symbol>> replaced_;
  /// For those of this file that lost and are kept: the winner, and the new symbol.
  std::vector<std::pair<SymbolId, SymbolId>> setAside_;
};

/// For a whole program. Any copy of an inline function or a template's will do for all code, so
/// makes sure that the linker takes this module's, by making it strong. Then callers may rely on
/// how it was compiled. Libraries can still call it by its name, and it has one address.
void claimInlineFunctions(Module& module);

}  // namespace tenon
