// The steps that hand a function over, to its callers or to the back end.
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/copier.h"
#include "tenon/ir/edit.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/optimize/insight.h"
#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/passes.h"

namespace tenon {
namespace {

using enum Opcode;

}  // namespace

void simplify(Function& function, const ModuleFacts& facts) {
  simplifyControlFlow(function);
  const Dominance flow(function);
  Insight insight(function, flow, facts);
  numberValues(function, flow, insight);
  if (insight.hasSettledBranches()) simplifyControlFlow(function);
  removeDeadCode(function);
}

bool closeQueries(Function& function) {
  static constexpr OpcodeSet kQuery{Query};
  const Vector<Value> queries = instructionsWith(function, kQuery);
  for (const Value query : queries)
    function.replace(query, lastAnswerTo(function, Instruction(function[query])));
  function.resolveAliases();
  return !queries.empty();
}

Function compacted(const Function& function) {
  Function fresh(*function.module, function.symbol);
  static_cast<FunctionProperties&>(fresh) = function;
  fresh.setSignature(function.signature());
  const FlowGraph graph(function);
  const auto copyOf = [&](BlockId block) {
    return block && graph.isReachable(block) ? BlockId(graph.rank(block)) : BlockId();
  };
  fresh.blocks.resize(graph.order().size());
  fresh.view.scopes = function.view.scopes;
  fresh.view.variables = function.view.variables;
  Builder builder(fresh);
  Copier copier(function, builder);
  Vector<Value> phis;
  Vector<Edge> edges;
  for (const BlockId block : graph.order()) {
    builder.appendTo(copyOf(block));
    for (const Value value : function.instructionsOf(block)) {
      copier.approach(value);
      phis.pushIf(function[value].is(Phi), value);
      function[value].is(Phi) ? copier.set(value, builder.phi(function.typeOf(value)))
                              : static_cast<void>(copier.copy(value));
    }
    edges.clear();
    for (const Edge& edge : function.edges(block))
      edges.push_back({copyOf(edge.target), edge.weight});
    fresh.setEdges(copyOf(block), edges);
    if (block.index >= function.countedFrequencies.size()) continue;
    fresh.countedFrequencies.resize(fresh.blocks.size());
    fresh.countedFrequencies[copyOf(block)] = function.countedFrequencies[block];
  }
  copier.finishBindings();
  Vector<Value> inputs;
  Vector<BlockId> sources;
  for (const Value phi : phis) {
    inputs.clear();
    sources.clear();
    for (const Value input : function.operands(phi)) inputs.push_back(copier[input]);
    for (const BlockId source : function.phiBlocks(phi)) sources.push_back(copyOf(source));
    fresh.setPhiInputs(copier[phi], inputs, sources);
  }
  for (const Label& label : function.labels)
    fresh.labels.push_back({label.symbol, copyOf(label.block)});
  fresh.needsStackProtector &= !fresh.protectsOnlyLocals || !fresh.locals.empty() ||
                               !instructionsWith(fresh, {StackAllocate}).empty();
  fresh.unfolded.clear();
  return fresh;
}

void dropPromises(Function& function) {
  for (Instruction& each : function.instructions) {
    each.detail &= ~promisesOf(each);
    if (each.is(Load) || each.is(Store)) each.setAliasTag({});
  }
  function.hasPromises = false;
}

}  // namespace tenon
