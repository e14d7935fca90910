// Every analysis of a function's shape. They hold until a pass changes a block or an edge.
#pragma once

#include "tenon/ir/analysis/frequencies.h"

namespace tenon {

struct ControlFlow {
  /// Also gives the function's edges their weights.
  explicit ControlFlow(Function& function)
      : graph(function), dominators(graph), loops(graph, dominators) {
    guessEdgeWeights(function, graph, loops);
    frequencies = estimateFrequencies(function, graph, loops);
  }

  FlowGraph graph;
  Dominators dominators;
  Loops loops;
  BlockFrequencies frequencies;
};

}  // namespace tenon
