// Every analysis of a function's shape. They hold until a pass changes a block or an edge.
#pragma once

#include "tenon/ir/analysis/frequencies.h"

namespace tenon {

struct Dominance {
  explicit Dominance(const Function& function) : Dominance(FlowGraph(function)) {}
  explicit Dominance(FlowGraph current) : graph(std::move(current)), dominators(graph) {}

  FlowGraph graph;
  Dominators dominators;
};

struct LoopNest : Dominance {
  explicit LoopNest(const Function& function) : LoopNest(FlowGraph(function)) {}
  explicit LoopNest(FlowGraph current) : Dominance(std::move(current)), loops(graph, dominators) {}

  Loops loops;
};

struct ControlFlow : LoopNest {
  /// Also gives the function's edges their weights.
  explicit ControlFlow(Function& function) : ControlFlow(function, FlowGraph(function)) {}
  ControlFlow(Function& function, FlowGraph current) : LoopNest(std::move(current)) {
    guessEdgeWeights(function, graph, loops);
    frequencies = estimateFrequencies(function, graph, loops);
  }

  BlockFrequencies frequencies;
};

}  // namespace tenon
