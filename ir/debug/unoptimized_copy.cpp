#include "tenon/ir/debug/unoptimized_copy.h"

namespace tenon {

UnoptimizedCopy::UnoptimizedCopy(std::unique_ptr<Module> module)
    : module_(std::move(module)), bodies_(module_->symbols.size()) {
  for (const auto* list : {&module_->functions, &module_->inlineBodies}) {
    for (const Definition& definition : *list) bodies_[definition.symbol].definition = &definition;
  }
}

const AssignmentTree* UnoptimizedCopy::treeOf(const Function& optimized, SourceScopeId frame) {
  const Descriptions& all = optimized.module->descriptions;
  const DebugId entry = optimized.view.scopes[frame].entry;
  const DebugAttribute* name = all.find(entry, dwarf::Attribute::LinkageName);
  const std::scoped_lock lock(mutex_);
  const SymbolId symbol = module_->find(name != nullptr ? all.bytesOf(*name) : all.nameOf(entry));
  if (symbol.index >= bodies_.size()) return nullptr;
  Body& body = bodies_[symbol];
  try {
    if (const Definition* definition = std::exchange(body.definition, nullptr))
      body.tree.emplace(module_->bodyOf(*definition));
  } catch (const Error&) {  // Some code, such as a coroutine, means nothing until it is optimised.
    return nullptr;
  }
  return body.tree ? &*body.tree : nullptr;
}

}  // namespace tenon
