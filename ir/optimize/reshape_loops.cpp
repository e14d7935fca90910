// Rotation and complete unrolling, which both peel part of a loop off its front.
//
//   while (i < n) body;        becomes        if (i < n) do body; while (i < n);
//
// The body of a rotated loop runs whenever the loop is entered, so loads may leave it.
#include <algorithm>

#include "tenon/ir/analysis/induction.h"
#include "tenon/ir/cost_model.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/optimize/duplicator.h"
#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/inliner.h"

namespace tenon {
namespace {

using enum Opcode;

/// Nothing if it cannot be copied, or is larger than `limit`.
std::optional<uint32_t> sizeOfCopy(const Function& function, std::span<const BlockId> blocks,
                                   uint32_t limit) {
  uint32_t size = 0;
  for (const BlockId block : blocks) {
    for (const Value value : function.instructionsOf(block)) {
      size += inlineSizeOf(function, value);
      if (!canBeDuplicated(function[value]) || size > limit) return {};
    }
  }
  return size;
}

bool leavesLoop(const LoopNest& flow, LoopId loop, BlockId block) {
  return std::ranges::any_of(flow.graph.successors(block),
                             [&](BlockId next) { return !flow.loops.contains(loop, next); });
}

/// The one block that leads back to the top, or none.
BlockId latchOf(const LoopNest& flow, LoopId loop) {
  const auto sources = flow.graph.predecessors(flow.loops[loop].header);
  return sources.size() == 2 ? sources[1] : BlockId();
}

/// Whether `latch` tests for the end, or is all that stands between such a test and the top.
bool testsAtBottom(const Function& function, const LoopNest& flow, LoopId loop, BlockId latch) {
  const auto sources = flow.graph.predecessors(latch);
  const bool isEmpty =
      function.blocks[latch].first == function.blocks[latch].last && sources.size() == 1;
  return leavesLoop(flow, loop, latch) || (isEmpty && leavesLoop(flow, loop, sources[0]));
}

/// Runs a loop on the constants among its values, to count its trips.
class TripCounter {
 public:
  TripCounter(Function& function, const LoopNest& flow)
      : function_(function), flow_(flow), values_(function.instructions.size()) {}

  /// 0 if there are more than `limit`, or they are unknown. Adds up the size of what is not
  /// constant.
  unsigned count(LoopId loop, BlockId latch, unsigned limit, uint32_t& size) {
    const auto blocks = flow_.loops.blocksOf(loop);
    BlockId from = preheaderOf(flow_, loop);
    for (unsigned trips = 1; trips <= limit; ++trips, from = latch) {
      Vector<std::pair<Value, Value>> inputs;
      forEachPhi(function_, blocks[0], [&](Value phi) {
        inputs.emplace_back(phi, valueOf(phiInput(function_, phi, from)));
      });
      for (const auto& [phi, input] : inputs) values_[phi] = input;
      for (const BlockId block : blocks) {
        for (const Value value : function_.instructionsOf(block)) {
          if (function_[value].is(Phi)) continue;
          values_[value] = compute(value);
          if (!values_[value]) size += inlineSizeOf(function_, value);
        }
      }
      const Value again = valueOf(function_[function_.blocks[latch].last].operands[0]);
      if (!again || !function_[again].is(Constant)) return 0;
      if (function_.edges(latch)[edgeTakenFor(function_, latch, function_[again].bits())].target !=
          blocks[0])
        return trips;
    }
    return 0;
  }

 private:
  Value valueOf(Value value) const { return function_[value].block ? values_[value] : value; }

  Value compute(Value value) {
    Instruction copy = function_[value];
    if (!copy.has(trait::kPure) || copy.type.isVector() || infoOf(copy.opcode).operandCount > 2)
      return {};
    if (copy.is(Add) && function_[valueOf(copy.operands[1])].is(Constant) &&
        valueOf(copy.operands[1]) && !valueOf(copy.operands[0]) &&
        (copy.detail & kWithinObject) != 0)
      return function_.undefined(copy.type);  // It becomes the offset of an access.
    for (unsigned i = 0; i < infoOf(copy.opcode).operandCount; ++i) {
      copy.operands[i] = valueOf(copy.operands[i]);
      if (!copy.operands[i]) return {};
    }
    return foldAmongAddresses(function_, copy);
  }

  Function& function_;
  const LoopNest& flow_;
  IdVector<Value, Value> values_;
};

/// A preheader whose edge can lead to a copy. A computed jump would still go to its label.
BlockId redirectablePreheaderOf(const Function& function, const LoopNest& flow, LoopId loop) {
  const BlockId block = preheaderOf(flow, loop);
  return block && function[function.blocks[block].last].is(Jump) ? block : BlockId();
}

}  // namespace

bool rotateLoops(Function& function) {
  const LoopNest flow(function);
  std::optional<Duplicator> duplicator;
  for (const LoopId loop : flow.loops.ids()) {
    const BlockId header = flow.loops[loop].header,
                  preheader = redirectablePreheaderOf(function, flow, loop),
                  latch = latchOf(flow, loop);
    if (preheader && function[function.blocks[header].last].is(Branch) &&
        leavesLoop(flow, loop, header) && !(latch && testsAtBottom(function, flow, loop, latch)) &&
        sizeOfCopy(function, {&header, 1}, cost::kLargestRotatedTest))
      (duplicator ? *duplicator : duplicator.emplace(function)).copyPath(preheader, {&header, 1});
  }
  return duplicator && duplicator->finish();
}

bool unrollLoops(Function& function) {
  if (function.prefersSmallCode) return false;
  const LoopNest flow(function);
  std::optional<Duplicator> duplicator;
  std::optional<TripCounter> counter;
  for (const LoopId loop : flow.loops.ids()) {
    const auto blocks = flow.loops.blocksOf(loop);
    const BlockId preheader = redirectablePreheaderOf(function, flow, loop),
                  latch = latchOf(flow, loop);
    if (!flow.loops[loop].isInnermost || !preheader || latch != blocks.back() ||
        !function[function.blocks[latch].last].is(Branch) || !leavesLoop(flow, loop, latch) ||
        !sizeOfCopy(function, blocks, cost::kLargestUnrolledLoop))
      continue;
    const auto isEnteredFromBelow = [&](BlockId block) {
      return flow.graph.rank(flow.graph.predecessors(block).back()) >= flow.graph.rank(block);
    };
    if (std::ranges::any_of(blocks.subspan(1), isEnteredFromBelow)) continue;
    uint32_t size = 0;
    const unsigned trips = (counter ? *counter : counter.emplace(function, flow))
                               .count(loop, latch, cost::kMostUnrolledTrips, size);
    if (trips != 0 && size <= cost::kLargestUnrolledLoop)
      (duplicator ? *duplicator : duplicator.emplace(function)).peel(preheader, blocks, trips);
  }
  return duplicator && duplicator->finish();
}

}  // namespace tenon
