// Guesses which way branches go, after Ball and Larus.
//
// First by where the edges lead: seldom out of a loop, more seldom to a cold call, and hardly ever
// to a dead end. If that tells the edges of a Branch apart no further, then by what it compares.
// Last, an edge that leads straight to any call is a little less likely.
#include <algorithm>
#include <bit>

#include "tenon/ir/analysis/frequencies.h"
#include "tenon/ir/analysis/scan.h"
#include "tenon/ir/cost_model.h"

namespace tenon {
namespace {

// The weight of an edge, by the best that can follow it.
constexpr uint32_t kDeadEnd = 1;
constexpr uint32_t kColdCall = 1 << 12;
constexpr uint32_t kOrdinary = 1 << 16;
constexpr uint32_t kReturn = 1 << 20;  ///< Against unwinding.

struct Odds {
  uint32_t ifTrue;
  uint32_t ifFalse;
};
constexpr Odds kEven{160, 160};
constexpr Odds kLikely{200, 120};
constexpr Odds kUnlikely{120, 200};

/// The blocks, and the loops directly around them, that have a call which comes back.
struct Callers {
  IdVector<BlockId, Flag> blocks;
  IdVector<LoopId, Flag> loops;
};

IdVector<BlockId, uint32_t> findProspects(const Function& function, const FlowGraph& graph,
                                          const Loops& loops, Callers& callers) {
  IdVector<BlockId, uint32_t> prospects(function.blocks.size(), kOrdinary);
  callers = {IdVector<BlockId, Flag>(function.blocks.size()), IdVector<LoopId, Flag>(loops.size())};
  static constexpr OpcodeSet kCalls{Opcode::Call};
  for (const Value call : instructionsWith(function, kCalls)) {
    const Instruction& instruction = function[call];
    if (instruction.detail & call::kNoReturn) {
      prospects[instruction.block] = kDeadEnd;
      continue;
    }
    if (instruction.detail & call::kCold)
      prospects[instruction.block] = std::min(prospects[instruction.block], kColdCall);
    callers.blocks[instruction.block] = true;
    if (const LoopId loop = loops.loopOf(instruction.block)) callers.loops[loop] = true;
  }
  const auto order = graph.order();
  for (size_t rank = order.size(); rank-- > 0;) {
    const BlockId block = order[rank];
    uint32_t best = function[function.blocks[block].last].is(Opcode::Return) ? kOrdinary : kDeadEnd;
    const bool invokes = function[function.blocks[block].last].is(Opcode::Invoke);
    const auto successors = graph.successors(block);
    for (const BlockId to : successors.first(successors.size() - invokes))
      best = std::max(best, prospects[to]);
    prospects[block] = std::min(prospects[block], best);
  }
  return prospects;
}

/// Marks, roughly, the blocks of cycles with several entries: those on the way to an edge that runs
/// backwards to a block that is no loop's header.
IdVector<BlockId, Flag> findTangles(const FlowGraph& graph, const Loops& loops) {
  IdVector<BlockId, Flag> isTangled(graph.blockCount());
  Vector<BlockId> pending;
  for (const BlockId start : graph.order()) {
    const auto sources = graph.predecessors(start);
    if (sources.empty() || graph.rank(sources.back()) <= graph.rank(start)) continue;
    const LoopId loop = loops.loopOf(start);
    for (const BlockId from : sources) {
      const bool isLatch = loop && loops[loop].header == start && loops.contains(loop, from);
      if (graph.rank(from) > graph.rank(start) && !isLatch) pending.push_back(from);
    }
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (graph.rank(block) < graph.rank(start) || isTangled[block]) continue;
      isTangled[block] = true;
      appendTo(pending, graph.predecessors(block));
    }
  }
  return isTangled;
}

Odds oddsOfFloatCompare(FloatCondition condition) {
  switch (condition) {
    case FloatCondition::Oeq:
    case FloatCondition::Ueq: return kUnlikely;
    case FloatCondition::One:
    case FloatCondition::Une: return kLikely;
    case FloatCondition::Ord: return {kOrdinary, kDeadEnd};
    case FloatCondition::Uno: return {kDeadEnd, kOrdinary};
    default: return kEven;
  }
}

/// Pointers are seldom equal, and numbers are seldom zero, negative or -1.
Odds oddsOfCompare(const Function& function, const Instruction& compare) {
  const Instruction& left = function[compare.operands[0]];
  const Instruction& right = function[compare.operands[1]];
  const Condition condition = compare.condition();
  const Odds seldomEqual = condition == Condition::Eq ? kUnlikely : kLikely;
  if (!right.is(Opcode::Constant)) {
    return isEquality(condition) && left.type == function.pointerType() ? seldomEqual : kEven;
  }
  if (left.is(Opcode::And)) {
    const Instruction& mask = function[left.operands[1]];
    if (mask.is(Opcode::Constant) && std::has_single_bit(mask.bits())) return kEven;
  }
  if (isEquality(condition)) {
    return right.bits() == 0 || right.signedValue() == -1 ? seldomEqual : kEven;
  }
  if (right.bits() != 0 || !isSigned(condition)) return kEven;
  return condition == Condition::Slt || condition == Condition::Sle ? kUnlikely : kLikely;
}

Odds oddsOf(const Function& function, const Instruction& condition) {
  if (condition.is(Opcode::Compare)) return oddsOfCompare(function, condition);
  return condition.is(Opcode::FCompare) ? oddsOfFloatCompare(condition.floatCondition()) : kEven;
}

}  // namespace

void guessEdgeWeights(Function& function, const FlowGraph& graph, const Loops& loops) {
  IdVector<BlockId, uint32_t> prospects;
  IdVector<BlockId, Flag> isTangled;
  Callers callers;
  for (const BlockId block : graph.order()) {
    const auto edges = function.edges(block);
    if (edges.size() == 1) edges[0].weight = 1;
    if (edges.size() <= 1 || std::ranges::any_of(edges, [](Edge edge) { return edge.weight != 0; }))
      continue;
    if (function[function.blocks[block].last].is(Opcode::Invoke)) {
      edges[kReturnEdge].weight = kReturn;
      edges[kUnwindEdge].weight = kDeadEnd;
      continue;
    }
    if (prospects.empty()) {
      prospects = findProspects(function, graph, loops, callers);
      isTangled = findTangles(graph, loops);
    }

    const LoopId loop = loops.loopOf(block);
    for (Edge& edge : edges) {
      edge.weight = prospects[edge.target];
      if (loop && !loops.contains(loop, edge.target)) {
        const bool isShort = loops[loop].parent || callers.loops[loop];
        edge.weight /= isShort ? cost::kTripsOfAShortLoop : cost::kTripsOfALoop;
      } else if (isTangled[block] && !isTangled[edge.target]) {
        edge.weight /= cost::kTripsOfALoop;
      }
      edge.weight = std::max(edge.weight, kDeadEnd);
    }
    const Instruction& terminator = function[function.blocks[block].last];
    if (terminator.is(Opcode::Branch)) {
      if (edges[0].weight != edges[1].weight) continue;
      const Odds odds = oddsOf(function, function[terminator.operands[0]]);
      edges[0].weight = odds.ifTrue;
      edges[1].weight = odds.ifFalse;
    }
    for (Edge& edge : edges) {
      if (!callers.blocks[edge.target] || graph.predecessors(edge.target).size() > 1) continue;
      edge.weight = std::max(static_cast<uint32_t>(edge.weight * cost::kOddsOfACall), kDeadEnd);
    }
  }
}

}  // namespace tenon
