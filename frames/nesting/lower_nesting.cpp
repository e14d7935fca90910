#include "tenon/frames/nesting/lower_nesting.h"

#include "tenon/frames/nesting/rewrite.h"

namespace tenon {

void lowerNesting(Module& module, const NestingOptions& options) {
  if (!module.usesNesting) return;
  nesting::Nest nest = nesting::surveyNest(module);
  const nesting::Lifetimes lifetimes = nesting::findLifetimes(nest, options.surroundings);
  const nesting::Plan plan = nesting::makePlan(nest, lifetimes, options);
  nesting::rewriteModule(nest, lifetimes, plan);
  for (const nesting::Scope& scope : nest.scopes) module.symbols[scope.symbol].parent = {};
  module.usesNesting = false;
}

}  // namespace tenon
