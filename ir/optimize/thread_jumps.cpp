// Jump threading. From each edge into a join, looks ahead through a few small blocks, and works out
// their branches from the inputs of their phis and from the branches before.
//
//   a:  jump join                       a:  jump yes
//   join:  %c = phi a: true, b: %x      join:  %c = phi b: %x
//          branch %c, yes, no                  branch %c, yes, no
//
// No path runs through the top of a loop, which would give that loop a second way in.
#include "tenon/ir/cost_model.h"
#include "tenon/ir/fold.h"
#include "tenon/ir/optimize/conditions.h"
#include "tenon/ir/optimize/duplicator.h"
#include "tenon/ir/optimize/optimize.h"
#include "tenon/ir/passes/inliner.h"

namespace tenon {
namespace {

using enum Opcode;

constexpr size_t kLongestPath = 8;
/// To find a phi's input takes a search.
constexpr size_t kMostWaysIntoAJoin = 512;
constexpr uint32_t kCannotBeCopied = 1000;

class Threader {
 public:
  explicit Threader(Function& function)
      : function_(function),
        flow_(function),
        conditions_(function, flow_),
        costs_(function.blocks.size(), UINT32_MAX) {}

  bool run() {
    std::optional<Duplicator> duplicator;
    IdVector<BlockId, BlockId> latestSource(function_.blocks.size());
    for (const BlockId from : flow_.dominators.preorder(flow_.graph)) {
      conditions_.enter(from);
      if (function_[function_.blocks[from].last].is(IndirectJump)) continue;
      for (const BlockId join : flow_.graph.successors(from)) {
        if (flow_.graph.predecessors(join).size() < 2 ||
            std::exchange(latestSource[join], from) == from || costOf(join) > cost::kLongestThread)
          continue;
        conditions_.leaveFor(join);
        if (const BlockId target = findPath(from, join))
          (duplicator ? *duplicator : duplicator.emplace(function_))
              .copyPath(from, std::span(path_).subspan(1), target);
      }
    }
    return duplicator && duplicator->finish();
  }

 private:
  /// Of copying it, if its branch goes.
  uint32_t costOf(BlockId block) {
    uint32_t& total = costs_[block];
    if (total != UINT32_MAX) return total;
    const auto sources = flow_.graph.predecessors(block);
    const Instruction& last = function_[function_.blocks[block].last];
    if (flow_.graph.rank(sources.back()) >= flow_.graph.rank(block) ||
        sources.size() > kMostWaysIntoAJoin || (!last.is(Jump) && !choosesByNumber(last)))
      return total = kCannotBeCopied;
    total = 0;
    for (const Value value : function_.instructionsOf(block)) {
      if (!canBeDuplicated(function_[value]) || total > cost::kLongestThread)
        return total = kCannotBeCopied;
      const bool goes = !function_[value].next || (!last.is(Jump) && value == last.operands[0]);
      total += goes ? 0 : inlineSizeOf(function_, value);
    }
    return total;
  }

  /// Leaves `from` and the blocks to copy in `path_`, and gives where they lead; or none.
  BlockId findPath(BlockId from, BlockId block) {
    path_.assign(1, from);
    BlockId target;
    size_t length = 0;
    for (uint32_t total = 0;
         path_.size() <= kLongestPath && (total += costOf(block)) <= cost::kLongestThread;) {
      path_.push_back(block);
      const Instruction& last = function_[function_.blocks[block].last];
      if (last.is(Jump)) {
        block = function_.edges(block)[0].target;
        continue;
      }
      const Value chosen = evaluate(last.operands[0], path_.size() - 1, 4);
      if (!function_[chosen].is(Constant) || !chosen) break;
      target = block =
          function_.edges(block)[edgeTakenFor(function_, block, function_[chosen].bits())].target;
      length = path_.size();
    }
    path_.resize(length);
    return target;
  }

  /// What `value` is at the end of `path_[place]`: a value from before the path, or none.
  Value evaluate(Value value, size_t place, int depth) {
    const BlockId home = function_[value].block;
    while (place > 0 && path_[place] != home) --place;
    if (place == 0) {
      const Value known = conditions_.constantOf(value);
      if (known || !function_[value].is(Compare)) return known ? known : value;
    }
    if (function_[value].is(Phi))
      return evaluate(phiInput(function_, value, path_[place - 1]), place - 1, depth);
    Instruction copy = function_[value];
    const Value unknown = place == 0 ? value : Value();
    if (!copy.has(trait::kPure) || copy.type.isVector() || depth == 0) return unknown;
    for (unsigned i = 0; i < infoOf(copy.opcode).operandCount; ++i) {
      copy.operands[i] = evaluate(copy.operands[i], place, depth - 1);
      if (!copy.operands[i]) return unknown;
    }
    if (const Value result = foldAmongAddresses(function_, copy)) return result;
    const auto answer = copy.is(Compare) ? decide(copy) : std::nullopt;
    return answer ? function_.constant(kI1, *answer) : unknown;
  }

  std::optional<bool> decide(const Instruction& test) const {
    const Value left = test.operands[0], right = test.operands[1];
    if (left == right && !function_[left].is(Undefined)) return holds(test.condition(), 0, 0, 1);
    return conditions_.decide(test.condition(), left, right);
  }

  Function& function_;
  const Dominance flow_;
  Conditions conditions_;
  IdVector<BlockId, uint32_t> costs_;
  Vector<BlockId> path_;
};

}  // namespace

bool threadJumps(Function& function) {
  return function.blocks.size() > 2 && Threader(function).run();
}

}  // namespace tenon
