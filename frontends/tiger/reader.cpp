#include "tenon/frontends/tiger/reader.h"

#include <fmt/core.h>

#include "tenon/frontends/tiger/check_types.h"
#include "tenon/frontends/tiger/parse.h"
#include "tenon/frontends/tiger/translate.h"
#include "tenon/ir/linking.h"
#include "tenon/ir/text/text.h"

namespace tenon {

/// The .tn files of this folder, which the build puts here.
extern const char kTigerRuntime[];

void readTiger(const SourceText& source, Module& module) {
  tiger::Tree tree = tiger::parse(source, module);
  tiger::checkTypes(tree, module);
  // Nobody debugs the runtime, and the collector must not have roots of its own.
  const bool keepsVariables = std::exchange(module.keepsVariablesInMemory, false);
  const std::string runtime =
      fmt::format("{}private constant @tiger.stackPointerInContext = ptr {}\n", kTigerRuntime,
                  module.dialect.stackPointerInContext);
  readTenon(SourceText::fromString("tiger-runtime.tn", runtime), module);
  module.keepsVariablesInMemory = keepsVariables;
  module.collectsClosures = true;

  Linker linker(module);
  const Symbol main{.name = "main", .kind = SymbolKind::Function, .isDefined = true};
  tiger::translate(tree, module, linker.link(main, tree.lexemes.front().location).symbol);
  linker.finish();
}

}  // namespace tenon
