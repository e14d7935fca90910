// Every analysis of a function's shape. They hold until a pass changes a block or an edge.
#pragma once

#include "tenon/ir/analysis/frequencies.h"

namespace tenon {

struct Dominance {
  explicit Dominance(const Function& function) : graph(function), dominators(graph) {}

  FlowGraph graph;
  Dominators dominators;
};

struct LoopNest : Dominance {
  explicit LoopNest(const Function& function) : Dominance(function), loops(graph, dominators) {}

  Loops loops;
};

struct ControlFlow : LoopNest {
  /// Also gives the function's edges their weights.
  explicit ControlFlow(Function& function) : LoopNest(function) {
    guessEdgeWeights(function, graph, loops);
    frequencies = estimateFrequencies(function, graph, loops);
  }

  BlockFrequencies frequencies;
};

}  // namespace tenon
