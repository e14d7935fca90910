// Estimates how often each block runs, for each run of the function.
#pragma once

#include "tenon/ir/analysis/loops.h"

namespace tenon {

/// The entry's is 1. Every reachable block's is positive and finite.
using BlockFrequencies = IdVector<BlockId, float>;

/// Gives a weight to every edge that the source left without one, by what the code looks like.
/// Afterwards each block with edges has weights whose sum is positive.
void guessEdgeWeights(Function& function, const FlowGraph& graph, const Loops& loops);

/// Follows the edge weights, which must all be set.
BlockFrequencies estimateFrequencies(const Function& function, const FlowGraph& graph,
                                     const Loops& loops);

}  // namespace tenon
