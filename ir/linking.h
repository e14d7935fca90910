// Joins the symbols of one input file to those that a module holds already.
//
// The rules are a static linker's. Local symbols never clash. A strong definition beats a common
// one, which beats a weak one; of two weak ones the first stays, and of two common ones the larger.
#pragma once

#include <cstddef>
#include <vector>

#include "tenon/ir/module.h"

namespace tenon {

class Linker {
 public:
  struct Linked {
    SymbolId symbol;
    /// Whether the reader should add the file's function, data or alias to the module.
    bool keepsDefinition = false;
  };

  /// Make one for each file, before the file adds anything to `module`.
  explicit Linker(Module& module);

  /// The module's symbol for one that the file declares or defines. Call it once for each name in
  /// the file. Throws an Error at `location` if the symbol contradicts an earlier file's.
  Linked link(Symbol incoming, Location location);
  /// Drops the definitions that the file has replaced. Call it once the file's own are added.
  void finish();

 private:
  void checkAgreement(const Symbol& existing, const Symbol& incoming, Location location) const;

  Module& module_;
  size_t earlierFunctions_;
  size_t earlierData_;
  size_t earlierAliases_;
  std::vector<SymbolId> replaced_;
};

}  // namespace tenon
