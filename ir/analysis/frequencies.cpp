// Pours one unit of flow into each loop's header, inner loops first, and follows it forward.
//
// What returns to the header gives the trip count. A finished loop then acts as a single block
// whose edges are its exits. A cycle with several entries has no header, so the flow that runs
// backwards in it is fed into a further sweep, a bounded number of times.
//
// That is only as good as flow is conserved, which `exit` and `longjmp` spoil. So where a profile
// has counted blocks, they are pinned to their counts, and the others follow from them.
#include "tenon/ir/analysis/frequencies.h"

#include <algorithm>

namespace tenon {
namespace {

constexpr double kMaxTrips = 4096;
constexpr double kLeastFrequency = 1e-12;
constexpr double kGreatestFrequency = 1e15;
constexpr int kSweepsOfTangledCycles = 16;

struct Flow {
  BlockId target;
  double amount;
};

class Estimator {
 public:
  Estimator(const Function& function, const FlowGraph& graph, const Loops& loops)
      : function_(function),
        graph_(graph),
        loops_(loops),
        inflow_(graph.blockCount()),
        summaries_(loops.size()) {}

  BlockFrequencies run() {
    for (const LoopId loop : loops_.ids()) summarize(loop);
    solve({}, loops_.order());

    BlockFrequencies frequencies(graph_.blockCount());
    for (const BlockId block : loops_.order()) {
      LoopId around = loops_.loopOf(block);
      double frequency = inflow_[block];
      if (around && loops_[around].header == block) {
        frequency *= summaries_[around].trips;
        around = loops_[around].parent;
      }
      if (around) frequency *= frequencies[loops_[around].header];
      frequencies[block] =
          static_cast<float>(std::clamp(frequency, kLeastFrequency, kGreatestFrequency));
    }
    return frequencies;
  }

 private:
  struct Summary {
    double trips = 1;
    Slice exits;  ///< Their amounts add up to 1.
  };

  void summarize(LoopId loop) {
    solve(loop, loops_.blocksOf(loop));
    double total = 0;
    for (const Flow& exit : leaving_) total += exit.amount;
    for (Flow& exit : leaving_) exit.amount = total > 0 ? exit.amount / total : 0;
    const double trips = (returning_ + total) / std::max(total, kLeastFrequency);
    summaries_[loop] = {std::clamp(trips, 1.0, kMaxTrips), appendTo(exits_, leaving_)};
  }

  /// Sets the inflow of each block directly in `loop`, and of each header just inside it.
  void solve(LoopId loop, std::span<const BlockId> blocks) {
    backward_.clear();
    sweep(loop, blocks);
    for (int round = 1; round < kSweepsOfTangledCycles && !backward_.empty(); ++round) {
      forEachNode(loop, blocks, [&](BlockId block, LoopId) { inflow_[block] = 0; });
      for (const Flow& flow : backward_) inflow_[flow.target] += flow.amount;
      backward_.clear();
      sweep(loop, blocks);
    }
    if (loop) inflow_[blocks[0]] = 0;
  }

  /// Visits each block directly in `loop`, and each loop just inside it along with its header.
  template <class Visit>
  void forEachNode(LoopId loop, std::span<const BlockId> blocks, Visit visit) const {
    for (size_t i = 0; i < blocks.size();) {
      const LoopId inner = loops_.loopOf(blocks[i]) == loop ? LoopId() : loops_.loopOf(blocks[i]);
      visit(blocks[i], inner);
      i += inner ? loops_[inner].blocks.count : 1;
    }
  }

  void sweep(LoopId loop, std::span<const BlockId> blocks) {
    returning_ = 0;
    leaving_.clear();
    inflow_[blocks[0]] = 1;
    forEachNode(loop, blocks, [&](BlockId block, LoopId inner) {
      const auto send = [&](BlockId target, double share) {
        const double amount = inflow_[block] * share;
        if (target == blocks[0]) {
          returning_ += amount;
        } else if (loop && !loops_.contains(loop, target)) {
          addTo(leaving_, {target, amount});
        } else if (graph_.rank(target) <= graph_.rank(block)) {
          addTo(backward_, {target, amount});
        } else {
          inflow_[target] += amount;
        }
      };
      if (inner) {
        for (const Flow& exit : summaries_[inner].exits.in(exits_)) send(exit.target, exit.amount);
        return;
      }
      double total = 0;
      for (const Edge& edge : function_.edges(block)) total += edge.weight;
      for (const Edge& edge : function_.edges(block)) send(edge.target, edge.weight / total);
    });
  }

  static void addTo(Vector<Flow>& flows, Flow flow) {
    if (!flows.empty() && flows.back().target == flow.target) {
      flows.back().amount += flow.amount;
    } else {
      flows.push_back(flow);
    }
  }

  const Function& function_;
  const FlowGraph& graph_;
  const Loops& loops_;
  /// For each run of the header around the block; for a header, what enters its loop.
  IdVector<BlockId, double> inflow_;
  IdVector<LoopId, Summary> summaries_;
  Vector<Flow> exits_;

  // What the latest sweep sent to its header, out of its loop, and backwards.
  double returning_ = 0;
  Vector<Flow> leaving_;
  Vector<Flow> backward_;
};

void pinToCounts(const Function& function, const FlowGraph& graph, BlockFrequencies& frequencies) {
  // Nearly every cycle has a counted block. A block before it learns of its flow one sweep late.
  constexpr int kSweeps = 3;
  const auto& counted = function.countedFrequencies;
  IdVector<BlockId, double> inflow(graph.blockCount());
  const auto send = [&](BlockId block, bool isBackward) {
    double total = 0;
    for (const Edge& edge : function.edges(block)) total += edge.weight;
    for (const Edge& edge : function.edges(block)) {
      if ((graph.rank(edge.target) <= graph.rank(block)) != isBackward) continue;
      inflow[edge.target] += frequencies[block] * (edge.weight / total);
    }
  };
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    inflow.assign(graph.blockCount(), 0);
    inflow[kEntryBlock] = 1;
    for (const BlockId block : graph.order()) send(block, true);
    for (const BlockId block : graph.order()) {
      const bool isCounted =
          block != kEntryBlock && block.index < counted.size() && counted[block] != 0;
      frequencies[block] = static_cast<float>(std::clamp(isCounted ? counted[block] : inflow[block],
                                                         kLeastFrequency, kGreatestFrequency));
      send(block, false);
    }
  }
}

}  // namespace

BlockFrequencies estimateFrequencies(const Function& function, const FlowGraph& graph,
                                     const Loops& loops) {
  BlockFrequencies frequencies = Estimator(function, graph, loops).run();
  if (!function.countedFrequencies.empty()) pinToCounts(function, graph, frequencies);
  return frequencies;
}

}  // namespace tenon
