// The dominator tree, beside the definition of dominance.
#include "tenon/ir/analysis/dominators.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace tenon {
namespace {

struct PlainGraph {
  IdVector<BlockId, std::vector<Edge>> blocks;
  std::span<const Edge> edges(BlockId block) const { return blocks[block]; }
};

void expectDominatorsByDefinition(const PlainGraph& plain) {
  const FlowGraph graph(plain);
  const Dominators dominators(graph);
  for (const BlockId above : graph.order()) {
    PlainGraph cut = plain;
    cut.blocks[above].clear();
    const FlowGraph without(cut);
    for (const BlockId below : graph.order()) {
      ASSERT_EQ(dominators.dominates(above, below), above == below || !without.isReachable(below))
          << above.index << " and " << below.index;
    }
  }
}

TEST(DominatorTree, IsRightForRandomGraphs) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    PlainGraph plain;
    plain.blocks.resize(2 + seed % 40);
    for (std::vector<Edge>& edges : plain.blocks) {
      for (unsigned count = 1 + random() % (2 + seed % 2); count-- > 0;)
        edges.push_back({BlockId(1 + random() % (plain.blocks.size() - 1))});
    }
    SCOPED_TRACE(seed);
    expectDominatorsByDefinition(plain);
  }
}

TEST(DominatorTree, IsRightWhereManyBlocksJoinTheEndsOfALongChain) {
  constexpr size_t kLength = 150;
  PlainGraph plain;
  plain.blocks.resize(2 * kLength);
  for (size_t i = 0; i + 1 < kLength; ++i) plain.blocks[BlockId(i)].push_back({BlockId(i + 1)});
  for (size_t join = kLength; join < 2 * kLength; ++join) {
    for (const size_t end : {size_t{1}, kLength - 1})
      plain.blocks[BlockId(end)].push_back({BlockId(join)});
  }
  expectDominatorsByDefinition(plain);
}

}  // namespace
}  // namespace tenon
